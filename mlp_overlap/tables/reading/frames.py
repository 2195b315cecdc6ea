"""A data frame or a Parquet file as a sheet."""

from itertools import zip_longest
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pandas.api import types
from pyarrow import parquet

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.cells import TEXT
from mlp_overlap.tables.limits import check_bytes, check_shape
from mlp_overlap.tables.reading.sheet import Sheet, name_columns, text_cells

_MOST_CODES = 100


def read_parquet(raw: bytes, path: Path, target: str | int) -> Sheet:
    """Read a Parquet file, if its footer shows that it is within the limits."""
    try:
        footer = parquet.read_metadata(pa.BufferReader(raw))
        check_shape(footer.num_rows, footer.num_columns)
        parts = map(footer.row_group, range(footer.num_row_groups))
        check_bytes(path, sum(part.total_byte_size for part in parts))
        frame = pd.read_parquet(pa.BufferReader(raw))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error
    return read_frame(frame, target)


def read_frame(frame: pd.DataFrame, target: str | int) -> Sheet:
    """Take a frame's columns, and any named level of its index, leaving the frame as it was."""
    check_shape(*frame.shape)
    if frame.empty:
        raise InputError("The table is empty: it needs rows, a target and a feature.")
    header = [str(name) for name in frame.columns]
    columns = [column for _, column in frame.items()]
    for level, name in enumerate(frame.index.names):
        if name is not None and str(name) not in header:
            header.append(str(name))
            columns.append(frame.index.get_level_values(level).to_series())
    names, target_name = name_columns(header, target)
    rows = pd.RangeIndex(1, len(frame) + 1, name="row")
    # Where no column holds numbers, the frame was read as text and declares nothing.
    has_types = any(types.is_numeric_dtype(column.dtype) for column in columns)
    cells = {
        name: _cells(column.set_axis(rows), is_target=name == target_name, has_types=has_types)
        for name, column in zip(names, columns, strict=True)
    }
    typed = frozenset(
        name
        for name, column in zip(names, columns, strict=True)
        if column.dtype != object and not isinstance(column.dtype, pd.StringDtype)
    )
    renamed = frozenset(name for name, own in zip_longest(names, frame.columns) if name != own)
    return Sheet(pd.DataFrame(cells, copy=False), target_name, typed=typed, renamed=renamed)


def _cells(column: pd.Series, *, is_target: bool, has_types: bool) -> pd.Series:
    """Keep numbers, durations and categories as they are typed. All else is read as in a file."""
    if types.is_any_real_numeric_dtype(column.dtype):
        # An Arrow column tells NaN from null; here both are gaps.
        return column.astype("float64") if types.is_float_dtype(column.dtype) else column
    if column.dtype.kind == "m" and not is_target:
        return pd.to_timedelta(column)
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    if declared and is_target and types.is_numeric_dtype(column.cat.categories):
        return column
    text = text_cells(column.astype(object) if declared else column)
    return text.astype("category") if declared or (has_types and _holds_codes(column)) else text


def _holds_codes(column: pd.Series) -> bool:
    """Strings of digits alone were made strings on purpose, or pandas would have read numbers."""
    return bool(
        types.infer_dtype(column) == "string"
        and column.astype(TEXT).str.isdecimal().all()
        and column.nunique() <= _MOST_CODES
    )
