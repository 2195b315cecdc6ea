"""Rows as a file in which no text can act as a spreadsheet's formula."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from mlp_overlap._core.errors import InputError
from mlp_overlap._core.storage import atomic_write
from mlp_overlap.tables.cells import TEXT

_FORMULA = r"[=+\-@\t\r＝＋－＠]"
_HARMLESS = r"[-+]+|[-+][$€£¥₹ ]*[0-9.,'’ ]*[0-9]\.?([eE][-+]?[0-9]+)? ?[%A-Za-z°€]{0,4}"


def check_output(path: Path) -> None:
    if path.suffix.lower() not in {".csv", ".parquet"}:
        raise InputError(f"The output must be a .csv or a .parquet file, not {path}.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"The output {path} must be a file in a folder that exists.")


def write_rows(rows: pd.DataFrame, path: Path) -> None:
    """Write Parquet with every value as it is, or else CSV in UTF-8."""
    with atomic_write(path) as file:
        if path.suffix.lower() == ".parquet":
            parquet.write_table(pa.Table.from_pandas(rows, preserve_index=False), file)
        else:
            columns = [pa.array(_inert(column)) for _, column in rows.items()]
            csv.write_csv(pa.table(columns, _inert(pd.Series(rows.columns)).tolist()), file)


def _inert(cells: pd.Series) -> pd.Series:
    """Put an apostrophe before text that starts like a formula. A negative number needs none."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    text = cells.astype(TEXT)
    suspects = text[text.str.match(_FORMULA, na=False)]
    active = suspects[~suspects.str.fullmatch(_HARMLESS)]
    return text.mask(text.index.isin(active.index), "'" + active) if len(active) else text
