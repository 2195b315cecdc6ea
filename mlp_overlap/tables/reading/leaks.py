"""Columns that give the class away: they would score well here, and be of no use on new rows.

A strong honest feature errs on some rows, or parts the classes by a threshold on a measurement.
"""

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.messages import listed, quoted
from mlp_overlap.tables.reading.copies import first_of_each

_SLIPS = 0.02  # The errors that a leak may have, for each error of guessing the commonest class.
_MOST_CODES = 10  # More distinct numbers than this, and than classes, are a measurement or a key.
_SURPRISE = 12  # In nats: chance matches the classes so well in under 1 of 100,000 columns.


def refuse_leaks(
    features: dict[str, pd.Series], labels: IntArray, groups: IntArray | None, target: str
) -> None:
    """Raise `InputError` if a column alone gives the labels away."""
    # A group's rows are no evidence for one another, so each of its classes counts once.
    units = np.arange(len(labels)) if groups is None else groups * (labels.max() + 1) + labels
    rows = first_of_each(units)
    ways = {name: _how(cells.iloc[rows], labels[rows]) for name, cells in features.items()}
    if found := {name: how for name, how in ways.items() if how}:
        names = repr(",".join(found))
        raise InputError(
            f"The target {quoted(target)} is given away by "
            f"{listed([f'column {quoted(name)} ({how})' for name, how in found.items()])}, so "
            f"every score would be near perfect. Add --drop {names}, or --keep {names} if such "
            "values will really be known before the class is."
        )


def kinship(values: FloatArray, labels: IntArray) -> float:
    """Say how often rows with neighbouring values share a class: 0 by chance, 1 if always."""
    shares = np.bincount(labels) / len(labels)
    changes = np.diff(_in_order(values, labels)) != 0
    return float(1 - changes.mean() / max(1 - shares @ shares, 1e-9))


def _how(cells: pd.Series, labels: IntArray) -> str | None:
    restates = "its values restate the classes"
    if cells.dtype != "float64":
        return restates if _restates(cells, labels) else None
    values = cells.to_numpy()
    gaps = np.isnan(values)
    distinct = len(np.unique(values[~gaps]))
    if distinct <= max(_MOST_CODES, labels.max() + 1):
        return restates if _restates(cells, labels) else None
    if _decides(np.where(gaps, 2, values == 0), labels):
        return "whether it is empty or zero tells the class"
    values, labels = values[~gaps], labels[~gaps]
    if gaps.mean() > 0.5 or _surprise(labels) < _SURPRISE + np.log(len(labels)) * labels.max():
        return None
    means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
    if np.var(values - means[labels]) < 0.005 * np.var(values) and kinship(values, labels) > 0.9:
        return restates  # With a little noise added.
    if (values == np.rint(values)).all() and _is_telling_key(values, labels, distinct):
        return "like a key, whose numbers were handed out by class"
    return None


def _restates(cells: pd.Series, labels: IntArray) -> bool:
    """Say whether a column's values tell the class: with its gaps, or in the most that it fills."""
    codes = cells.factorize()[0] + 1
    filled = codes > 0
    return _decides(codes, labels) or (
        0.5 < filled.mean() < 1 and _decides(codes[filled], labels[filled])
    )


def _is_telling_key(values: FloatArray, labels: IntArray, distinct: int) -> bool:
    """Find distinct numbers that hold the classes in blocks, or repeated ones with one class."""
    is_distinct = distinct >= 0.9 * len(values)
    if not is_distinct and not _decides(pd.factorize(values)[0], labels):
        return False
    starts = np.flatnonzero(np.diff(_in_order(values, labels), prepend=-1, append=-1))
    blocks = np.diff(starts)
    if is_distinct:
        return bool(blocks[blocks < 5].sum() <= _SLIPS / 2 * _errors_of_guessing(labels))
    # Fewer blocks would be thresholds on a measurement.
    return len(blocks) > _MOST_CODES + int(labels.max())


def _decides(codes: IntArray, labels: IntArray) -> bool:
    """Say whether a row's code, counted from 0, tells its class as the other rows show it."""
    n_classes = labels.max() + 1
    pairs = pd.Series(codes * n_classes + labels).value_counts()
    commonest = pairs.groupby(pairs.index // n_classes).max()
    errors = len(labels) - commonest[commonest > 1].sum()
    return bool(
        errors <= _SLIPS * _errors_of_guessing(labels)
        and _surprise(labels) >= _SURPRISE + len(commonest) * np.log(n_classes)
    )


def _in_order(values: FloatArray, labels: IntArray) -> IntArray:
    return labels[np.lexsort((labels, values))]


def _errors_of_guessing(labels: IntArray) -> int:
    return int(len(labels) - np.bincount(labels).max())


def _surprise(labels: IntArray) -> float:
    """Return the information in the labels, in nats."""
    counts = np.bincount(labels)
    counts = counts[counts > 0]
    return float(counts @ np.log(len(labels) / counts))
