"""Any problem with irrelevant features and wrong labels added, its posterior still exact."""

import math
from typing import Any

import numpy as np

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.problems.built_in import BuiltInProblem
from mlp_overlap.problems.problem import MAX_FEATURES, Estimate, Problem


class NoisyProblem(BuiltInProblem):
    """Append `irrelevant_features` standard normal inputs to `problem`, and corrupt its labels.

    With probability `label_noise`, a label is replaced by one of the other classes.
    """

    def __init__(
        self, problem: Problem, irrelevant_features: int = 0, label_noise: float = 0.0
    ) -> None:
        self._stray, self._kept = flip_rates(label_noise, problem.n_classes)
        room = MAX_FEATURES - problem.n_features
        if irrelevant_features not in range(room + 1):
            raise InputError(
                f"irrelevant_features must be between 0 and {room}, not {irrelevant_features}."
            )
        self.problem, self.label_noise = problem, float(label_noise)
        self.irrelevant_features = int(irrelevant_features)
        self._name = f"noisy {problem.name}"
        self.n_features = problem.n_features + self.irrelevant_features
        self._set_priors(self._stray + self._kept * np.asarray(problem.priors))

    @property
    def parts(self) -> tuple[Problem, ...]:
        return (self, *self.problem.parts)

    @property
    def stream(self) -> int:
        # The clean problem's points, so that the effect of noise is a paired comparison.
        return self.problem.stream

    @property
    def values_per_row(self) -> int:
        return self.problem.values_per_row + self.irrelevant_features

    @property
    def cost_per_row(self) -> int:
        return self.problem.cost_per_row + self.irrelevant_features

    def draw(self, n_samples: int, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
        x, y = self.problem.draw(n_samples, rng)
        flipped = rng.random(n_samples) < self.label_noise
        y = (
            np.asarray(y, int) + flipped * rng.integers(1, self.n_classes, n_samples)
        ) % self.n_classes
        return np.hstack([x, rng.standard_normal((n_samples, self.irrelevant_features))]), y

    def _log_joint(self, x: FloatArray) -> FloatArray:
        relevant, noise = np.hsplit(x, [self.problem.n_features])
        joint = self.problem.log_joint(relevant)
        if self.label_noise:
            largest = joint.max(axis=0).clip(min=np.finfo(float).min)  # It may be −inf.
            clean = np.exp(joint - largest)
            with np.errstate(divide="ignore"):
                joint = largest + np.log(self._stray * clean.sum(axis=0) + self._kept * clean)
        log_noise: FloatArray = -(noise**2 + math.log(2 * math.pi)).sum(axis=1) / 2
        return joint + log_noise

    def _recipe(self) -> dict[str, Any]:
        return {
            "kind": "noisy",
            "problem": self.problem.to_dict(),
            "irrelevant_features": self.irrelevant_features,
            "label_noise": self.label_noise,
        }

    def _exact_bayes_error(self) -> Estimate:
        return Estimate(
            self.label_noise + self._kept * self.problem.bayes_error,
            self._kept * self.problem.bayes_error_se,
        )


def flip_rates(label_noise: float, n_classes: int) -> tuple[float, float]:
    """Return (stray, kept): label noise turns a probability p into stray + kept·p."""
    limit = 1 - 1 / n_classes
    if not 0 <= label_noise < limit:
        raise InputError(
            f"label_noise must be at least 0 and below {limit:.4g} for {n_classes} classes, "
            f"not {label_noise:g}."
        )
    stray = label_noise / (n_classes - 1)
    return stray, 1 - label_noise - stray
