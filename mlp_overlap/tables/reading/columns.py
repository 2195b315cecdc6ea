"""What each column is: numbers, categories, or nothing to learn from."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.cells import TEXT, Notation, parse_numbers, tidy
from mlp_overlap.tables.limits import MAX_KEPT_CATEGORIES
from mlp_overlap.tables.messages import first_cell, quoted
from mlp_overlap.tables.reading import dates
from mlp_overlap.tables.reading.keys import is_named_id, why_free_text
from mlp_overlap.tables.reading.numerals import Numerals, find_numerals
from mlp_overlap.tables.reading.sheet import text_cells
from mlp_overlap.tables.spelling import merge_spellings
from mlp_overlap.tables.table import LeftOut

# NaN for a gap, as among the numbers: MLflow understands it.
_CATEGORY = pd.StringDtype("pyarrow", na_value=np.nan)
_A_DATE = "dates (--keep reads them as a count of days)"


@dataclass(frozen=True, eq=False)
class Feature:
    """A column's values, float64 or text, and any decision that reading them took."""

    values: pd.Series
    note: str = ""
    notation: Notation = field(default_factory=dict)


def numerals_in(cells: pd.Series, *, keep: bool) -> Numerals | None:
    """Return a column's numerals, if it is text that holds numbers."""
    if cells.dtype != TEXT:
        return None
    try:
        return find_numerals(cells)
    except InputError:
        if keep or is_named_id(cells) or dates.holds_dates(cells):
            return None
        raise


def read_column(
    cells: pd.Series, numerals: Numerals | None, mark: str | None, *, keep: bool
) -> Feature | LeftOut:
    """Read one column. With `keep` it is a feature whatever it looks like."""
    name = str(cells.name)
    if cells.dtype == TEXT and not numerals and dates.holds_dates(cells):
        if not keep:
            return LeftOut(name, _A_DATE)
        days, notation = dates.count_days(cells)
        return Feature(days, "dates read as days since 1899-12-30", notation)

    feature = _numbers(cells, numerals, mark) or _categories(cells, keep)
    reason = None if keep else _useless(feature.values)
    return LeftOut(name, reason) if reason else feature


def as_categories(cells: pd.Series) -> pd.Series:
    """Declare a column to be categories, whatever it holds."""
    text = text_cells(cells)
    # A gap makes floats of a frame's whole numbers.
    return (text.str.removesuffix(".0") if cells.dtype == "float64" else text).astype("category")


def _numbers(cells: pd.Series, numerals: Numerals | None, mark: str | None) -> Feature | None:
    notation: Notation = {}
    note = ""
    if numerals:
        notation = numerals.notation(mark)
        values = parse_numbers(numerals.cells, notation).reindex(cells.index)
        note = numerals.unit and f"numbers read without their unit, {numerals.unit}"
    elif pd.api.types.is_numeric_dtype(cells.dtype):
        values = cells.astype("float64")
    elif cells.dtype.kind == "m":
        notation, note = {"duration": True}, "durations read as milliseconds"
        values = (cells / pd.Timedelta(milliseconds=1)).astype("float64")
    elif cells.dtype == TEXT and tidy(cells).str.lower().dropna().isin(["true", "false"]).all():
        values = parse_numbers(tidy(cells), notation)
        note = "true and false read as 1 and 0" if cells.count() else ""
    else:
        return None
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"Column {quoted(cells.name)} has an infinite value, {first_cell(cells[infinite])}. "
            "Correct or empty the cell, or leave the column out with --drop."
        )
    return Feature(values, note, notation)


def _categories(cells: pd.Series, keep: bool) -> Feature:
    text, note = tidy(cells), ""
    if keep and (distinct := text.nunique()) > MAX_KEPT_CATEGORIES:
        raise InputError(
            f"Column {quoted(cells.name)} has {distinct:,} categories, and --keep allows "
            f"{MAX_KEPT_CATEGORIES:,}. Take it out of --keep."
        )
    # Merging is slow on free text, which is about to be left out in any case.
    if cells.dtype == TEXT and not keep and not why_free_text(text):
        text, note = merge_spellings(text)
    if cells.hasnans and text.count() < cells.count():
        merged = (
            "'None' and gaps are one category, as MLflow cannot tell them apart in a text/csv "
            "request (write 'none' to keep them apart)"
        )
        note = f"{note}; {merged}" if note else merged
    return Feature(text.astype(_CATEGORY), note)


def _useless(values: pd.Series) -> str | None:
    if not values.count():
        return "empty"
    if values.count() == 1:
        return "a single value"
    if values.min() == values.max() and not values.hasnans:  # Ticks and blanks are not constant.
        return "constant"
    if values.dtype == "float64" and dates.holds_dates_as_numbers(values):
        return _A_DATE
    return None
