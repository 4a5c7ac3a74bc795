"""Running headers and footers, and page numbers."""

import re
from collections import defaultdict

from cok_agent.documents.formats.pdf.pages import MOST_STEP, NEXT_LINE, Page, Run

_MARGIN = 0.12
"""Of a page's height."""
_FEW_PAGES = 5
_CELL_WORDS = 5
_MOST_RUNS = 12  # In one margin.
_PAGE_NUMBER = re.compile(r"(?i)(?:page |[-–] ?)?(?:\d{1,5}|[ivx]{1,5}|\d\d?-\d{1,3})(?: ?(?:of|/) ?\d+| ?[-–])?")


def lift_margins(pages: list[Page]) -> None:
    """Take what runs from page to page out of the text. It is kept once, as an aside, since it may give a date."""
    candidates = [(page, run) for page in pages for run in [*_in_margins(page), *page.asides]]
    seen: dict[str, set[int]] = defaultdict(set)
    for page, run in candidates:
        for form in _forms(run, page):
            seen[form].add(page.number)
    fewest_repeats = 2 if len(pages) < _FEW_PAGES else 3
    lifted: set[Run] = set()
    first: list[tuple[Page, Run]] = []
    for page, run in candidates:
        numbers = max((seen[form] for form in _forms(run, page)), key=len)
        if _PAGE_NUMBER.fullmatch(run.text) and run not in page.asides:
            lifted.add(run)
        elif len(numbers) >= fewest_repeats:
            lifted.add(run)
            if page.number == min(numbers):
                first.append((page, run))
    for page in pages:
        page.runs, page.asides = ([run for run in runs if run not in lifted] for runs in (page.runs, page.asides))
    for page, run in first:
        page.asides.append(run)


def _in_margins(page: Page) -> list[Run]:
    """The runs of the outermost lines, if a gap parts them from the rest."""
    margin = _MARGIN * (page.bottom - page.top)
    found = []
    for edge in (page.top, page.bottom):
        runs = sorted(page.runs, key=lambda run: abs(run.y - edge))
        near = [run for run in runs[:_MOST_RUNS] if abs(run.y - edge) < margin]
        gaps = (
            count
            for count in range(min(len(near), len(runs) - 1), 0, -1)
            if abs(runs[count].y - runs[count - 1].y) > NEXT_LINE * runs[count - 1].size
        )
        found += [run for run in near[: next(gaps, 0)] if not _is_in_table(run, runs[:100])]
    return found


def _is_in_table(run: Run, runs: list[Run]) -> bool:
    """Whether the run's line has several, each over or under one of its own in a line close by."""
    line = [other for other in runs if abs(other.y - run.y) < run.size / 2]
    near = [other for other in runs if run.size / 2 <= abs(other.y - run.y) < MOST_STEP * run.size]
    partners = {next((other for other in near if other.overlaps(one.left, one.right)), None) for one in line} - {None}
    return len(partners) > max(1, len(line) // 2) and all(other.text.count(" ") < _CELL_WORDS for other in line)


def _forms(run: Run, page: Page) -> list[str]:
    """The text as it is, and with each of its numbers read as the page's."""
    text = run.text[:300]
    return [
        text,
        *(f"{text[: n.start()]}<{int(n[0]) - page.number}>{text[n.end() :]}" for n in re.finditer(r"[0-9]+", text)),
    ]
