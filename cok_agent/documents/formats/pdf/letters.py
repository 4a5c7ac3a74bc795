"""A page's runs of words and its rules, from PDFium's letters and paths."""

import ctypes
import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice, pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from cok_agent.documents.formats.markdown import raised
from cok_agent.documents.formats.pdf.pages import LEAST_STEP, SMALL_TYPE, SOFT_HYPHEN, Page, Rule, Run, Style
from cok_agent.plain import plain_text

# PDFium puts one of the last two characters for a hyphen that ends a line.
_WORD = re.compile(r"[^\s\x00-\x20\ufffe]+[\x02\ufffe]?")
_MARKER = re.compile(r"[•◦▪■●○☐☒*–$€£-]|\(?\w{1,2}[.)]|\d\d?(?:\.\d\d?){2,}")
_TYPED_RULE = re.compile(r"[-=−–─]{4,}(?: [-=−–─]{2,})*")
_LIGATURES = {0xFB00: "ff", 0xFB01: "fi", 0xFB02: "fl", 0xFB03: "ffi", 0xFB04: "ffl", 0xF0B7: "•", 0xF0A7: "•"}
_MAX_PATHS = 5000
_MAX_SEGMENTS = 1000  # A longer path is a drawing.
_THIN = 2.5  # Points.
_TOUCHING = 0.5  # Points by which a rule may overlap the words that it parts.
_CORNERS = 4  # A filled shape with fewer is no bar.
_SAMPLED_WORDS = 30  # Enough to tell which way a page's text runs.
_RULES_NEAR_WORD = 50  # No more are tried as its strike.

# These are in ems.
_ON_BASELINE, _OFF_BASELINE = 0.1, 0.15
_LEAST_SPACE, _SPACE = 0.1, 0.2
_GAP_IN_RUN, _GAP_AFTER_MARKER, _GAP_AFTER_CURRENCY = 0.9, 3, 12
_GAP_IN_FRACTION = 0.4
_DENOMINATOR_TYPE, _LARGER_TYPE = 0.85, 1.15
_LOWEST_STRIKE, _HIGHEST_STRIKE = 0.2, 0.45  # Above the baseline.
_UNSTRUCK_END = 0.4  # A strike may stop short of a comma.


def read_page(page: pdfium.PdfPage, text: pdfium.PdfTextPage, number: int) -> Page:
    letters = _Letters(text)
    across, down = _rules(page, letters.turns)
    upright, asides = [], list[Run]()
    for turns, word in letters.words():
        if turns == letters.turns:
            upright.append(word)
        elif asides and abs(asides[-1].y - word.y) < word.size / 2:
            asides[-1].text += f" {word.text}"
        else:
            asides.append(word)
    left, bottom, right, top = page.get_bbox()
    ends = sorted(_turned(*corner, letters.turns)[1] for corner in [(left, bottom), (right, top)])
    runs = _join(upright, across, down)
    # A line of hyphens under a header is a rule too.
    typed = {run for run in runs if _TYPED_RULE.fullmatch(run.text)}
    across = sorted([*across, *(Rule(run.y - run.size / 3, run.left, run.right) for run in typed)])
    runs = [run for run in runs if run not in typed] or runs
    return Page(number, ends[0], ends[1], runs, across, down, asides)


def _turned(x: float, y: float, turns: int) -> tuple[float, float]:
    """A point as seen by a reader of text that is turned by some right angles."""
    return [(x, -y), (y, x), (-x, y), (-y, -x)][turns]


