"""Classes that are mixtures of spherical Gaussians."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chndtr, ndtr

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.problems import overlap
from mlp_overlap.problems.built_in import BuiltInProblem, class_priors, finite_array
from mlp_overlap.problems.problem import MAX_FEATURES, Estimate

_QUADRATURE_VALUES = 30_000_000


class MixtureProblem(BuiltInProblem):
    """Component k is N(means[k], sigma[k]² I), has the share weights[k] and belongs to labels[k].

    `sigma` is a standard deviation: one for all components, or one each. Give `bayes_error`
    instead to have one common sigma solved for. Weights default to equal, and are normalised.
    """

    _name = "mixture"

    def __init__(
        self,
        means: ArrayLike,
        labels: ArrayLike,
        sigma: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        *,
        bayes_error: float | None = None,
        name: str | None = None,
    ) -> None:
        overlap.require_one_overlap(sigma, bayes_error)
        if name is not None:
            self.name = name
        self.means = finite_array(means, "means", "a list of points of one length")
        if self.means.ndim != 2 or self.means.shape[1] > MAX_FEATURES:
            raise InputError(f"means must be a list of points with at most {MAX_FEATURES:,} axes.")
        count, self.n_features = self.means.shape
        classes = finite_array(labels, "labels", "a list of classes")
        if classes.shape != (count,) or (classes < 0).any() or (classes % 1).any():
            raise InputError(f"labels must give a class (0, 1, …) for each of the {count} means.")
        self.labels: IntArray = classes.astype(int)
        self.weights = _positive_for_each(1 if weights is None else weights, "weights", count)
        self._shares = self.weights / self.weights.sum()
        self._set_priors(class_priors(self.labels, self._shares, "labels", "component"))
        if bayes_error is not None:
            sigma = self._solve_sigma(bayes_error)
        self.sigma = _positive_for_each(sigma, "sigma", count)

        # log w·N(x; m, σ²I) is linear in x and |x|², so one product serves all components.
        # Measuring from the centre keeps that expansion from cancelling far from the origin.
        self._centre = self.means.mean(axis=0)
        centred, self._precision = self.means - self._centre, self.sigma[:, None] ** -2
        self._slopes = centred * self._precision
        self._offsets = (
            np.log(self._shares)
            - self.n_features * np.log(math.sqrt(2 * math.pi) * self.sigma)
            - (centred * self._slopes).sum(axis=1) / 2
        )[:, None]
        self._members = [np.flatnonzero(self.labels == c) for c in range(self.n_classes)]

    @property
    def values_per_row(self) -> int:
        return self.n_features + len(self.means)

    @property
    def cost_per_row(self) -> int:
        return self.n_features + 6 * len(self.means) + self.means.size // 25

    def draw(self, n_samples: int, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
        component = rng.choice(len(self.means), n_samples, p=self._shares)
        x = rng.standard_normal((n_samples, self.n_features))
        x *= self.sigma.take(component)[:, None]
        x += self.means.take(component, axis=0)
        return x, self.labels.take(component)

    def _log_joint(self, x: FloatArray) -> FloatArray:
        x = x - self._centre
        terms = self._slopes @ x.T
        terms += self._offsets
        terms -= self._precision / 2 * np.einsum("nd,nd->n", x, x)
        return np.stack([_log_sum_exp(terms[members]) for members in self._members])

    def _recipe(self) -> dict[str, Any]:
        arrays = ("means", "labels", "sigma", "weights")
        return {"kind": "mixture", "name": self.name} | {
            key: getattr(self, key).tolist() for key in arrays
        }

    def _identity(self) -> object:
        return self.labels.tolist(), [f"{v:.4g}" for v in (self.means / self.sigma[:, None]).flat]

    def _solve_sigma(self, wanted: float) -> float:
        overlap.require_solvable(self, f"{len(self.means):,} means")
        unit = float(np.ptp(self.means, axis=0).max()) or 1.0

        def error_at(sigma: float) -> float:
            return MixtureProblem(self.means / unit, self.labels, sigma, self.weights).bayes_error

        return unit * overlap.solve_sigma(error_at, wanted, 1 - max(self.priors))

    def _exact_bayes_error(self) -> Estimate | None:
        if len(self.means) == 2 and math.isfinite(error := self._error_between_two()):
            return Estimate(error)
        reach, panel = overlap.REACH * self.sigma.max(), self.sigma.min() / 8
        low, high = self.means.min(axis=0) - reach, self.means.max(axis=0) + reach
        if self.n_features > 2 or np.prod(4 * (high - low) / panel) > (
            _QUADRATURE_VALUES / self.values_per_row
        ):
            return None
        rules = [overlap.gauss_rule(edges, panel) for edges in zip(low, high, strict=True)]
        return Estimate(overlap.integrate_error_on_mesh(self.log_joint, rules))

    def _error_between_two(self) -> float:
        """Two Gaussians meet in a plane if their spreads are equal, and otherwise in a sphere."""
        order = np.argsort(self.sigma)
        (narrow, wide), (p, q) = self.sigma[order], self._shares[order]
        gap = float(np.linalg.norm(self.means[0] - self.means[1]))
        if narrow == wide:
            if not gap:
                return float(min(p, q))
            half, shift = gap / narrow / 2, math.log(p / q) * narrow / gap
            return float(p * ndtr(-half - shift) + q * ndtr(shift - half))
        # The narrow one wins inside the sphere; distances from its centre are noncentral χ².
        spread, axes = wide**2 - narrow**2, self.n_features
        log_odds = math.log(p / q) + axes * math.log(wide / narrow)
        radius2 = max((narrow * wide) ** 2 / spread * (2 * log_odds + gap**2 / spread), 0)
        inside = [chndtr(radius2 / s**2, axes, (gap * s / spread) ** 2) for s in (narrow, wide)]
        return float(p * (1 - inside[0]) + q * inside[1])


def _positive_for_each(values: Any, name: str, count: int) -> FloatArray:
    expected = f"a number above 0, or one for each of the {count} means"
    array = finite_array(values, name, expected)
    if array.shape not in {(), (count,)} or (array <= 0).any():
        raise InputError(f"{name} must be {expected}.")
    return np.broadcast_to(array, count).copy()


def _log_sum_exp(terms: FloatArray) -> FloatArray:
    """Sum over the first axis, overwriting `terms`. SciPy's checks cost several times the sum."""
    largest: FloatArray = terms.max(axis=0)
    if len(terms) > 1:
        terms -= largest
        largest += np.log(np.exp(terms, out=terms).sum(axis=0))
    return largest
