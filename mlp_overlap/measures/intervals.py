"""Confidence intervals for a mean."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

CONFIDENCE = 0.95
_ROUNDING = 1e-12  # Error rates that cancel exactly leave about this much behind.


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def t_interval(values: ArrayLike, shared: float = 0.0, confidence: float = CONFIDENCE) -> Interval:
    """Return the mean with its t interval, which is NaN for fewer than two values.

    Splits of one table share rows, so their scores are correlated. `shared`, the test rows ÷
    all other rows, widens the interval to the corrected resampled t (Nadeau and Bengio, 2003).
    """
    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return Interval(float(sample[0]) if len(sample) else math.nan, math.nan, math.nan)
    spread = math.sqrt(sample.var(ddof=1) * (1 / len(sample) + shared))
    mean, margin = sample.mean(), stdtrit(len(sample) - 1, (1 + confidence) / 2) * spread
    ends = mean, mean - margin, mean + margin
    return Interval._make(0.0 if abs(end) < _ROUNDING else float(end) for end in ends)
