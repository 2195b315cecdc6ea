"""The rows of a sheet that are not examples: totals, repeated headers, and rows with no label."""

import re
from collections.abc import Mapping

import pandas as pd

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.cells import TEXT, fold
from mlp_overlap.tables.messages import places
from mlp_overlap.tables.reading.classes import unlabelled
from mlp_overlap.tables.reading.sheet import Sheet
from mlp_overlap.tables.table import LeftOut

_TOTAL = re.compile(r"((grand |sub ?)?totals?|sum|mean|average):?")
_FOOT_ROWS = 5


def example_rows(
    sheet: Sheet, group: str | None, *, keep_target: bool
) -> tuple[pd.DataFrame, list[LeftOut]]:
    """Return the cells of the rows that can be learnt from, and an account of the others."""
    cells = sheet.cells
    lacking = {f"no value for {sheet.target}": unlabelled(cells[sheet.target], keep=keep_target)}
    if group is not None:
        lacking[f"no value for {group}"] = cells.index[cells[group].isna()]
    return rows_of_data(sheet, lacking)


def rows_of_data(
    sheet: Sheet, more: Mapping[str, pd.Index] | None = None
) -> tuple[pd.DataFrame, list[LeftOut]]:
    """Leave out what is not data, and any `more` rows, which are given by their reason."""
    cells = sheet.cells
    reasons = {
        "repeats the header": _repeated_headers(cells, sheet.target),
        "totals or a remark below the data": _foot(cells, sheet.target),
        **(more or {}),
    }
    left_out = []
    unwanted = cells.index[:0]
    for reason, rows in reasons.items():
        if len(new := rows.difference(unwanted)):
            left_out.append(LeftOut(places(new), reason))
            unwanted = unwanted.union(new)
    if len(unwanted) == len(cells):
        raise InputError(f"No rows are left. Left out {left_out[-1]}.")
    return (cells.drop(unwanted) if len(unwanted) else cells), left_out


def _repeated_headers(cells: pd.DataFrame, target: str) -> pd.Index:
    """Find the headers that joining several files leaves among the rows."""
    if cells[target].dtype != TEXT:
        return cells.index[:0]
    suspects = cells[cells[target].isin([target])]
    headings = (suspects.astype(object).fillna("") == list(cells.columns)).sum(axis="columns")
    return suspects.index[headings > cells.shape[1] / 2]


def _foot(cells: pd.DataFrame, target: str) -> pd.Index:
    """Find last rows that open with a one-off: "Total", or words with nothing beside them."""
    found: list[int] = []
    for place, row in cells.tail(_FOOT_ROWS).iloc[::-1].iterrows():
        filled = row.dropna()
        if filled.empty:
            continue
        name, first = filled.index[0], filled.iloc[0]
        if not isinstance(first, str) or cells[name].isin([first]).sum() > 1:
            break
        is_remark = len(filled) == 1 and name == target and cells.shape[1] > 2
        if not (is_remark or _TOTAL.fullmatch(fold(first))):
            break
        found.append(place)
    return pd.Index(found, dtype="int64", name=cells.index.name)
