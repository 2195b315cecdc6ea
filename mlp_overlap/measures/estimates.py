"""Scores on one set of rows, with intervals that say what other such rows might have given.

Each score is written as a mean of one contribution from each row. For the balanced error and the
AUC those are the score plus the row's first-order influence on it (for the AUC, DeLong's).
"""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import stdtrit

from mlp_overlap._core.arrays import BoolArray, FloatArray, IntArray
from mlp_overlap.measures.intervals import CONFIDENCE, Interval
from mlp_overlap.measures.scores import CLIP

SCORES = ("test_error", "balanced_error", "log_loss", "auc")


def contributions(probabilities: FloatArray, labels: IntArray) -> dict[str, FloatArray]:
    """Return each row's contribution to each score. `probabilities` is (n_classes, n_rows)."""
    wrong = (probabilities.argmax(axis=0) != labels).astype(float)
    counts = np.bincount(labels)
    present = np.flatnonzero(counts)
    misses = np.bincount(labels, wrong) / np.maximum(counts, 1)
    weights = len(labels) / (len(present) * counts[labels])
    areas = [_to_area(probabilities[c], labels == c) for c in present[len(present) <= 2 :]]
    return {
        "test_error": wrong,
        "balanced_error": misses[present].mean() + weights * (wrong - misses[labels]),
        "log_loss": log_losses(probabilities, labels),
        "auc": np.mean(areas or [np.full(len(labels), 0.5)], axis=0),
    }


def log_losses(outputs: FloatArray, labels: IntArray) -> FloatArray:
    """Return each row's log loss. The `outputs` of a row need not sum to one."""
    own = outputs[labels, np.arange(len(labels))] / np.maximum(outputs.sum(axis=0), 1e-30)
    losses: FloatArray = -np.log(np.maximum(own, CLIP), dtype=float)
    return losses


def estimates(
    contributed: Mapping[str, FloatArray], labels: IntArray, groups: IntArray
) -> dict[str, Interval]:
    """Return each score with its interval. Rows with the same number in `groups` vary together."""
    rarest = min(np.count_nonzero(np.bincount(groups[labels == c])) for c in np.unique(labels))
    found = {}
    for name, values in contributed.items():
        mean, _, high = grouped_interval(values, groups)
        if name == "log_loss":  # A few rows make most of it, so it is skewed.
            factor = math.exp((high - mean) / max(mean, CLIP))
            found[name] = Interval(mean, mean / factor, mean * factor)
        else:
            units = np.count_nonzero(np.bincount(groups)) if name == "test_error" else rarest
            found[name] = _share(mean, high - mean, int(units))
    return found


def grouped_interval(values: FloatArray, groups: IntArray) -> Interval:
    """Return the mean over rows, with a t interval in which each group counts as one draw."""
    mean = float(values.mean())
    sums = np.bincount(groups, values - mean)[np.bincount(groups) > 0]
    n = len(sums)
    spread = math.sqrt((sums**2).sum() * n / max(n - 1, 1)) / len(values)
    margin = float(stdtrit(n - 1, (1 + CONFIDENCE) / 2)) * spread
    return Interval(mean, mean - margin, mean + margin)


def _share(mean: float, margin: float, units: int) -> Interval:
    """Wilson's interval for as many independent rows as would have this `margin`.

    A perfect score has no spread to go by. Its interval is that of no slip in so many `units`.
    """
    mean = min(max(round(mean, 12), 0.0), 1.0)
    k = margin**2 / (mean * (1 - mean)) if 0 < mean < 1 else 1.96**2 / units  # z² / n
    centre, half = (mean + k / 2) / (1 + k), math.sqrt(k * mean * (1 - mean) + k**2 / 4) / (1 + k)
    return Interval(mean, min(max(centre - half, 0), mean), max(min(centre + half, 1), mean))


def _to_area(scores: FloatArray, positive: BoolArray) -> FloatArray:
    """A row's influence on the AUC comes from the share of its pairs that are in order."""
    _, ranks = np.unique(scores, return_inverse=True)
    own, others = (np.bincount(ranks, side) / side.sum() for side in (positive, ~positive))
    beats, is_beaten = others.cumsum() - others / 2, 1 - own.cumsum() + own / 2
    area, share = own @ beats, positive.mean()
    influence = np.where(
        positive, (beats[ranks] - area) / share, (is_beaten[ranks] - area) / (1 - share)
    )
    values: FloatArray = area + influence
    return values
