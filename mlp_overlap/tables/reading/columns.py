"""What each column is: numbers, categories, or nothing to learn from."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.limits import MAX_KEPT_CATEGORIES
from mlp_overlap.tables.messages import first_cell, quoted
from mlp_overlap.tables.reading import dates, identifiers
from mlp_overlap.tables.reading.numerals import Numerals, find_numerals
from mlp_overlap.tables.spelling import TEXT, merge_spellings
from mlp_overlap.tables.table import LeftOut

# NaN for a gap, as among the numbers: scikit-learn and MLflow both understand it.
_CATEGORY = pd.StringDtype("pyarrow", na_value=np.nan)
_A_DATE = "dates (--keep reads them as a count of days)"


@dataclass(frozen=True, eq=False)
class Feature:
    """A column's values, float64 or text, and any decision that reading them took."""

    values: pd.Series
    note: str = ""
    notation: dict[str, str] = field(default_factory=dict)


def find_number_columns(cells: pd.DataFrame, keep: Collection[str]) -> dict[str, Numerals]:
    """Find the text columns that hold numbers. Together they show the table's decimal mark."""
    found = {}
    for name, column in cells.items():
        if (
            column.dtype != TEXT
            or dates.holds_dates(column)
            or (name not in keep and identifiers.id_by_name(column))
        ):
            continue
        try:
            if numerals := find_numerals(column):
                found[name] = numerals
        except InputError:
            if name not in keep:
                raise
    return found


def read_column(
    cells: pd.Series, numerals: Numerals | None, mark: str | None, labels: IntArray, *, keep: bool
) -> Feature | LeftOut:
    """Read one column. With `keep` it is a feature whatever it looks like."""
    name = str(cells.name)
    if not keep and (reason := identifiers.id_by_name(cells)):
        return LeftOut(name, reason)
    if cells.dtype == TEXT and dates.holds_dates(cells):
        if not keep:
            return LeftOut(name, _A_DATE)
        days, notation = dates.count_days(cells)
        return Feature(days, "dates read as days since 1899-12-30", notation)

    feature = _numbers(cells, numerals, mark) or _categories(cells, keep)
    reason = None if keep else _useless(feature.values, labels)
    return LeftOut(name, reason) if reason else feature


def _numbers(cells: pd.Series, numerals: Numerals | None, mark: str | None) -> Feature | None:
    note = ""
    if numerals:
        values = numerals.values(mark).reindex(cells.index)
        note = numerals.unit and f"numbers read without their unit, {numerals.unit}"
    elif pd.api.types.is_numeric_dtype(cells.dtype):
        values = cells.astype("float64")
    elif (words := cells.astype(TEXT).str.lower()).dropna().isin(["true", "false"]).all():
        values = words.eq("true").astype("float64")
        note = "true and false read as 1 and 0" if cells.count() else ""
    else:
        return None
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"Column {quoted(cells.name)} has an infinite value, {first_cell(cells[infinite])}. "
            "Correct or empty the cell, or leave the column out with --drop."
        )
    return Feature(values, note, numerals.notation(mark) if numerals else {})


def _categories(cells: pd.Series, keep: bool) -> Feature:
    text, note = cells.astype(TEXT), ""
    if keep and (distinct := text.nunique()) > MAX_KEPT_CATEGORIES:
        raise InputError(
            f"Column {quoted(cells.name)} has {distinct:,} categories, and --keep allows "
            f"{MAX_KEPT_CATEGORIES:,}. Take it out of --keep."
        )
    # Merging is slow on free text, which is about to be left out in any case.
    if not keep and not identifiers.id_by_text(text):
        text, note = merge_spellings(text)
    return Feature(text.astype(_CATEGORY), note)


def _useless(values: pd.Series, labels: IntArray) -> str | None:
    if not values.count():
        return "empty"
    if values.dtype == _CATEGORY:
        # A gap is a category, so a column of ticks and blanks is not constant.
        if values.nunique(dropna=False) == 1:
            return "constant"
        return identifiers.id_by_text(values) if values.count() > 1 else "a single value"
    if values.min() == values.max():
        return "constant, but for its gaps" if values.hasnans else "constant"
    if dates.holds_dates_as_numbers(values):
        return _A_DATE
    return identifiers.id_by_numbers(values, labels)
