"""Columns that tell rows apart instead of describing them. The order of the rows plays no part.

In a file that was once sorted by class, such a column predicts the label and means nothing.
"""

import re

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap.tables.reading.leaks import kinship

_ENDS_IN_ID = re.compile(r"((?i:(?<![a-z])(?:id|uuid|guid))|[a-z](?:Id|ID))$")
_SAVED_INDEX = re.compile(r"column_1|Unnamed: \d+(\.\d+)?|index|level_\d")
_NEARLY_ALL = 0.9
# An id with no more values than this names a kind of thing, such as a shop, and is a feature.
_MOST_KINDS = 20
_ENOUGH_NEIGHBOURS = 20


def why_a_key(column: pd.Series, labels: IntArray) -> str | None:
    """Give the reason to leave a column out as a key, from rows that are not copies of another."""
    present = column.notna().to_numpy()
    cells, labels = column[present], labels[present]
    is_text = cells.dtype != "float64"
    if not is_text and (cells != np.rint(cells)).any():
        return None
    distinct = cells.nunique()
    if is_named_id(cells):
        repeats = " that repeats (name it in --group to keep its rows together)"
        return "an id" + (repeats if distinct < len(cells) else "")
    if is_text:
        return why_free_text(cells)
    if len(cells) < len(column) / 2 or distinct < len(cells) / (labels.max() + 2):
        return None
    values = cells.to_numpy()
    if distinct == len(values) and np.ptp(values) < 1.25 * len(values):
        return "a row number"
    # The count may start again with each class.
    if _counts_rows([values]) or _counts_rows([values[labels == c] for c in np.unique(labels)]):
        return "a row number or a key, since its values lie close together and do not repeat"
    if _SAVED_INDEX.fullmatch(str(cells.name)) and distinct >= _NEARLY_ALL * len(values):
        # The first column of a file with no header may be a measurement, if it tells the class.
        unnamed = cells.name == "column_1"
        if not unnamed or (values.min() >= 10_000 and kinship(values, labels) < 0.5):
            return "an id" if unnamed else "a saved index"
    return None


def is_named_id(cells: pd.Series) -> bool:
    """Say whether a column calls itself an id, and has the many values of one."""
    most = min(_MOST_KINDS, cells.count() / 2)
    return bool(_ENDS_IN_ID.search(str(cells.name)) and cells.nunique() > most)


def why_free_text(cells: pd.Series) -> str | None:
    """Give the reason to leave out text that hardly ever repeats."""
    distinct, count = cells.nunique(), cells.count()
    if distinct < _NEARLY_ALL * count:
        return None
    return f"text that is different in {'every' if distinct == count else 'nearly every'} row"


def _counts_rows(parts: list[FloatArray]) -> bool:
    """Measurements tie at least half as often as they differ by 1. Numbers handed out never do."""
    steps = np.concatenate([np.diff(np.sort(values)) for values in parts])
    return bool((steps == 1).sum() >= _ENOUGH_NEIGHBOURS + 10 * (steps == 0).sum())
