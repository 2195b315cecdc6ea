"""Rows that are copies of one another, which a split must keep on one side."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mlp_overlap._core.arrays import IntArray
from mlp_overlap.tables.limits import MIN_CLASS_SIZE

# Repeats are natural where independent columns would give a row this chance of a twin.
_NATURAL = 0.05


def number_copies(columns: list[pd.Series]) -> IntArray:
    """Number the rows from 0 so that copies share a number, and natural repeats do not."""
    n_rows = len(columns[0])
    hashes = pd.util.hash_pandas_object(
        pd.concat(columns, axis="columns", ignore_index=True), index=False
    )
    numbers, distinct = pd.factorize(hashes.to_numpy())
    if len(distinct) == n_rows:
        return np.arange(n_rows)
    firsts = first_of_each(numbers)
    shares = (column.iloc[firsts].value_counts(dropna=False, normalize=True) for column in columns)
    if len(distinct) * np.prod([share @ share for share in shares]) >= _NATURAL:
        return np.arange(n_rows)
    # A row that makes up much of the table, such as all zeros, will also come among new rows.
    return _apart(numbers, np.bincount(numbers)[numbers] > max(10, n_rows / 20))


def first_of_each(numbers: IntArray) -> IntArray:
    """Return the position of the first row with each number."""
    return np.flatnonzero(~pd.Series(numbers).duplicated())


def join_copies(copies: IntArray, groups: IntArray | None, labels: IntArray) -> IntArray | None:
    """Return groups that also hold copies together, wherever that leaves enough to split."""
    n_rows = len(labels)
    if groups is None:
        copies = _apart(copies, _spread(copies, labels)[labels] < MIN_CLASS_SIZE)
        return None if copies.max() + 1 == n_rows else copies
    links = sparse.coo_array((np.ones(n_rows), (groups, n_rows + copies)), (2 * n_rows,) * 2)
    joined: IntArray = pd.factorize(connected_components(links, directed=False)[1][groups])[0]
    return joined if _spread(joined, labels).min() >= MIN_CLASS_SIZE else groups


def _apart(numbers: IntArray, rows: np.ndarray) -> IntArray:
    """Give each of some rows a number of its own."""
    return np.asarray(pd.factorize(np.where(rows, -1 - np.arange(len(rows)), numbers))[0])


def _spread(groups: IntArray, labels: IntArray) -> IntArray:
    return np.asarray(pd.Series(groups).groupby(labels).nunique())
