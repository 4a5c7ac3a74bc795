"""Bytes as text, in the encodings that editors and spreadsheet programs save."""

from charset_normalizer import CharsetMatch, from_bytes

_OTHERS = ["utf_16", "utf_32", "cp1252"]


def match_charset(data: bytes, declared: str | None = None) -> CharsetMatch | None:
    """Valid UTF-8 is never guessed at: a table full of signs can look tidier as Windows-1252."""
    as_utf8 = from_bytes(data, cp_isolation=["utf_8"]).best()
    return as_utf8 or from_bytes(data, cp_isolation=[declared] if declared else _OTHERS).best()
