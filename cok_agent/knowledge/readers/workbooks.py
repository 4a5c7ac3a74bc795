"""Excel's workbooks. Each sheet that is not hidden is a table."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from openpyxl import load_workbook

from cok_agent.errors import InputError
from cok_agent.knowledge.readers.rows import Row, SourceFile
from cok_agent.knowledge.readers.tables import read_records
from cok_agent.knowledge.readers.things import NumberedRow
from cok_agent.limits import MAX_FILE, refuse_large
from cok_agent.statements.number_formats import show


def read_workbook(file: SourceFile) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(file.path) as archive:
            refuse_large(MAX_FILE, sum(member.file_size for member in archive.infolist()), file.path)
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions that are of no use here.
            workbook = load_workbook(file.path, read_only=True, data_only=True)
        with closing(workbook):
            for sheet in workbook.worksheets:
                if sheet.sheet_state == "visible" and any(cells[1:] for _, cells in _records(sheet)):
                    yield from read_records(_records(sheet), file)
                    file.readings[-1] = f"sheet {sheet.title}: {file.readings[-1]}"
    except InputError:
        raise
    except (zipfile.BadZipFile, LookupError, SyntaxError, ValueError, TypeError, OSError) as error:
        raise InputError(
            f"{file.path} is not a readable workbook ({error}): save it again, with no password."
        ) from error


def _records(sheet: Any) -> Iterator[NumberedRow]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    for line, row in enumerate(sheet.iter_rows(), 1):
        cells = ["" if cell.value is None else show(cell.value, cell.number_format) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells
