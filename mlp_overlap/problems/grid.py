"""Verley's generator: a Gaussian prototype at the centre of each occupied cell of a grid."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.problems import overlap
from mlp_overlap.problems.built_in import BuiltInProblem, class_priors, finite_array
from mlp_overlap.problems.layouts import EMPTY, checked_layout
from mlp_overlap.problems.mixture import MixtureProblem
from mlp_overlap.problems.problem import Estimate

_UNDERFLOW = 1e-200
# Panels to a sigma, and the values that the mesh may then hold: fine meshes only where cheap.
_MESHES = ((16, 500_000), (8, 500_000), (4, 1_000_000), (2, 4_000_000), (1, 16_000_000))


class GridProblem(BuiltInProblem):
    """`layout[i][j]…` is the class of cell i along x0, j along x1, and so on; -1 is empty.

    Every prototype is equally likely and has the standard deviation `sigma` along every axis
    (Verley §3.1). Give `bayes_error` instead to have sigma solved for. `bounds` holds a
    (low, high) pair for each axis, or one pair for all, and defaults to the unit cube.
    """

    def __init__(
        self,
        layout: ArrayLike,
        sigma: float | None = None,
        bounds: ArrayLike | None = None,
        *,
        bayes_error: float | None = None,
    ) -> None:
        overlap.require_one_overlap(sigma, bayes_error)
        self.layout = checked_layout(layout)
        self.n_features = self.layout.ndim
        self._name = "grid " + "x".join(map(str, self.layout.shape))
        self.bounds = _checked_bounds(bounds, self.n_features)
        labels = self.layout[self.layout != EMPTY]
        self._set_priors(class_priors(labels, np.ones(len(labels)), "layout", "cell"))
        self._shares = np.equal.outer(np.arange(self.n_classes), self.layout) / len(labels)
        self._pitch = np.diff(self.bounds).ravel() / self.layout.shape
        if bayes_error is not None:
            sigma = self._solve_sigma(bayes_error)
        if sigma is None or not 1e-30 <= sigma / self._pitch[0] <= 1e30:
            raise InputError(f"sigma must be a finite number above 0, not {sigma}.")
        self.sigma = float(sigma)

        low = self.bounds[:, 0]
        self._centres = [
            start + (np.arange(cells) + 0.5) * pitch
            for start, cells, pitch in zip(low, self.layout.shape, self._pitch, strict=True)
        ]
        self.prototypes = low + (np.argwhere(self.layout != EMPTY) + 0.5) * self._pitch
        self._mixture = MixtureProblem(self.prototypes, labels, self.sigma)

    @property
    def values_per_row(self) -> int:
        return int(max(self._shares.size // self.layout.shape[-1], *self.layout.shape))

    @property
    def cost_per_row(self) -> int:
        # Besides what it holds: a matrix product over all cells, and an exponential for each slice.
        return int(self.values_per_row + self._shares.size // 25 + 6 * sum(self.layout.shape))

    def draw(self, n_samples: int, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
        prototype = rng.integers(len(self.prototypes), size=n_samples)
        x = rng.normal(0, self.sigma, (n_samples, self.n_features))
        x += self.prototypes.take(prototype, axis=0)
        return x, self._mixture.labels.take(prototype)

    def _log_joint(self, x: FloatArray) -> FloatArray:
        """A prototype's density is a product over axes, so sum out one axis at a time."""
        log_scale = np.full(len(x), -self.n_features * math.log(self._normaliser))
        joint = self._shares
        for axis in reversed(range(self.n_features)):
            exponents = self._exponents(axis, x[:, axis])
            nearest = exponents.max(axis=0)
            log_scale += nearest
            kernel = np.exp(exponents - nearest)
            if joint is self._shares:
                joint = joint.reshape(-1, len(kernel)) @ kernel
            else:
                joint = np.einsum("rkn,kn->rn", joint.reshape(-1, *kernel.shape), kernel)
        with np.errstate(divide="ignore"):
            result: FloatArray = np.log(joint) + log_scale
        # Deep inside empty cells every product underflows. Those rows need logarithms throughout.
        lost = np.flatnonzero(joint.max(axis=0) < _UNDERFLOW)
        for start in range(0, len(lost), 256):
            rows = lost[start : start + 256]
            result[:, rows] = self._mixture.log_joint(x[rows])
        return result

    def _recipe(self) -> dict[str, Any]:
        return {
            "kind": "grid",
            "layout": self.layout.tolist(),
            "sigma": self.sigma,
            "bounds": self.bounds.tolist(),
        }

    @property
    def _normaliser(self) -> float:
        return math.sqrt(2 * math.pi) * self.sigma

    def _exponents(self, axis: int, positions: FloatArray) -> FloatArray:
        """Return −(x − centre)² / 2σ² as (cells along the axis, positions)."""
        exponents: FloatArray = np.square(self._centres[axis][:, None] - positions)
        exponents *= -0.5 / self.sigma**2
        return exponents

    def _identity(self) -> object:
        # Free of units, so that metres and millimetres draw the same points.
        return self.layout.tolist(), [f"{self.sigma / pitch:.4g}" for pitch in self._pitch]

    def _solve_sigma(self, wanted: float) -> float:
        overlap.require_solvable(self, f"{self.layout.size:,} cells in this shape")
        unit = float(self._pitch.max())
        bounds = [(0, extent) for extent in np.diff(self.bounds).ravel() / unit]

        def error_at(sigma: float) -> float:
            return GridProblem(self.layout, sigma, bounds).bayes_error

        return unit * overlap.solve_sigma(error_at, wanted, 1 - max(self.priors))

    def _exact_bayes_error(self) -> Estimate | None:
        for panels, most_values in _MESHES:
            if max(self.layout.shape) ** 2 > most_values:
                continue  # Every cell needs a node, and merely to list them would take seconds.
            rules = [self._rule(axis, panels) for axis in range(self.n_features)]
            sizes = [len(nodes) for nodes, _ in rules]
            largest = max(self.n_classes * math.prod(sizes), max(sizes) * max(self.layout.shape))
            if largest <= most_values:
                joint = self._shares
                for axis, (nodes, _) in enumerate(rules):
                    kernel = np.exp(self._exponents(axis, nodes)) / self._normaliser
                    joint = np.tensordot(joint, kernel, axes=(1, 0))
                return Estimate(overlap.integrate_error(joint, [weights for _, weights in rules]))
        return None

    def _rule(self, axis: int, panels: int) -> tuple[FloatArray, FloatArray]:
        """Cut panels at the cell walls, where the Bayes boundary tends to lie."""
        centres, pitch = self._centres[axis], self._pitch[axis]
        reach = overlap.REACH * self.sigma
        if reach > pitch / 2:
            edges = [centres[0] - reach, *(centres[1:] - pitch / 2), centres[-1] + reach]
            return overlap.gauss_rule(edges, self.sigma / panels)
        # The prototypes do not reach the walls, so the space between them holds nothing.
        nodes, weights = overlap.gauss_rule([-reach, reach], self.sigma / panels)
        return np.add.outer(centres, nodes).ravel(), np.tile(weights, len(centres))


def _checked_bounds(bounds: ArrayLike | None, n_axes: int) -> FloatArray:
    expected = f"one [low, high] pair with low < high, or one for each of the {n_axes} axes"
    pairs = finite_array((0, 1) if bounds is None else bounds, "bounds", expected)
    if pairs.shape not in {(2,), (n_axes, 2)} or (np.diff(pairs) <= 0).any():
        raise InputError(f"bounds must be {expected}.")
    if np.abs(pairs).max() > 1e30 or np.diff(pairs).min() < 1e-30:
        raise InputError("bounds must lie within ±1e30, and be at least 1e-30 apart.")
    return np.broadcast_to(pairs, (n_axes, 2)).copy()
