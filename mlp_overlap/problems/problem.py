"""What every problem can do, given a way to draw points and their joint density."""

import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap._core.samples import Sample

MAX_CLASSES = 100
MAX_FEATURES = 1_000

_CHUNK_VALUES = 2**17  # Keeps a chunk's temporaries in the processor's cache.
_FARTHEST = 1e100  # The square of a larger coordinate, over a small sigma, would overflow.
_STANDARD_ERROR = 0.00025


class Estimate(NamedTuple):
    """A value and its Monte Carlo standard error, which is zero if nothing was sampled."""

    value: float
    standard_error: float = 0.0


class Problem(ABC):
    """A distribution over (x, class) whose densities are known exactly."""

    name: str
    n_features: int
    priors: FloatArray

    @abstractmethod
    def draw(self, n_samples: int, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
        """Draw inputs (n_samples, n_features) and their classes."""

    @abstractmethod
    def log_joint(self, x: FloatArray) -> FloatArray:
        """Return log p(x, c) as (n_classes, n_samples) for one chunk of valid rows."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Describe the problem in JSON's types. `problem_from_dict` is the inverse."""

    @property
    def n_classes(self) -> int:
        return len(self.priors)

    @property
    def bayes_error(self) -> float:
        """The least error that any classifier can have."""
        return self._bayes.value

    @property
    def bayes_error_se(self) -> float:
        """The standard error of `bayes_error`: zero for a closed form or quadrature."""
        return self._bayes.standard_error

    @property
    def stream(self) -> int:
        """A number that keeps this problem's random draws apart from those of others."""
        return zlib.crc32(json.dumps(self._identity(), sort_keys=True).encode())

    @property
    def values_per_row(self) -> int:
        """About how many numbers `log_joint` holds for each row."""
        return self.n_features + self.n_classes

    def sample(self, n_samples: int, seed: int | Sequence[int] | None = None) -> Sample:
        """Draw labelled points together with their true posterior."""
        if n_samples < 1:
            raise InputError(f"n_samples must be at least 1, not {n_samples}.")
        x, y = self.draw(n_samples, np.random.default_rng(seed))
        return Sample(x, y, self.posterior(x))

    def posterior(self, x: ArrayLike) -> FloatArray:
        """Return P(c | x) as (n_samples, n_classes)."""
        joint = self._log_joint_in_chunks(x)
        joint -= joint.max(axis=0)
        np.exp(joint, out=joint)
        joint /= joint.sum(axis=0)
        return joint.T

    def density(self, x: ArrayLike) -> FloatArray:
        """Return the class-conditional densities p(x | c) as (n_samples, n_classes)."""
        density: FloatArray = np.exp(self._log_joint_in_chunks(x)).T / self.priors
        return density

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}: {self.n_classes} classes>"

    def _identity(self) -> object:
        return self.to_dict()

    @cached_property
    def _bayes(self) -> Estimate:
        return self._find_bayes_error()

    def _find_bayes_error(self) -> Estimate:
        """Average 1 − max P(c | x) over ever more points, until the mean is precise enough."""
        rng = np.random.default_rng(0)
        block = max(2**22 // max(self.n_features, 128), 4096)
        count, total, squares = 0, 0.0, 0.0
        while True:
            risk = 1 - self.posterior(self.draw(block, rng)[0]).max(axis=1)
            count, total, squares = count + block, total + risk.sum(), squares + risk @ risk
            mean = total / count
            standard_error = np.sqrt(max(squares / count - mean**2, 0) / count)
            if standard_error < _STANDARD_ERROR:
                return Estimate(float(mean), float(standard_error))

    def _log_joint_in_chunks(self, x: ArrayLike) -> FloatArray:
        points = np.asarray(x, dtype=float)
        if points.ndim != 2 or points.shape[1] != self.n_features:
            raise InputError(
                f"x must have the shape (n_samples, {self.n_features}), not {points.shape}."
            )
        if not np.isfinite(points).all():
            raise InputError("x must be finite, but it holds NaN or infinity.")
        joint = np.empty((self.n_classes, len(points)))
        step = max(_CHUNK_VALUES // self.values_per_row, 64)
        for start in range(0, len(points), step):
            chunk = points[start : start + step].clip(-_FARTHEST, _FARTHEST)
            joint[:, start : start + step] = self.log_joint(chunk)
        return joint


def class_priors(labels: IntArray, weights: FloatArray, owner: str, part: str) -> FloatArray:
    """Sum the weights of each class, refusing labels that skip a class or name only one."""
    if labels.size and labels.max() >= MAX_CLASSES:
        raise InputError(f"{owner}: class {labels.max()} is past the limit of {MAX_CLASSES - 1}.")
    priors = np.bincount(labels, weights, minlength=2)
    if not priors.all():
        raise InputError(
            f"{owner}: class {np.argmin(priors)} has no {part}. A problem needs at least "
            f"two classes, numbered from 0, each with at least one {part}."
        )
    return priors / float(priors.sum())


def finite_array(values: ArrayLike, name: str, expected: str) -> FloatArray:
    """Read a user's nested lists as one regular array of finite numbers."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be {expected}.") from None
    if not array.size or not np.isfinite(array).all():
        raise InputError(f"{name} must be {expected}.")
    return array
