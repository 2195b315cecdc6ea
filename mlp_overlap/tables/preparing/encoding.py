"""Learning an encoder from the training rows alone."""

import math

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap.tables.cells import Categories, Encoder, Notation, Numbers
from mlp_overlap.tables.limits import MAX_KEPT_CATEGORIES
from mlp_overlap.tables.spelling import fold_name
from mlp_overlap.tables.table import Table

MIN_ROWS = 3  # For a category, or the gaps among numbers, to get an input.
_SMALL_TABLE = 20_000
_MOST_RAMPS = 8  # For one column.
_ALL_RAMPS = 128
_RAMP_VALUES = 10_000_000
_FARTHEST = 1e6  # In scales. Its square is well within single precision.
NORMAL_SPREAD = 1.28  # 80% of a normal distribution lies within this many deviations.


def fit_encoder(table: Table, rows: IntArray, ramps: int = 0) -> Encoder:
    """Learn from `rows` how to scale numbers and which categories get an input.

    The inputs do not depend on the order of the table's rows or columns.
    """
    numbers = [
        _fit_numbers(name, table.features[name].to_numpy()[rows], table.notations[name], ramps)
        for name in sorted(table.numbers, key=_by_name)
    ]
    categories = [
        _fit_categories(table, table.features[name].iloc[rows])
        for name in sorted(table.categories, key=_by_name)
    ]
    return Encoder(numbers, categories)


def ramps_for(table: Table) -> int:
    """Return how many ramps a number may get. Wide and long tables get fewer, or none."""
    inputs = min(_ALL_RAMPS, _RAMP_VALUES // len(table.labels))
    ramps = min(_MOST_RAMPS, inputs // max(len(table.numbers), 1))
    return ramps if ramps > 1 else 0


def encoded_width(table: Table, ramps: int = 0) -> int:
    """Return the most inputs that an encoder fitted on any of the table's rows can give."""
    flags = sum(int(table.features[name].isna().sum() >= MIN_ROWS) for name in table.numbers)
    one_hot = sum(_fit_categories(table, table.features[name]).width for name in table.categories)
    return len(table.numbers) * (1 + ramps) + flags + one_hot


def _by_name(name: str) -> tuple[int, str]:
    """An array's columns keep their order, which a user's own network may rely on."""
    return len(name) if name.isdecimal() else 0, fold_name(name)


def _fit_numbers(name: str, values: FloatArray, notation: Notation, ramps: int) -> Numbers:
    present = values[~np.isnan(values)]
    flags_gaps = len(values) - len(present) >= MIN_ROWS
    if not len(present):
        return Numbers(name, notation, 0.0, 1.0, 0.0, 0.0, flags_gaps, ramps)
    median = float(np.median(present))
    scale = float(f"{_spread(present, median):.3g}")
    # All is rounded to about a hundredth of the scale, so that the model holds nobody's value.
    centre = round(median, 2 - math.floor(math.log10(scale)))
    ends = (np.array([present.min(), present.max()]) - centre) / scale
    low, high = ends.clip(-_FARTHEST, _FARTHEST).round(2).tolist()
    return Numbers(name, notation, centre, scale, low, high, flags_gaps, ramps)


def _spread(values: FloatArray, median: float) -> float:
    """Estimate a standard deviation that neither wild values nor a mass of zeros can upset."""
    distances = np.abs(values[values != median] - median)
    if not len(distances):
        return 1.0
    middle, far = np.quantile(distances, [0.5, 0.8], method="lower")
    return float(min(far / NORMAL_SPREAD, 10 * middle))


def _fit_categories(table: Table, cells: pd.Series) -> Categories:
    """Know the commonest categories, in that order. Pool rare ones, which may name people."""
    name = str(cells.name)
    counts = cells.fillna("").value_counts().sort_index()
    counts = counts.sort_values(ascending=False, kind="stable")
    if name in table.unpooled:
        return Categories(name, counts.index.tolist(), pooled=False)
    most = 100 if len(table.labels) <= _SMALL_TABLE else 31
    known = counts[counts >= MIN_ROWS].head(MAX_KEPT_CATEGORIES if name in table.asked else most)
    return Categories(name, known.index.tolist(), pooled=len(known) < len(counts))
