"""Word documents as they print with all changes accepted."""

import re
from collections.abc import Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from cok_agent.documents.formats.markdown import LOWEST_HEADING, Reading, as_document, join_blocks, raised, write_table
from cok_agent.documents.formats.numbering import Numbering
from cok_agent.documents.formats.office import DEEPEST_LEVEL, Package, open_package, value
from cok_agent.statements.grids import EMPTY, Cell, refuse_cells
from cok_agent.statements.markup import one_line

_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_SIGNS = {"tab": "\t", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SYMBOLS = {
    "Wingdings": {"FE": "☒", "FD": "☒", "78": "☒", "A8": "☐", "6F": "☐", "71": "☐", "FC": "✓", "FB": "✗"},
    "Wingdings 2": {"52": "☒", "53": "☒", "54": "☒", "A3": "☐", "50": "✓", "4F": "✗"},
    "Symbol": {"6D": "µ", "B0": "°", "B1": "±", "A3": "≤", "B3": "≥", "B4": "×", "2D": "−"},
}
_PAGE_NUMBER = re.compile(r"(?i)[ ,|–-]*\bpage(?: \d+)?(?: (?:of|/)(?: \d+)?)?$|\bpage \d+(?: (?:of|/) \d+)?")
_OFF = ("0", "false", "off")
_MAX_STYLES = 10  # Styles can be based on each other in a circle.
_MAX_COLUMNS = 63  # Word's own limit.
_BODY_TEXT = 9  # The outline level of a paragraph that is no heading.


def read_docx(data: bytes) -> Reading:
    with open_package(data, "DOCX") as package:
        [body] = package.parse(package.main).findall("body")
        reader = _WordReader(package)
        document = as_document(join_blocks(_with_tabbed_tables(reader.blocks(body))))
        margins = (
            _PAGE_NUMBER.sub("", block.replace("\t", " ")).strip()
            for part in _margins(package, body)
            for block in reader.blocks(part)
        )
        # They are about the whole document, so they stand under none of its headings.
        running = join_blocks(block for block in dict.fromkeys(margins) if re.search(r"[^\W\d]", block))
        return Reading([document, as_document(running, document.metadata.get("title"))])


def _margins(package: Package, body: Element) -> Iterator[Element]:
    """The page headers and footers that are printed."""
    related = package.related(package.main)
    has_even = "settings" in related and _is_on([package.parse(related["settings"])], "evenAndOddHeaders")
    names = []
    for section in body.iter("sectPr"):
        is_used = {"first": _is_on([section], "titlePg"), "even": has_even}
        references = [*section.findall("headerReference"), *section.findall("footerReference")]
        names += [related.get(one.get("r:id", "")) for one in references if is_used.get(one.get("type", ""), True)]
    return (package.parse(name) for name in dict.fromkeys(names) if name)


class _WordReader:
    def __init__(self, package: Package) -> None:
        related = package.related(package.main)
        parts = {
            name: package.parse(related[name]) if name in related else Element(name)
            for name in ("styles", "numbering", "footnotes", "endnotes")
        }
        self._styles = {style.get("styleId"): style for style in parts["styles"].findall("style")}
        self._numbering = Numbering(parts["numbering"])
        self._notes = {(note.tag, note.get("id")): note for note in [*parts["footnotes"], *parts["endnotes"]]}
        self._asides: list[Element] = []
        """Notes and text boxes, which follow their paragraph."""

    def blocks(self, parent: Element) -> Iterator[str]:
        for child in _below(parent, "p", "tbl"):
            if child.tag == "p":
                yield self._paragraph(child)
            else:
                yield from self._table(child)
            if parent.tag != "tc":  # Those of a cell wait for the end of its table.
                asides, self._asides = self._asides, []
                for aside in asides:
                    yield from self.blocks(aside)

    def _inherited(self, style_id: str | None) -> list[Element]:
        """A style and those that it is based on."""
        styles: list[Element] = []
        while style_id in self._styles and len(styles) < _MAX_STYLES:
            styles.append(self._styles[style_id])
            style_id = value(styles[-1], "basedOn")
        return styles

    def _paragraph(self, paragraph: Element) -> str:
        styles = self._inherited(value(paragraph, "pPr/pStyle"))
        text = self._paragraph_text(paragraph, styles)
        holders = [paragraph, *styles]
        list_id = _first(holders, "pPr/numPr/numId")
        depth = min(int(_first(holders, "pPr/numPr/ilvl") or 0), DEEPEST_LEVEL)
        is_gone = not text and any(
            paragraph.find(f"pPr/rPr/{mark}") is not None for mark in ("del", "moveFrom", "vanish")
        )
        label = self._numbering.next(list_id, depth) if list_id and not is_gone else ""
        if not text:
            return ""
        if level := _heading_level(holders):
            return one_line(f"{'#' * level} {label.strip('-')} {text}")
        return f"{'  ' * depth}{label} {text}" if label else text

    def _paragraph_text(self, paragraph: Element, styles: list[Element]) -> str:
        parts = []
        for is_raised, pieces in groupby(self._pieces(paragraph, styles), lambda piece: piece[1]):
            part = "".join(text for text, _ in pieces)
            parts.append(raised(part) if is_raised else part)
        return "\n".join(filter(None, map(_tidied, "".join(parts).split("\n"))))

    def _pieces(self, parent: Element, styles: list[Element], is_raised: bool = False) -> Iterator[tuple[str, bool]]:
        """The visible text, and whether each piece is superscript."""
        for child in parent:
            if child.tag == "r":
                holders = [child, *self._inherited(value(child, "rPr/rStyle")), *styles]
                if not any(_is_on(holders, f"rPr/{mark}") for mark in ("strike", "dstrike", "vanish")):
                    is_superscript = _first(holders, "rPr/vertAlign") == "superscript"
                    yield from self._pieces(child, styles, is_raised or is_superscript)
            elif (text := _text(child)) is not None:
                yield text, is_raised
            elif child.tag in ("footnoteReference", "endnoteReference"):
                note = self._notes.pop((child.tag.removesuffix("Reference"), child.get("id")), None)
                if note is not None:
                    self._asides.append(note)
            elif child.tag == "txbxContent":
                self._asides.append(child)
            elif child.tag not in _UNSEEN:
                yield ("/" if child.tag == "den" else ""), is_raised  # "den" is a fraction's denominator.
                yield from self._pieces(child, styles, is_raised or child.tag == "sup")

    def _table(self, table: Element) -> Iterator[str]:
        rows = [row for row in _below(table, "tr") if row.find("trPr/del") is None]
        if all(len([*_below(row, "tc")]) < 2 for row in rows):  # A box around some text.
            yield from (block for row in rows for cell in _below(row, "tc") for block in self.blocks(cell))
            return
        grid: list[list[Cell]] = []
        width = 0
        # Every new table asks for a header row, so that only shows if its style sets such a row apart.
        has_head = value(table, "tblPr/tblLook", "firstRow") not in _OFF and any(
            style.find("tblStylePr[@type='firstRow']") is not None
            for style in self._inherited(value(table, "tblPr/tblStyle"))
        )
        for row in rows:
            grid.append(self._row(row, grid[-1] if grid else []))
            width = max(width, len(grid[-1]))
            refuse_cells(len(grid) * width)
        yield write_table([[*cells, *[EMPTY] * (width - len(cells))] for cells in grid], expects_header=has_head)

    def _row(self, row: Element, above: list[Cell]) -> list[Cell]:
        """A merged cell stands in each place that it covers."""
        cells = [EMPTY] * min(int(value(row, "trPr/gridBefore") or 0), _MAX_COLUMNS)
        for element in _below(row, "tc"):
            cell = self._cell(element, is_in_head=_is_on([row], "trPr/tblHeader"))
            columns = cell.columns
            if len(cells) < len(above) and _goes_on(element, "vMerge"):
                cell = above[len(cells)]
            elif cells and _goes_on(element, "hMerge"):
                cell = cells[-1]
            cells += [cell] * columns
        return cells

    def _cell(self, cell: Element, is_in_head: bool) -> Cell:
        runs = [run for run in cell.iter("r") if run.findtext("t", "").strip()]
        return Cell(
            one_line(" ".join(block.lstrip("#") for block in self.blocks(cell))),
            columns=min(int(value(cell, "tcPr/gridSpan") or 1), _MAX_COLUMNS),
            is_header=is_in_head or all(_is_on([run], "rPr/b") for run in runs),
        )


def _tidied(line: str) -> str:
    return "\t".join(filter(None, map(one_line, line.split("\t"))))


def _with_tabbed_tables(blocks: Iterator[str]) -> Iterator[str]:
    """Paragraphs that tabs cut into three or more columns are a table. Any other tab is a space."""
    for tabs, run in groupby(blocks, lambda block: 0 if "\n" in block else block.count("\t")):
        lines = list(run)
        if tabs > 1 and len(lines) > 1 and not re.match(r" *\(?\w{1,3}[.)]|[\d.]+\t", lines[0]):
            yield write_table([[Cell(text) for text in line.split("\t")] for line in lines])
        else:
            yield from (line.replace("\t", " ") for line in lines)


def _below(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, within whatever controls or revisions wrap them."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _below(child, *tags)


def _text(element: Element) -> str | None:
    """What an element shows, if it is text, a sign or a box to tick."""
    if element.tag == "t":
        return element.text or ""
    if element.tag == "sym":
        return _SYMBOLS.get(element.get("font", ""), {}).get(element.get("char", "")[-2:].upper(), "")
    if element.tag == "checkBox":
        state = "default" if element.find("checked") is None else "checked"
        return "☒ " if _is_on([element], state) else "☐ "
    if element.tag == "sdt" and element.find("sdtPr/checkbox") is not None:
        return "☒ " if _is_on([element], "sdtPr/checkbox/checked") else "☐ "
    if element.tag == "sdt" and element.find("sdtPr/showingPlcHdr") is not None:
        return ""
    return _SIGNS.get(element.tag)


def _first(holders: list[Element], path: str) -> str | None:
    """A property as the nearest holder sets it. One that is there without a value is ""."""
    return next((found.get("val", "") for holder in holders if (found := holder.find(path)) is not None), None)


def _is_on(holders: list[Element], path: str) -> bool:
    return _first(holders, path) not in (None, *_OFF)


def _goes_on(cell: Element, merge: str) -> bool:
    return _first([cell], f"tcPr/{merge}") in ("", "continue")


def _heading_level(holders: list[Element]) -> int:
    name = (_first(holders, "name") or "").lower()
    if named := re.fullmatch(r"title|heading ([1-9])", name):
        return min(int(named[1] or 1), LOWEST_HEADING)
    outline = int(_first(holders, "pPr/outlineLvl") or _BODY_TEXT)
    return outline + 1 if outline < LOWEST_HEADING else 0