class _Letters:
    def __init__(self, text: pdfium.PdfTextPage) -> None:
        self._page, count = text.raw, text.count_chars()
        self._text: str = text.get_text_range()
        if len(self._text) != count:
            self._text = "".join(chr(min(raw.FPDFText_GetUnicode(text, index), 0x10FFFF)) for index in range(count))
        self._matrix, self._box, self._font = raw.FS_MATRIX(), raw.FS_RECTF(), ctypes.create_string_buffer(128)
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._found = list(_WORD.finditer(self._text))
        sample = self._found[:: len(self._found) // _SAMPLED_WORDS + 1]
        directions = Counter(self._letter(word.start())[0] for word in sample)
        self.turns = max(range(4), key=lambda turns: directions[turns])

    def words(self) -> Iterator[tuple[int, Run]]:
        """Each word with its direction. A change of size or baseline within one cuts it."""
        for found in self._found:
            turns, word = self._letter(found.start())
            last = len(found[0].rstrip("\x02\ufffe")) - 1
            # Asking for every letter would take twice as long, and it is digits that must not run together.
            first = 1 if re.search(r"\d", found[0]) else max(1, last)
            done = 0
            for place in range(first, last + 1):
                letter = self._letter(found.start() + place)[1]
                if (
                    abs(letter.y - word.y) > _OFF_BASELINE * word.size
                    or letter.left - word.right > (place - done + 1) * word.size
                ):
                    yield turns, replace(word, text=_spelled(found[0][done:place]))
                    word, done = letter, place
                word.right = max(word.right, letter.right)
            raw.FPDFText_GetFontInfo(self._page, found.start(), self._font, len(self._font), None)
            word.text, word.style = _spelled(found[0][done:]), _style(self._font.value)
            yield turns, word

    def _letter(self, index: int) -> tuple[int, Run]:
        matrix, box = self._matrix, self._box
        raw.FPDFText_GetMatrix(self._page, index, matrix)
        raw.FPDFText_GetLooseCharBox(self._page, index, box)
        raw.FPDFText_GetCharOrigin(self._page, index, self._x, self._y)
        turns = _direction(matrix.a, matrix.b)
        size = abs(raw.FPDFText_GetFontSize(self._page, index)) * math.hypot(matrix.c, matrix.d)
        x, y = _turned(self._x.value, self._y.value, turns)
        right = max(_turned(box.left, box.top, turns)[0], _turned(box.right, box.bottom, turns)[0])
        return turns, Run("", x, right, y, max(size, 1.0))


def _direction(across: float, up: float) -> int:
    """The right angles by which a baseline is turned."""
    if abs(across) >= abs(up):
        return 0 if across > 0 else 2
    return 1 if up > 0 else 3


def _spelled(word: str) -> str:
    if word.isascii() and word.isprintable():
        return word
    return plain_text(re.sub("[\x02\ufffe]", SOFT_HYPHEN, word).translate(_LIGATURES))


@lru_cache(maxsize=256)
def _style(font: bytes) -> Style:
    if re.search(rb"Mono(?!type)|Courier|Consolas|Menlo|CMTT", font):
        return "code"
    if re.search(rb"(?i)bold|black|heavy|demi|cmbx|-medi\b", font):
        return "bold"
    return "italic" if re.search(rb"(?i)ital|oblique|cmti", font) else "plain"


def _rules(page: pdfium.PdfPage, turns: int) -> tuple[list[Rule], list[Rule]]:
    """The lines that run across the page, and those that run down it."""
    across, down = set[Rule](), set[Rule]()
    for path in islice(page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1), _MAX_PATHS):
        for (x1, y1), (x2, y2) in _strokes(path):
            (x1, y1), (x2, y2) = _turned(x1, y1, turns), _turned(x2, y2, turns)
            if abs(y1 - y2) < _THIN < abs(x1 - x2):
                across.add(Rule(round((y1 + y2) / 2, 1), min(x1, x2), max(x1, x2)))
            elif abs(x1 - x2) < _THIN < abs(y1 - y2):
                down.add(Rule(round((x1 + x2) / 2, 1), min(y1, y2), max(y1, y2)))
    return sorted(across), sorted(down)


