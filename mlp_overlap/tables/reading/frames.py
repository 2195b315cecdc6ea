"""A data frame or a Parquet file as a sheet."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from pandas.api import types
from pyarrow import parquet

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.limits import check_shape
from mlp_overlap.tables.reading.sheet import Sheet, name_columns
from mlp_overlap.tables.spelling import TEXT, tidy


def read_parquet(path: Path, target: str | int) -> Sheet:
    """Read a Parquet file, if its footer shows that it is within the limits."""
    try:
        footer = parquet.read_metadata(path)
        check_shape(footer.num_rows, footer.num_columns)
        frame = pd.read_parquet(path)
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
    cells = {
        name: _cells(column.set_axis(rows)) for name, column in zip(names, columns, strict=True)
    }
    return Sheet(pd.DataFrame(cells, copy=False), target_name)


def _cells(column: pd.Series) -> pd.Series:
    """Keep numbers and declared categories as they are typed. All else is read as in a file."""
    if types.is_any_real_numeric_dtype(column.dtype):
        # An Arrow column tells NaN from null; here both are gaps.
        return column.astype("float64") if types.is_float_dtype(column.dtype) else column
    if types.is_timedelta64_dtype(column.dtype):
        return column.dt.total_seconds()
    if isinstance(column.dtype, pd.CategoricalDtype):
        return tidy(column.astype(object)).astype("category")
    try:
        return tidy(column.astype(TEXT))
    except (UnicodeError, pa.ArrowException):
        return tidy(column.map(repr, na_action="ignore"))  # Binary or nested values.
