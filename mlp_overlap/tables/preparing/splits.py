"""Repeated stratified splits into training, validation and test rows."""

from dataclasses import dataclass

import numpy as np

from mlp_overlap._core.arrays import IntArray
from mlp_overlap.tables.limits import MIN_CLASS_SIZE
from mlp_overlap.tables.table import Table

_TRAIN, _VAL, _TEST = range(3)
_FOLDS = 5
_HELD_OUT = 1 / _FOLDS  # The share of the test rows, and again of the validation rows.


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in a table, in shuffled order. Each row is in exactly one part."""

    train: IntArray
    val: IntArray
    test: IntArray


def split_rows(table: Table, seed: int, replicate: int) -> Split:
    """Split each class about 60/20/20, keeping groups whole and every class in training.

    scikit-learn's splitters promise neither that, nor three parts that are never empty. Five
    replicates in a row share one shuffle and take their test rows from each fifth of it in turn,
    so that, but for rounding, they test every row once.
    """
    shuffle, fold = divmod(replicate, _FOLDS)
    rng = np.random.default_rng([seed, shuffle])
    labels = table.labels
    groups = np.arange(len(labels)) if table.groups is None else table.groups
    sizes = np.bincount(groups)

    # A group of several classes is dealt out with its rarest, which has most to lose by chance.
    rarity = np.bincount(labels).argsort(kind="stable").argsort()
    strata = np.full(len(sizes), len(rarity))
    np.minimum.at(strata, groups, rarity[labels])
    parts = np.full(len(sizes), _TRAIN)
    for stratum in range(len(rarity)):
        members = rng.permutation(np.flatnonzero(strata == stratum))
        members = np.roll(members, -round(fold * len(members) / _FOLDS))
        parts[members] = _deal(sizes[members])

    # A class whose groups were all dealt out with rarer ones may have missed training. It is in
    # three groups or more, so one can move while a group stays in each of the other parts.
    staying = [np.argmax(parts == _VAL), np.argmax(parts == _TEST)]
    for label in np.setdiff1d(labels, labels[parts[groups] == _TRAIN]):
        parts[rng.choice(np.setdiff1d(groups[labels == label], staying))] = _TRAIN

    rows = rng.permutation(len(labels))
    part = parts[groups[rows]]
    return Split(train=rows[part == _TRAIN], val=rows[part == _VAL], test=rows[part == _TEST])


def _deal(sizes: IntArray) -> IntArray:
    """Give a part to each of a run of groups, by where its middle row falls."""
    n = len(sizes)
    if n < MIN_CLASS_SIZE:
        return np.full(n, _TRAIN)
    middles = (sizes.cumsum() - sizes / 2) / sizes.sum()
    n_test = np.clip((middles < _HELD_OUT).sum(), 1, n - 2)
    n_val = np.clip((middles < 2 * _HELD_OUT).sum() - n_test, 1, n - n_test - 1)
    return np.repeat([_TEST, _VAL, _TRAIN], [n_test, n_val, n - n_test - n_val])
