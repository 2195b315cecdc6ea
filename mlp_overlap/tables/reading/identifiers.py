"""Columns that tell rows apart instead of describing them.

In a file sorted by class, such a column predicts the label perfectly and means nothing.
"""

import re

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import IntArray

_ID_WORD = re.compile(r"(?i:(?<![a-z])(?:id|uuid|guid)(?![a-z]))|[a-z](?:Id|ID)$")
_NEARLY_ALL = 0.9
# An id with no more values than this names a kind of thing, such as a shop, and is a feature.
_MOST_KINDS = 20


def id_by_name(cells: pd.Series) -> str | None:
    """Give the reason to leave out a column that calls itself an id, if it does and is one."""
    if not _ID_WORD.search(str(cells.name)):
        return None
    distinct = cells.nunique()
    return _an_id(cells, distinct) if distinct > min(_MOST_KINDS, cells.count() / 2) else None


def id_by_text(cells: pd.Series) -> str | None:
    """Give the reason to leave out text that hardly ever repeats."""
    distinct, count = cells.nunique(), cells.count()
    if distinct < _NEARLY_ALL * count:
        return None
    return f"text that is different in {'every' if distinct == count else 'nearly every'} row"


def id_by_numbers(column: pd.Series, labels: IntArray) -> str | None:
    """Give the reason to leave out whole numbers that count or name the rows."""
    present = column.notna().to_numpy()
    values = column.to_numpy()[present]
    if len(values) < len(column) / 2 or (values != np.rint(values)).any():
        return None
    steps = np.diff(values)
    within_class = np.diff(labels[present]) == 0
    if within_class.mean() > 0.5 and (steps[within_class] == 1).all():
        return "a row number"  # It may start again with each class.

    distinct = column.nunique()
    if distinct < _NEARLY_ALL * len(values):
        return None
    if np.ptp(values) < 1.25 * len(values) and distinct == len(values):
        return "a row number"  # In any order, and perhaps with some rows removed.
    if (steps >= 0).all() or (steps <= 0).all():
        return "whole numbers that follow the order of the rows"
    # Prices are also long and distinct, so this needs the place where files keep their ids.
    if column.name == "column_1" and values.min() >= 10_000:
        return _an_id(column, distinct)
    return None


def _an_id(cells: pd.Series, distinct: int) -> str:
    if distinct == cells.count():
        return "an id"
    return "an id that repeats (name it in --group to keep its rows together)"