def _strokes(path: pdfium.PdfObject) -> Iterator[tuple[tuple[float, float], tuple[float, float]]]:
    """The straight lines of a path. A filled shape is a line only if it is thin."""
    fill, stroke, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    count, matrix = raw.FPDFPath_CountSegments(path), path.get_matrix()
    if count >= _MAX_SEGMENTS:
        return
    shapes: list[list[tuple[float, float]]] = [[]]
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            shapes.append([])
        shapes[-1].append(matrix.on_point(x.value, y.value))
    for points in shapes:
        if stroke.value:
            yield from pairwise(points)
        elif len(points) >= _CORNERS:
            xs, ys = zip(*points, strict=True)
            yield (min(xs), min(ys)), (max(xs), max(ys))


def _is_struck(word: Run, across: list[Rule]) -> bool:
    first = bisect(across, (word.y - _HIGHEST_STRIKE * word.size,))
    return any(
        rule.at < word.y - _LOWEST_STRIKE * word.size
        and rule.start < word.left + 1
        and word.right - _UNSTRUCK_END * word.size < rule.end
        for rule in across[first : first + _RULES_NEAR_WORD]
    )


def _join(words: list[Run], across: list[Rule], down: list[Rule]) -> list[Run]:
    runs: list[Run] = []
    for index, word in enumerate(words):
        run = runs[-1] if runs else None
        if _is_struck(word, across):
            if run and _goes_on(run, word, down):
                run.right = word.right - _SPACE * word.size  # It leaves a space, and no gap.
            continue
        if run and _goes_on(run, word, down):
            _extend(run, word, words[index - 1], words[index + 1] if index + 1 < len(words) else None)
        else:
            runs.append(replace(word))
    return runs


def _extend(run: Run, word: Run, before: Run, after: Run | None) -> None:
    """Add a word to its run. Its neighbours tell a power from a part of a fraction."""
    text = word.text
    space = " " if word.left - run.right > _LEAST_SPACE * word.size else ""
    if _is_raised(word, run):
        if after and _is_denominator(after, word, run):
            space, text = " ", f"{text}/"
        else:
            text = raised(text)
    elif _is_raised(before, run) and _is_denominator(word, before, run):
        space, text = "", text.lstrip("⁄/")
    elif run.text.endswith("/") and text[0].isdigit() and word.size < _DENOMINATOR_TYPE * run.size:
        space = ""
    elif word.size > _LARGER_TYPE * run.size and word.y > run.y + _OFF_BASELINE * word.size:
        # The line opens with a note's number.
        run.text, run.y, run.size, space = raised(run.text), word.y, word.size, " "
    if _MARKER.fullmatch(run.text):
        run.style, run.size = word.style, word.size
        if run.text in "$€£":
            space = ""
    run.text, run.right = run.text + space + text, max(run.right, word.right)
    if abs(word.y - run.y) < _ON_BASELINE * word.size:
        run.size = max(run.size, word.size)
    if word.style != run.style and word.text[0].isalpha():
        run.style = "mixed"


def _goes_on(run: Run, word: Run, down: list[Rule]) -> bool:
    size, gap = max(run.size, word.size), word.left - run.right
    if abs(word.y - run.y) > LEAST_STEP * size or not -size < gap < _widest_gap(run, word) * size:
        return False
    between = down[bisect(down, (run.right - _TOUCHING,)) : bisect(down, (word.left + _TOUCHING,))]
    return not any(rule.start < word.y - size / 3 < rule.end for rule in between)


def _widest_gap(run: Run, word: Run) -> float:
    if run.text in "$€£" and word.text[0] in "(0123456789":
        return _GAP_AFTER_CURRENCY
    return _GAP_AFTER_MARKER if _MARKER.fullmatch(run.text) else _GAP_IN_RUN


def _is_raised(word: Run, line: Run) -> bool:
    return word.size < SMALL_TYPE * line.size and word.y < line.y - _OFF_BASELINE * line.size


def _is_denominator(word: Run, numerator: Run, line: Run) -> bool:
    is_apart = word.left - numerator.right > _GAP_IN_FRACTION * line.size
    if not numerator.text.isdigit() or is_apart or _is_raised(word, line):
        return False
    return word.text[0] in "⁄/" or (word.text[0].isdigit() and word.size < SMALL_TYPE * line.size)
