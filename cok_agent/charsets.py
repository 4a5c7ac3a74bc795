"""Bytes as text, in the encodings that editors and spreadsheet programs save."""

from charset_normalizer import CharsetMatch, from_bytes

_OTHERS = ["utf_16", "utf_32", "cp1252"]


def match_charset(data: bytes, declared: str | None = None) -> CharsetMatch | None:
    """Valid UTF-8 is never guessed at: a table full of signs can look tidier as Windows-1252."""
    choices = (["utf_8"], [declared] if declared else _OTHERS)
    return next(filter(None, (from_bytes(data, cp_isolation=names).best() for names in choices)), None)
