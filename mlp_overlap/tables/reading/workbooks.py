"""An Excel workbook's one sheet of data."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.limits import MAX_WORKBOOK_BYTES, check_bytes, check_shape
from mlp_overlap.tables.messages import listed, quoted
from mlp_overlap.tables.reading.records import HEAD_ROWS, Record, sheet_of
from mlp_overlap.tables.reading.sheet import Sheet


def read_workbook(raw: bytes, path: Path, target: str | int) -> Sheet:
    """Read the values that the spreadsheet last computed, as if they were a text file's cells."""
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            check_bytes(path, sum(f.file_size for f in archive.infolist()), MAX_WORKBOOK_BYTES)
        with warnings.catch_warnings(action="ignore"):  # Of styles that openpyxl does not know.
            book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
            page = _page_of_data(book, path)
            width = max(len(row) for _, row in islice(_records(page), HEAD_ROWS))
            padded = ((n, [*row, *[""] * (width - len(row))]) for n, row in _records(page, width))
            return sheet_of(padded, path, target, f"read from the sheet {quoted(page.title)}")
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, IndexError, SyntaxError) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save it as CSV."
        ) from error


def _page_of_data(book: Any, path: Path) -> Any:
    """A sheet holds data if it is shown, and several of its first rows have several cells."""
    pages = [
        page
        for page in book.worksheets
        if page.sheet_state == "visible"
        and sum(sum(map(bool, row)) > 1 for _, row in islice(_records(page), HEAD_ROWS)) > 1
    ]
    if not pages:
        raise InputError(f"{path} has no sheet with rows and columns of data.")
    if len(pages) > 1:
        raise InputError(
            f"{path} has data on several sheets: {listed([quoted(p.title) for p in pages])}. "
            "Hide all but one, or save that one as a file of its own."
        )
    return pages[0]


def _records(page: Any, width: int = 0) -> Iterator[Record]:
    page.reset_dimensions()  # The size that a sheet states is often wrong.
    for line, values in enumerate(page.values, start=1):
        row = ["" if value is None else str(value) for value in values]
        while row and not row[-1].strip():
            row.pop()
        check_shape(line - 1, max(len(row), width))
        if row:
            yield line, row
