"""What every problem can do, given a way to draw points and each class's density."""

import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap._core.samples import Sample

MAX_CLASSES = 100
MAX_FEATURES = 1_000
# Past this `cost_per_row`, one precise Bayes error takes seconds, and solving for one minutes.
COSTLY = 6_500

_CHUNK_VALUES = 2**17  # Keeps a chunk's temporaries in the processor's cache.
_FARTHEST = 1e100  # The square of a larger coordinate, over a small sigma, would overflow.
_STANDARD_ERROR = 0.00025
_BUDGET = 300_000_000  # What the Bayes error of a costly problem may cost.
_INFORMATION_POINTS = 2_000


class Estimate(NamedTuple):
    """A value and its Monte Carlo standard error, which is zero if nothing was sampled."""

    value: float
    standard_error: float = 0.0


class Problem(ABC):
    """A distribution over (x, class) whose densities are known exactly.

    For a problem of your own, subclass it with `priors` (each class's share), `n_features`, `draw`
    and `log_density`. The posterior and the Bayes error follow from those.
    """

    priors: Sequence[float] | FloatArray
    n_features: int
    has_density = True

    @abstractmethod
    def draw(self, n_samples: int, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
        """Draw inputs (n_samples, n_features) and their classes, with no randomness but `rng`."""

    @abstractmethod
    def log_density(self, x: FloatArray) -> FloatArray:
        """Return log p(x | c) as (n_samples, n_classes), with −inf where the density is 0."""

    def log_joint(self, x: FloatArray) -> FloatArray:
        """Return log p(x, c) as (n_classes, n_samples) for one chunk of valid rows."""
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.asarray(self.log_density(x), float) + np.log(self.priors)
        # A picture asks about points that are never drawn, such as a negative length.
        return np.where(np.isnan(logs), -np.inf, logs).T

    def to_dict(self) -> dict[str, Any]:
        """Describe the problem in JSON's types. `problem_from_dict` rebuilds a built-in one."""
        return self.facts()

    def facts(self) -> dict[str, Any]:
        """Describe all that can be known of the problem without its code."""
        return {
            "kind": "recorded",
            "name": str(self.name),
            "n_features": int(self.n_features),
            "priors": [float(prior) for prior in self.priors],
            "bayes_error": float(self.bayes_error),
            "bayes_error_se": float(self.bayes_error_se),
            "information": self.information,
        }

    @cached_property
    def name(self) -> str:
        return type(self).__name__

    @property
    def parts(self) -> tuple["Problem", ...]:
        """This problem, and any that it is made from."""
        return (self,)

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

    @cached_property
    def information(self) -> float:
        """The `posterior_kl` of a classifier that ignores its inputs: all there is to learn."""
        posterior = self.sample(_INFORMATION_POINTS, seed=0).posterior
        return round(float(rel_entr(posterior, self.priors).sum(axis=1).mean()), 6)

    @property
    def stream(self) -> int:
        """A number that keeps this problem's random draws apart from those of others."""
        return zlib.crc32(json.dumps(self._identity(), sort_keys=True).encode())

    @property
    def values_per_row(self) -> int:
        """About how many numbers `log_joint` holds for each row."""
        return self.n_features + self.n_classes

    @property
    def cost_per_row(self) -> int:
        """About how many nanoseconds `log_joint` takes for each row."""
        return self.values_per_row

    def sample(self, n_samples: int, seed: int | Sequence[int] | None = None) -> Sample:
        """Draw labelled points together with their true posterior."""
        if n_samples < 1:
            raise InputError(f"n_samples must be at least 1, not {n_samples}.")
        x, y = self.draw(n_samples, np.random.default_rng(seed))
        return Sample(np.asarray(x, float), np.asarray(y, int), self.posterior(x))

    def posterior(self, x: ArrayLike) -> FloatArray:
        """Return P(c | x) as (n_samples, n_classes)."""
        joint = self._log_joint_in_chunks(x)
        largest = joint.max(axis=0)
        if (nowhere := largest == -np.inf).any():  # Where no class occurs, x says nothing.
            joint[:, nowhere], largest[nowhere] = np.log(self.priors)[:, None], 0
        joint -= largest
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
        return int(self.n_features), self.n_classes

    @cached_property
    def _bayes(self) -> Estimate:
        return self._find_bayes_error()

    def _find_bayes_error(self) -> Estimate:
        """Average 1 − max P(c | x) over ever more points, until the mean is precise enough."""
        rng = np.random.default_rng(0)
        block = max(2**22 // max(self.n_features, 128), 4096)
        if costly := self.cost_per_row > COSTLY:
            block = max(_BUDGET // self.cost_per_row, 1000)
        count, total, squares = 0, 0.0, 0.0
        while True:
            risk = 1 - self.posterior(self.draw(block, rng)[0]).max(axis=1)
            count, total, squares = count + block, total + risk.sum(), squares + risk @ risk
            mean = total / count
            standard_error = np.sqrt(max(squares / count - mean**2, 0) / count)
            if costly or standard_error < _STANDARD_ERROR:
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
        # A last row joins the chunk before it, for SciPy's densities drop an axis of length one.
        cuts = [0, *range(step, len(points) - 1, step), len(points)]
        for start, stop in pairwise(cuts if len(points) else ()):
            joint[:, start:stop] = self.log_joint(points[start:stop].clip(-_FARTHEST, _FARTHEST))
        return joint
