"""What a hidden layer does over a sample (Brad et al., §3).

Activations are (n_units, n_samples). `bounds` are the ends of the activation function's range.
Where it has none, each unit is judged against the range that it covers itself.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlp_overlap._core.arrays import BoolArray, FloatArray, IntArray

Bounds = tuple[float, float] | None

BOUNDS = {"tanh": (-1.0, 1.0), "sigmoid": (0.0, 1.0)}
RATIOS = (10, 40, 60)
KINDS = ("constant", "binary", "graded")
# Those of the paper's table 1, which stops at 0.5, and one for the rest.
CORRELATION_EDGES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 1.0)
HISTOGRAM_BINS = 20


class Summary(NamedTuple):
    """A layer of any width in a few numbers. With no pair of units, `mean_correlation` is 0."""

    effective_units_10: int
    effective_units_40: int
    effective_units_60: int
    constant_units: int
    binary_units: int
    graded_units: int
    mean_correlation: float


@dataclass(frozen=True, eq=False)
class LayerStatistics:
    """`variances` and `kinds` follow the units, `eigenvalues` fall, `correlations` are |r|."""

    variances: FloatArray
    kinds: IntArray
    eigenvalues: FloatArray
    correlations: FloatArray

    @classmethod
    def of(cls, activations: FloatArray, bounds: Bounds) -> "LayerStatistics":
        matrix = covariance(activations)
        return cls(
            matrix.diagonal().copy(),
            kinds(activations, bounds),
            np.linalg.eigvalsh(matrix)[::-1].clip(min=0),
            correlations(matrix),
        )

    def summary(self) -> Summary:
        sizes = [effective_units(self.eigenvalues, ratio) for ratio in RATIOS]
        counts = np.bincount(self.kinds, minlength=len(KINDS)).tolist()
        mean = float(self.correlations.sum() / max(len(self.correlations), 1))
        return Summary._make([*sizes, *counts, mean])


def covariance(activations: FloatArray) -> FloatArray:
    """Return the units' covariance matrix (eq. 4, with each unit centred on its own mean)."""
    deviations = activations - activations[:, :1]  # So a constant unit's are exactly zero.
    deviations -= deviations.mean(axis=1, keepdims=True)
    with np.errstate(over="ignore", invalid="ignore"):
        products = deviations @ deviations.T
    if not np.isfinite(products).all():  # Single precision is twice as fast, but can overflow.
        products = np.matmul(deviations, deviations.T, dtype=float)
    matrix: FloatArray = products.astype(float) / activations.shape[1]
    return matrix


def correlations(matrix: FloatArray) -> FloatArray:
    """Return |r| (eq. 2) for each pair of distinct units. One that never varies has none."""
    varies = matrix.diagonal() > 0
    spreads = np.sqrt(matrix.diagonal()[varies])
    r = matrix[np.ix_(varies, varies)] / spreads / spreads[:, None]
    pairs: FloatArray = np.minimum(np.abs(r[np.tri(len(r), k=-1, dtype=bool)]), 1)
    return pairs


def effective_units(eigenvalues: FloatArray, ratio: float) -> int:
    """Count the covariance eigenvalues that reach the largest ÷ `ratio` (eq. 5)."""
    threshold = eigenvalues.max(initial=0) / ratio
    return int(((eigenvalues >= threshold) & (eigenvalues > 0)).sum())


def kinds(activations: FloatArray, bounds: Bounds) -> IntArray:
    """Return each unit's index in `KINDS`. The paper judges by eye, so the rule is ours.

    Constant: 95% of its activations lie within a twentieth of the range from their mean.
    Binary: 80% lie in the range's two outer tenths, and at least 2.5% in each.
    """
    low, high = ranges(activations, bounds)
    mean, tenth = activations.mean(axis=1, keepdims=True), (high - low) / 10

    def share(marked: BoolArray) -> FloatArray:
        shares: FloatArray = marked.sum(axis=1, dtype=np.int32) / activations.shape[1]
        return shares

    near = share((activations >= mean - tenth / 2) & (activations <= mean + tenth / 2))
    off, on = share(activations <= low + tenth), share(activations >= high - tenth)
    constant = (near >= 0.95) | (tenth[:, 0] == 0)
    binary = (off + on >= 0.8) & (np.minimum(off, on) >= 0.025)
    return np.where(constant, 0, np.where(binary, 1, 2))


def histograms(activations: FloatArray, bounds: Bounds) -> IntArray:
    """Count each unit's activations in equal bins over its range: (n_units, HISTOGRAM_BINS)."""
    low, high = ranges(activations, bounds)
    places = (activations - low) / np.where(high > low, high - low, 1) * HISTOGRAM_BINS
    bins = places.clip(0, HISTOGRAM_BINS - 1).astype(np.uint8)
    counts = [np.bincount(unit, minlength=HISTOGRAM_BINS) for unit in bins]
    return np.array(counts, np.int32).reshape(-1, HISTOGRAM_BINS)


def ranges(activations: FloatArray, bounds: Bounds) -> tuple[FloatArray, FloatArray]:
    """Return the two ends of each unit's range, each as (n_units, 1)."""
    if bounds is None:
        return activations.min(axis=1, keepdims=True), activations.max(axis=1, keepdims=True)
    low, high = (np.full((len(activations), 1), end, activations.dtype) for end in bounds)
    return low, high
