"""The numbers that Word gives to clauses and list items, which its files do not hold."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from cok_agent.documents.formats.office import value

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5}
_ROMAN |= {"iv": 4, "i": 1}
_LAST_LETTERED, _LAST_ROMAN = 999, 3999


class Numbering:
    def __init__(self, part: Element) -> None:
        self._schemes = {scheme.get("abstractNumId"): scheme for scheme in part.findall("abstractNum")}
        self._lists = {one.get("numId"): one for one in part.findall("num")}
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        """Lists of one scheme count on from each other, unless they say where to start."""
        self._begun: set[tuple[str, int]] = set()

    def next(self, list_id: str, depth: int) -> str:
        """The label of the next item: "4.2", "(b)", or "-" for a bullet."""
        if (level := self._level(list_id, depth)) is None or (form := value(level, "numFmt")) == "none":
            return ""
        counts = self._counts[value(self._lists[list_id], "abstractNumId")]
        restart = value(self._lists[list_id], f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = int(restart)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else int(value(level, "start") or 1)
        self._begun.add((list_id, depth))
        for deeper in [one for one in counts if one > depth]:
            del counts[deeper]
        if form == "bullet":
            return "-"

        def number(place: re.Match[str]) -> str:
            shown = self._level(list_id, int(place[1]) - 1)
            count = counts.get(int(place[1]) - 1, int(value(shown, "start") or 1))
            is_legal = level.find("isLgl") is not None  # Then every level is shown in digits.
            return str(count) if is_legal else _spell(count, value(shown, "numFmt") or "decimal")

        return re.sub(r"%([1-9])", number, (value(level, "lvlText") or "")[:60])

    def _level(self, list_id: str, depth: int) -> Element | None:
        if (one := self._lists.get(list_id)) is None:
            return None
        scheme = self._schemes.get(value(one, "abstractNumId"), one)
        path = f"lvl[@ilvl='{depth}']"
        return next(iter([*one.findall(f"lvlOverride/{path}"), *scheme.findall(path)]), None)


def _spell(count: int, form: str) -> str:
    spelled = f"{count:02}" if form == "decimalZero" else str(count)
    if form.endswith("Letter") and 0 < count <= _LAST_LETTERED:
        spelled = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif form.endswith("Roman") and 0 < count <= _LAST_ROMAN:
        spelled = ""
        for letters, worth in _ROMAN.items():
            times, count = divmod(count, worth)
            spelled += letters * times
    return spelled.upper() if form.startswith("upper") else spelled
