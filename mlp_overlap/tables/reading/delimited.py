"""A text file as a sheet: its encoding, and the dialect that cuts it into cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import clevercsv

from mlp_overlap._core.decoding import encoding_of
from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.limits import MAX_LINE_BYTES, check_shape
from mlp_overlap.tables.reading.records import HEAD_ROWS, Record, sheet_of
from mlp_overlap.tables.reading.sheet import Sheet

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_SAMPLE_CHARACTERS = 20_000


def read_delimited(raw: bytes, path: Path, target: str | int) -> Sheet:
    """Read a text file's cells as text."""
    text, n_lines = as_text(raw, path)
    first_lines = list(islice(text, HEAD_ROWS))
    separator, quote = _dialect(first_lines, str(target))
    records = _records(chain(first_lines, text), separator, quote)
    how_read = f"read as {text.encoding.lower()}, separated by {_SEPARATORS[separator]}"
    return sheet_of(records, path, target, how_read, separator, n_lines)


def as_text(raw: bytes, path: Path) -> tuple[io.TextIOWrapper, int]:
    """Return a file's lines, and how many follow the first, if they are within the limits."""
    n_lines = max(raw.count(b"\n"), raw.count(b"\r")) - 1
    check_shape(n_lines, 1)
    if len(raw) > (n_lines + 2) * MAX_LINE_BYTES:
        raise InputError(f"{path} has a line past the limit of {MAX_LINE_BYTES:,} bytes.")
    if (encoding := encoding_of(raw)) is None:
        raise InputError(f"{path} is not a text, .xlsx or .parquet file. Save it as CSV, in UTF-8.")
    return io.TextIOWrapper(io.BytesIO(raw), encoding), n_lines


def _dialect(lines: list[str], target: str) -> tuple[str, str]:
    """Return the separator and the quote, from the last lines, which lie below any title."""
    lines = [line for line in lines if line.strip() and "\0" not in line]
    n_lines = max(_SAMPLE_CHARACTERS // max([1, *map(len, lines)]), 3)
    sample = "".join(lines[-n_lines:])[: 10 * _SAMPLE_CHARACTERS]
    # The header holds the target's name and the separator, which rules out a decimal comma.
    name = re.compile(rf"(?i)(?<!\w){re.escape(target.strip())}(?!\w)")
    headers = "" if target.isdecimal() else "".join(filter(name.search, lines))
    possible = [mark for mark in _SEPARATORS if mark in headers] or list(_SEPARATORS)
    dialect = clevercsv.Detector().detect(sample, delimiters=possible)
    # A sample shows no quote if none of its cells needs one. Later cells may.
    return getattr(
        dialect, "delimiter", ""
    ) or ",", "'" if dialect and dialect.quotechar == "'" else '"'


def _records(lines: Iterable[str], separator: str, quote: str) -> Iterator[Record]:
    """Yield the rows that are not blank."""
    if separator == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    # The last line is a sentinel: only a quote that was never closed can swallow it.
    reader = csv.reader(
        chain(lines, ["\n"]), delimiter=separator, quotechar=quote, skipinitialspace=True
    )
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
