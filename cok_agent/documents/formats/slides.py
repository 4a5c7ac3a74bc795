"""PowerPoint files, one document for each slide that is shown."""

from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

from langchain_core.documents import Document

from cok_agent.documents.formats.markdown import Reading, join_blocks, raised, write_table
from cok_agent.documents.formats.office import DEEPEST_LEVEL, Package, open_package, value
from cok_agent.documents.formats.tiles import Box, Spans, tie_boxes
from cok_agent.statements.grids import EMPTY, Cell, spread
from cok_agent.statements.markup import one_line

_TITLES = ("title", "ctrTitle")
_MARGINS = ("sldNum", "ftr", "hdr", "dt", "sldImg")
_TRUE = ("1", "true")


def read_pptx(data: bytes) -> Reading:
    documents = []
    with open_package(data, "PPTX") as package:
        parts = package.related(package.main)
        layouts = cache(lambda name: {_index(shape): spans for shape, spans in _shapes(package.parse(name))})
        [slides] = package.parse(package.main).findall("sldIdLst")
        for number, entry in enumerate(slides, 1):
            name = parts[entry.attrib["r:id"]]
            slide, related = package.parse(name), package.related(name)
            if slide.get("show") not in ("0", "false"):
                notes = [package.parse(related["notesSlide"])] if "notesSlide" in related else []
                layout = layouts(related["slideLayout"]) if "slideLayout" in related else {}
                blocks = tie_boxes(list(_boxes(slide, layout, package, related)))
                blocks += [box.text for part in notes for box in _boxes(part, {}, package, related)]
                documents.append(Document(join_blocks(blocks), metadata={"slide": number}))
    return Reading(documents)


def _boxes(slide: Element, layout: dict[str | None, Spans], package: Package, related: dict[str, str]) -> Iterator[Box]:
    """`layout` has the places of the placeholders that have not been moved."""
    for shape, spans in sorted(_shapes(slide), key=lambda placed: _role(placed[0]) not in _TITLES):
        if _role(shape) in _TITLES:
            yield Box(f"# {title}" if (title := _words(shape)) else "")
        elif (table := shape.find(".//tbl")) is not None:
            yield Box(_table(table))
        elif chart := value(shape, ".//chart", "r:id"):
            yield from map(Box, _chart(package.parse(related[chart])))
        elif diagram := value(shape, ".//relIds", "r:dm"):
            yield from (Box(f"- {text}") for text in map(_paragraph, package.parse(related[diagram]).iter("p")) if text)
        elif _role(shape) not in _MARGINS:
            # A text placeholder with one line is a heading or a caption.
            is_list = _role(shape) == "obj" or (_role(shape) == "body" and len(shape.findall(".//p")) > 1)
            text = _text_box(shape, has_bullets=slide.tag == "sld" and is_list)
            yield Box(text, spans or (layout.get(_index(shape), ()) if _role(shape) else ()))


def _shapes(parent: Element) -> Iterator[tuple[Element, Spans]]:
    """Each shape that is shown, with its place. A group has its own scale."""
    for child in parent:
        if child.tag == "Fallback" or value(child, "*/cNvPr", "hidden") in _TRUE:
            continue
        if child.tag in ("sp", "graphicFrame"):
            yield child, _spans(child, "off", "ext")
            continue
        outer, inner = _spans(child, "off", "ext"), _spans(child, "chOff", "chExt")
        for shape, spans in _shapes(child):
            yield shape, tuple(map(_scaled, spans, inner, outer)) if inner and outer else spans


def _spans(shape: Element, corner: str, size: str) -> Spans:
    spans = []
    for axis in "xy":
        start = int(value(shape, f"{shape.tag}Pr/xfrm/{corner}", axis) or 0)
        length = int(value(shape, f"{shape.tag}Pr/xfrm/{size}", f"c{axis}") or 0)
        spans.append((start, start + length))
    return tuple(spans) if all(start < end for start, end in spans) else ()


def _scaled(span: tuple[float, float], inner: tuple[float, float], outer: tuple[float, float]) -> tuple[float, float]:
    scale = (outer[1] - outer[0]) / (inner[1] - inner[0])
    return outer[0] + (span[0] - inner[0]) * scale, outer[0] + (span[1] - inner[0]) * scale


def _index(shape: Element) -> str | None:
    return value(shape, "*/nvPr/ph", "idx")


def _role(shape: Element) -> str | None:
    placeholder = shape.find("*/nvPr/ph")
    return None if placeholder is None else placeholder.get("type", "obj")


def _text_box(shape: Element, has_bullets: bool) -> str:
    blocks, counts = [], dict[int, int]()
    for paragraph in shape.iter("p"):
        if text := _paragraph(paragraph):
            depth = min(int(value(paragraph, "pPr", "lvl") or 0), DEEPEST_LEVEL)
            count = counts.get(depth)
            counts = {level: above for level, above in counts.items() if level < depth}
            if (numbered := paragraph.find("pPr/buAutoNum")) is not None:
                counts[depth] = int(numbered.get("startAt", 1)) if count is None else count + 1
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
    return write_table(spread(rows), expects_header=value(table, "tblPr", "firstRow") in _TRUE)


def _chart(chart: Element) -> Iterator[str]:
    """The title, and the figures that the chart draws."""
    yield from map(_words, chart.findall("chart/title"))
    series = [one for one in chart.iter("ser") if one.find("cat") is not None]
    columns = [_points(one, "val") for one in series]
    names = [Cell(one_line(one.findtext("tx//v", "")), is_header=True) for one in series]
    categories = _points(series[0], "cat") if series else {}
    rows = [[name, *(column.get(index, EMPTY) for column in columns)] for index, name in categories.items()]
    if rows:
        yield write_table([[Cell("Category", is_header=True), *names], *rows])


def _points(series: Element, axis: str) -> dict[str | None, Cell]:
    points = {point.get("idx"): one_line(point.findtext("v", "")) for point in series.findall(f"{axis}//pt")}
    is_share = axis == "val" and "%" in series.findtext("val//formatCode", "")
    return {index: Cell(f"{float(text) * 100:.10g}%" if is_share and text else text) for index, text in points.items()}
