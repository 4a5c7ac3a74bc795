"""Excel workbooks as they are shown, one document for each sheet."""

import io
import re
import warnings
from typing import Any

from cok_agent.documents.formats.markdown import Reading, listed
from cok_agent.documents.formats.office import open_package
from cok_agent.documents.formats.sheets import write_sheet
from cok_agent.statements.grids import EMPTY, Cell, refuse_cells
from cok_agent.statements.number_formats import show

# openpyxl streams cells, but tells of these only when it holds the whole sheet, at fifty times its size.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell [^<>]*?ref="([A-Z]+\d+:[A-Z]+\d+)"')
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col) (?=[^<>]*hidden="(?:1|true)")(?![^<>]*outlineLevel="[1-9])([^<>]*)>')
_UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*+><f[^<>]*+>[^<]*+</f>(?:<v ?/>|<v></v>)?</c>')
_MAX_COLUMNS = 16384  # Excel's own limit.


def read_xlsx(data: bytes) -> Reading:
    import openpyxl

    documents, uncalculated = [], []
    with open_package(data, "XLSX") as package, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # Of features that it would lose if it saved the file.
        parts = package.related(package.main)
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        for entry in package.parse(package.main).findall("sheets/sheet"):
            name, part = entry.attrib["name"], parts[entry.attrib["r:id"]]
            if entry.get("state", "visible") == "visible" and "chartsheets/" not in part:
                xml = package.read(part)
                documents.append(write_sheet(_shown(_merged(_rows(workbook[name]), xml), xml), name))
                if _UNCALCULATED.search(xml):
                    uncalculated.append(name)
    warning = f"has formulas without results, which are left out ({listed(uncalculated)}): save it in Excel first."
    return Reading(documents, warning if uncalculated else None)


def _rows(sheet: Any) -> dict[int, list[Cell]]:
    sheet.reset_dimensions()  # Some programs write wrong ones.
    rows, size = {}, 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        size += max(1, len(row))
        refuse_cells(size)
        rows[number] = [
            EMPTY
            if cell.value is None or cell.font.strike
            else Cell(show(cell.value, cell.number_format), is_header=bool(cell.font.b))
            for cell in row
        ]
    return rows


def _merged(rows: dict[int, list[Cell]], xml: bytes) -> dict[int, list[Cell]]:
    from openpyxl.worksheet.cell_range import CellRange

    size = 0
    for area in (CellRange(found.decode()) for found in _MERGED.findall(xml)):
        if first := rows.get(area.min_row, [])[area.min_col - 1 : area.min_col]:
            cell = first[0]._replace(columns=area.max_col - area.min_col + 1)
            covered = range(area.min_row, min(area.max_row, len(rows)) + 1)
            size += len(covered) * area.max_col
            refuse_cells(size)
            for number in covered:
                rows[number] += [EMPTY] * (area.max_col - len(rows[number]))
                rows[number][area.min_col - 1 : area.max_col] = [cell] * cell.columns
    return rows


def _shown(rows: dict[int, list[Cell]], xml: bytes) -> dict[int, list[Cell]]:
    """Without hidden rows and columns. Those that a filter or a folded group keeps out of view still count."""
    is_filtered, columns = b"filterColumn" in xml, set[int]()
    for kind, attributes in _HIDDEN.findall(xml):
        numbers = {name: int(number) for name, number in re.findall(rb'\b(r|min|max)="(\d+)"', attributes)}
        if kind == b"col" and len(columns) < _MAX_COLUMNS:
            columns.update(range(numbers[b"min"] - 1, min(numbers[b"max"], _MAX_COLUMNS)))
        elif not is_filtered:
            rows.pop(numbers.get(b"r", 0), None)
    return {number: [cell for index, cell in enumerate(row) if index not in columns] for number, row in rows.items()}
