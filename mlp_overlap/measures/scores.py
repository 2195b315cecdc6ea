"""How far a classifier is from the labels and, where it is known, from the true posterior."""

from functools import cached_property

import numpy as np

from mlp_overlap._core.arrays import BoolArray, FloatArray, IntArray

CLIP = 1e-7


def one_hot(labels: IntArray, n_classes: int) -> BoolArray:
    """Turn classes (..., n_samples) into indicators (..., n_classes, n_samples)."""
    indicators: BoolArray = labels[..., None, :] == np.arange(n_classes)[:, None]
    return indicators


def winners(outputs: FloatArray) -> BoolArray:
    """Mark the largest output of each sample, the first among equals.

    This is `one_hot(argmax)`, which takes ten times as long over an axis that is not the last.
    """
    marked: BoolArray = outputs == outputs.max(axis=-2, keepdims=True)
    taken = marked[..., 0, :].copy()
    for label in range(1, outputs.shape[-2]):
        marked[..., label, :] &= ~taken
        taken |= marked[..., label, :]
    return marked


def error_rate(predicted: BoolArray, targets: BoolArray) -> FloatArray:
    """The share of samples whose marked class is not their label."""
    right = (predicted & targets).sum(axis=(-2, -1), dtype=np.int32)
    error: FloatArray = 1 - right / targets.shape[-1]
    return error


def auc(probabilities: FloatArray, targets: BoolArray) -> FloatArray:
    """The area under the ROC curve: how often a row of a class outranks a row of another.

    Ties count as half. With more than two classes it is the mean, over those that are present, of
    each against the rest. Where all the rows are of one class there is no ranking, and it is 0.5.
    """
    probabilities, targets = np.broadcast_arrays(probabilities, targets)
    *leading, n_classes, n_samples = targets.shape
    areas = np.empty(leading)
    for index in np.ndindex(*leading):
        classes = [*zip(probabilities[index], targets[index], strict=True)][n_classes == 2 :]
        each = [_area(scores, own) for scores, own in classes if 0 < own.sum() < n_samples]
        areas[index] = np.mean(each or 0.5)
    return areas[()]


def _area(scores: FloatArray, positive: BoolArray) -> float:
    own, others = np.sort(scores[positive]), np.sort(scores[~positive])
    beaten = others.searchsorted(own, "left").sum() + others.searchsorted(own, "right").sum()
    return float(beaten / (2 * len(own) * len(others)))


class Scorer:
    """Scores any number of classifiers on one test sample, sharing the work that they can.

    `targets` are one-hot labels. Without a `posterior`, the measures that need one are left
    out, and `balanced_error`, `log_loss` and `auc` are given instead.
    """

    def __init__(self, targets: BoolArray, posterior: FloatArray | None = None) -> None:
        self._targets, self._posterior = targets, posterior

    def score(self, outputs: FloatArray) -> dict[str, FloatArray]:
        """Score probabilities, or outputs in [0, 1] that need not sum to one."""
        scores = self.score_classes(winners(outputs))
        total = outputs.sum(axis=-2, keepdims=True)
        probabilities = outputs / np.maximum(total, 1e-30)
        logs = np.log(np.maximum(probabilities, CLIP))
        if self._posterior is None:
            log_loss = -_mean_of_sums(self._targets, logs)
            return scores | {"log_loss": log_loss, "auc": auc(probabilities, self._targets)}
        gaps = outputs - self._posterior
        return scores | {
            "posterior_distance": _mean_of_sums(gaps, gaps) / outputs.shape[-2],
            "posterior_kl": np.maximum(self._negentropy - _mean_of_sums(self._posterior, logs), 0),
        }

    def score_classes(self, predicted: BoolArray) -> dict[str, FloatArray]:
        """Score one-hot predictions."""
        scores = {"test_error": error_rate(predicted, self._targets)}
        if self._posterior is not None:
            return scores | {"excess_error": _mean_of_sums(predicted, self._regret)}
        counts = self._targets.sum(axis=-1)
        recalls = (predicted & self._targets).sum(axis=-1) / np.maximum(counts, 1)
        return scores | {"balanced_error": 1 - recalls.sum(axis=-1) / (counts > 0).sum(axis=-1)}

    @cached_property
    def _regret(self) -> FloatArray:
        """What naming each class loses against naming the likeliest."""
        assert self._posterior is not None
        regret: FloatArray = self._posterior.max(axis=-2, keepdims=True) - self._posterior
        return regret

    @cached_property
    def _negentropy(self) -> FloatArray:
        assert self._posterior is not None
        return _mean_of_sums(self._posterior, np.log(np.maximum(self._posterior, 1e-30)))


def _mean_of_sums(weights: FloatArray | BoolArray, values: FloatArray) -> FloatArray:
    """Average Σ_c weight·value over the samples."""
    mean: FloatArray = (weights * values).mean(axis=-1).sum(axis=-1, dtype=float)
    return mean
