"""Lengths of time as machines write them."""

import re

_ISO = re.compile(r"P(?:(?P<day>\d+)D)?T(?=\d)(?:(?P<hour>[\d.]+)H)?(?:(?P<minute>[\d.]+)M)?(?:(?P<second>[\d.]+)S)?")


def spell_duration(text: str) -> str | None:
    """ISO 8601's "PT1H5M" as "1 hour 5 minutes". One without a "T" may as well be a product's code."""
    if not (match := _ISO.fullmatch(text)):
        return None
    parts = {unit: amount for unit, amount in match.groupdict().items() if amount and amount.strip("0.")}
    return " ".join(f"{amount} {unit}{'s' * (amount != '1')}" for unit, amount in parts.items()) or "0 minutes"
