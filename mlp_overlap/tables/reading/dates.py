"""Columns of dates: recognising them in any usual spelling, and counting their days."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.cells import GAPS_AMONG_NUMBERS, Notation, parse_numbers
from mlp_overlap.tables.messages import first_cell, quoted

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"(?:0?[1-9]|[12][0-9]|3[01])"
_PADDED_DAY = r"(?:0[1-9]|[12][0-9]|3[01])"
_YEAR = r"(?:[12][0-9])?[0-9]{2}"
_DATES = (
    rf"[12][0-9]{{3}}[-/.][01]?[0-9][-/.]{_DAY}",
    r"(?:19|20)[0-9]{2}[-/](?:0[1-9]|1[0-2])",
    rf"{_DAY}/{_DAY}/{_YEAR}",
    # With points or dashes, a date is padded or has its century. 1.2.10 is a version.
    rf"{_DAY}[-.]{_DAY}[-.](?:19|20)[0-9]{{2}}",
    rf"{_PADDED_DAY}[-.]{_PADDED_DAY}[-.][0-9]{{2}}",
    rf"{_DAY}(?:st|nd|rd|th|\.)?[- ]{_MONTH},?[- ]{_YEAR}",
    rf"{_MONTH} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}",
)
_DATE = rf"(?i:(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DATES)})(?:,?[ t][0-9]{{1,2}}:[0-9]{{2}}.*)?)"

_SERIALS = (32_874, 54_789)  # 1990 to 2050, as a spreadsheet counts days.
_COMPACT = (1900_01_01, 2100_01_01)


def holds_dates(cells: pd.Series) -> bool:
    """Say whether nearly all of a text column's cells are dates."""
    present = _present(cells)
    return bool(present.str.fullmatch(_DATE).sum() > 0.8 * len(present))


def holds_dates_as_numbers(values: pd.Series) -> bool:
    """Recognise dates such as 45322 or 20240131, by their narrow range and the column's name."""
    return bool(re.search(r"(?<![a-z])date(?![a-z])|Date|DATE", str(values.name))) and any(
        low <= values.min() and values.max() <= high for low, high in (_SERIALS, _COMPACT)
    )


def count_days(cells: pd.Series) -> tuple[pd.Series, Notation]:
    """Return dates as a spreadsheet's serial numbers, and how to read further ones.

    Refuse to guess between day and month.
    """
    present = _present(cells)
    first = present.max()
    with warnings.catch_warnings(action="ignore"):  # pandas warns when it overrules `dayfirst`.
        orders = (False,) if re.match(r"\d{4}", first) else (False, True)
        guesses = [guess_datetime_format(first, dayfirst=order) for order in orders]
    readings = {
        layout: parse_numbers(present, {"layout": layout})
        for layout in dict.fromkeys([*filter(None, guesses), "ISO8601"])
    }
    layout = min(readings, key=lambda layout: readings[layout].isna().sum())
    best = readings.pop(layout)
    fix = "Write its dates like 2024-01-31."
    if best.isna().any():
        unread = first_cell(present[best.isna()])
        raise InputError(f"Column {quoted(cells.name)} has {unread}, not a date that fits. {fix}")
    for other in readings.values():
        if other.notna().all() and (other != best).any():
            raise InputError(
                f"Column {quoted(cells.name)} has {first_cell(present[other != best])}, "
                f"where either the day or the month could come first. {fix}"
            )
    return best.reindex(cells.index), {"layout": layout}


def _present(cells: pd.Series) -> pd.Series:
    return cells[cells.notna() & ~cells.isin(GAPS_AMONG_NUMBERS)]
