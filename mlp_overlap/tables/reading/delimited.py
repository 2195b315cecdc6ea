"""A text file as a sheet: its encoding, its separator, and a check that its rows line up."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa

from mlp_overlap._core.decoding import encoding_of
from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.limits import check_shape
from mlp_overlap.tables.messages import counted, places, quoted
from mlp_overlap.tables.reading.header import Header, find_header
from mlp_overlap.tables.reading.sheet import Sheet, name_columns
from mlp_overlap.tables.spelling import TEXT, tidy
from mlp_overlap.tables.table import LeftOut

Record = tuple[int, list[str]]  # The line that a row starts on, and its cells.

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_HEAD_ROWS = 200
_SAMPLE_CHARACTERS = 20_000
_BATCH_CELLS = 500_000


def read_delimited(path: Path, target: str | int) -> Sheet:
    """Read a text file's cells as text, under the header that holds `target` if it has one."""
    raw = path.read_bytes()
    encoding = encoding_of(raw)
    if encoding is None:
        raise InputError(f"{path} is not a text or .parquet file. Save it as CSV, in UTF-8.")
    n_lines = max(raw.count(b"\n"), raw.count(b"\r")) - 1
    check_shape(n_lines, 1)
    text = io.TextIOWrapper(io.BytesIO(raw), encoding)

    first_lines = list(islice(text, _HEAD_ROWS))
    separator = _find_separator(first_lines)
    records = _records(chain(first_lines, text), separator)
    head = [(line, [cell.strip() for cell in row]) for line, row in islice(records, _HEAD_ROWS)]
    if not head:
        raise InputError(f"{path} is empty.")
    if all(len(row) == 1 for _, row in head):
        raise InputError(
            f"{path} has one column, and a target and a feature are needed. "
            f"Separate columns with one of: {', '.join(_SEPARATORS.values())}."
        )
    check_shape(n_lines, len(head[-1][1]))
    header = find_header([row for _, row in head], target)
    names, target_name = name_columns(header.names, target)

    remarks: list[int] = []
    cells = _collect(_aligned(chain(head[header.start :], records), header, remarks), names)
    titles = [line for i, (line, _) in enumerate(head[: header.start]) if i != header.row]
    left_out = tuple(
        LeftOut(places(pd.Index(lines, name="line")), reason)
        for lines, reason in ((titles, "above the data"), (remarks, "a remark, not data"))
        if lines
    )
    heading = "no header" if header.row is None else f"the header on line {head[header.row][0]}"
    note = f"read as {encoding.lower()}, separated by {_SEPARATORS[separator]}, with {heading}"
    return Sheet(cells, target_name, separator, left_out, (note,))


def _find_separator(lines: list[str]) -> str:
    # Padding would count as empty cells, and hide that aligned columns are regular.
    rows = [re.sub(r" *([,;\t|]) *| +", lambda m: m[1] or " ", line.strip(" \n")) for line in lines]
    n_rows = max(_SAMPLE_CHARACTERS // max([1, *map(len, rows)]), 3)
    sample = "\n".join([row for row in rows if row][-n_rows:])[: 10 * _SAMPLE_CHARACTERS]
    dialect = clevercsv.Detector().detect(sample.replace("\0", ""), delimiters=list(_SEPARATORS))
    return str(dialect.delimiter) if dialect and dialect.delimiter else ","


def _records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """Yield the rows that are not blank."""
    if separator == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    # The last line is a sentinel: only a quote that was never closed can swallow it.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    line = start = 1
    row: list[str] = []
    try:
        for row in reader:
            start, line = line, reader.line_num + 1
            if any(map(str.strip, row)):
                yield start, row
    except csv.Error as error:
        raise InputError(f"Line {line} cannot be read ({error}). Is a quote left open?") from error
    if row:
        raise InputError(f"Line {start} opens a quote that is never closed. Close or remove it.")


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
        name: tidy(pd.Series(pd.array(pa.chunked_array(chunks.pop(0)), dtype=TEXT), index=index))
        for name in names
    }
    return pd.DataFrame(columns, copy=False)
