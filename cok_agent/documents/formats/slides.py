"""PowerPoint files, one document for each slide that is shown."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from langchain_core.documents import Document

from cok_agent.documents.formats.markdown import Reading, join_blocks, one_line, raised, write_table
from cok_agent.documents.formats.office import Package, open_package, value
from cok_agent.statements.grids import EMPTY, Cell, spread

_TITLES = ("title", "ctrTitle")
_MARGINS = ("sldNum", "ftr", "hdr", "dt", "sldImg")
_TRUE = ("1", "true")


def read_pptx(data: bytes) -> Reading:
    documents = []
    with open_package(data, "PPTX") as package:
        parts = package.related(package.main)
        [slides] = package.parse(package.main).findall("sldIdLst")
        for number, entry in enumerate(slides, 1):
            name = parts[entry.attrib["r:id"]]
            slide, related = package.parse(name), package.related(name)
            if slide.get("show") not in ("0", "false"):
                notes = [package.parse(related["notesSlide"])] if "notesSlide" in related else []
                blocks = (block for part in [slide, *notes] for block in _blocks(part, package, related))
                documents.append(Document(join_blocks(blocks), metadata={"slide": number}))
    return Reading(documents)


def _blocks(slide: Element, package: Package, related: dict[str, str]) -> Iterator[str]:
    for shape in sorted(_shapes(slide), key=lambda shape: _role(shape) not in _TITLES):
        if _role(shape) in _TITLES:
            yield f"# {title}" if (title := _words(shape)) else ""
        elif (table := shape.find(".//tbl")) is not None:
            yield _table(table)
        elif chart := value(shape, ".//chart", "r:id"):
            yield from _chart(package.parse(related[chart]))
        elif diagram := value(shape, ".//relIds", "r:dm"):
            yield from (f"- {text}" for text in map(_paragraph, package.parse(related[diagram]).iter("p")) if text)
        elif _role(shape) not in _MARGINS:
            yield _text_box(shape, has_bullets=slide.tag == "sld" and _role(shape) in ("body", "obj"))


def _shapes(parent: Element) -> Iterator[Element]:
    for child in parent:
        if child.tag != "Fallback" and value(child, "*/cNvPr", "hidden") not in _TRUE:
            yield from [child] if child.tag in ("sp", "graphicFrame") else _shapes(child)


def _role(shape: Element) -> str | None:
    placeholder = shape.find("*/nvPr/ph")
    return None if placeholder is None else placeholder.get("type", "obj")


def _text_box(shape: Element, has_bullets: bool) -> str:
    blocks, counts = [], dict[int, int]()
    for paragraph in shape.iter("p"):
        if text := _paragraph(paragraph):
            depth, numbered = min(int(value(paragraph, "pPr", "lvl") or 0), 8), paragraph.find("pPr/buAutoNum")
            counts = {level: count for level, count in counts.items() if level < depth + (numbered is not None)}
            if numbered is not None:
                counts[depth] = counts.get(depth, int(numbered.get("startAt", 1)) - 1) + 1
                text = f"{counts[depth]}. {text}"
            elif paragraph.find("pPr/buChar") is not None or (has_bullets and paragraph.find("pPr/buNone") is None):
                text = f"- {text}"
            blocks.append("  " * depth + text)
    return join_blocks(blocks)


def _paragraph(paragraph: Element) -> str:
    pieces = []
    for run in paragraph:
        text = " " if run.tag == "br" else run.findtext("t", "")
        if value(run, "rPr", "strike") in (None, "noStrike"):
            pieces.append(raised(text) if float((value(run, "rPr", "baseline") or "0").rstrip("%")) > 0 else text)
    return one_line("".join(pieces))


def _words(parent: Element) -> str:
    return one_line(" ".join(map(_paragraph, parent.iter("p"))))


def _table(table: Element) -> str:
    rows = [
        [
            Cell(_words(cell), rows=int(cell.get("rowSpan", 1)), columns=int(cell.get("gridSpan", 1)))
            for cell in row.findall("tc")
            if cell.get("hMerge") not in _TRUE and cell.get("vMerge") not in _TRUE
        ]
        for row in table.findall("tr")
    ]
    return write_table(spread(rows))


def _chart(chart: Element) -> Iterator[str]:
    """The title, and the figures that the chart draws."""
    yield from map(_words, chart.findall("chart/title"))
    series = [one for one in chart.iter("ser") if one.find("cat") is not None]
    columns = [_points(one, "val") for one in series]
    names = [Cell(one_line(one.findtext("tx//v", "")), is_header=True) for one in series]
    categories = _points(series[0], "cat") if series else {}
    rows = [[name, *(column.get(index, EMPTY) for column in columns)] for index, name in categories.items()]
    yield write_table([[Cell("Category", is_header=True), *names], *rows]) if rows else ""


def _points(series: Element, axis: str) -> dict[str | None, Cell]:
    points = {point.get("idx"): one_line(point.findtext("v", "")) for point in series.findall(f"{axis}//pt")}
    is_share = axis == "val" and "%" in series.findtext("val//formatCode", "")
    return {index: Cell(f"{float(text) * 100:.10g}%" if is_share and text else text) for index, text in points.items()}
