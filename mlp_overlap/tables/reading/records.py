"""Rows of text as a sheet: the header is found, and the rows below it must line up."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.cells import TEXT
from mlp_overlap.tables.limits import check_shape
from mlp_overlap.tables.messages import counted, places, quoted
from mlp_overlap.tables.reading.header import Header, find_header
from mlp_overlap.tables.reading.sheet import Sheet, name_columns, text_cells
from mlp_overlap.tables.table import LeftOut

Record = tuple[int, list[str]]  # The line that a row starts on, and its cells.

HEAD_ROWS = 200
_BATCH_CELLS = 500_000


def sheet_of(
    records: Iterator[Record],
    path: Path,
    target: str | int,
    how_read: str,
    separator: str | None = None,
    n_lines: int = 0,
) -> Sheet:
    """Gather rows that are not blank, under the header that holds `target` if they have one."""
    head = [(line, [cell.strip() for cell in row]) for line, row in islice(records, HEAD_ROWS)]
    if not head:
        raise InputError(f"{path} is empty.")
    # New rows for a model of one feature need no more than that column, under its name.
    if all(len(row) == 1 for _, row in head) and head[0][1] != [str(target)]:
        raise InputError(
            f"{path} has one column, and a target and a feature are needed. "
            "Separate columns with commas, semicolons, tabs, bars or spaces."
        )
    check_shape(n_lines, len(head[-1][1]))
    header = find_header([row for _, row in head], target)
    names, target_name = name_columns(header.names, target)

    remarks: list[int] = []
    rows = _aligned(chain(head[header.start :], records), header, remarks)
    cells = _collect(rows, names)
    titles = [line for i, (line, _) in enumerate(head[: header.start]) if i != header.row]
    left_out = tuple(
        LeftOut(places(pd.Index(lines, name="line")), reason)
        for lines, reason in ((titles, "above the data"), (remarks, "a remark, not data"))
        if lines
    )
    heading = "no header" if header.row is None else f"the header on line {head[header.row][0]}"
    return Sheet(cells, target_name, separator, left_out, (f"{how_read}, with {heading}",))


def _aligned(records: Iterable[Record], header: Header, remarks: list[int]) -> Iterator[Record]:
    """Yield rows with one cell for each name, and add the lines of any remarks to `remarks`.

    A remark starts with "#", or is a lone cell of words below the last row.
    """
    width = len(header.names)
    footer: list[Record] = []
    for line, row in records:
        if len(row) in header.lengths and not any(map(str.strip, row[width:])):
            if footer:
                raise _ragged(*footer[0], width)
            yield line, row[:width]
        elif row[0].startswith("#"):
            remarks.append(line)
        elif len(row) == 1 and not re.match(r"[-+.\d]", row[0]):
            footer.append((line, row))
        else:
            raise _ragged(line, row, width)
    remarks.extend(line for line, _ in footer)


def _ragged(line: int, row: list[str], width: int) -> InputError:
    fix = "Quote any value that holds the separator" if len(row) > width else "Complete it"
    return InputError(
        f"Line {line} has {counted(len(row), 'cell')} but the table has {width} columns: "
        f"{quoted(' | '.join(row))}. {fix}, or remove the line."
    )


def _collect(records: Iterator[Record], names: list[str]) -> pd.DataFrame:
    """Gather rows into Arrow columns, a batch at a time so that few are ever Python strings."""
    width = len(names)
    lines: list[int] = []
    chunks: list[list[pa.Array]] = [[] for _ in names]
    while batch := list(islice(records, _BATCH_CELLS // width)):
        lines.extend(line for line, _ in batch)
        flat = pa.array([row for _, row in batch], pa.list_(pa.large_string())).flatten()
        for i, column in enumerate(chunks):
            column.append(flat.take(np.arange(i, len(flat), width)))
    if not lines:
        raise InputError("The file has a header but no rows of data.")
    index = pd.Index(lines, name="line")
    columns = {
        name: text_cells(
            pd.Series(pd.array(pa.chunked_array(chunks.pop(0)), dtype=TEXT), index=index)
        )
        for name in names
    }
    return pd.DataFrame(columns, copy=False)
