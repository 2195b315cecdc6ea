"""A view of the input space in two or three axes, and where a classifier's decision changes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.samples import Rows
from mlp_overlap.models.network import Network
from mlp_overlap.problems import NoisyProblem, Problem

_GRID_POINTS = {2: 72, 3: 16}  # Along each axis, by the number of axes.
_MOST_POINTS = 600


class Boundary(NamedTuple):
    """`faces` index `vertices`: in pairs for segments in a plane, in fours for patches in space."""

    vertices: FloatArray
    faces: IntArray

    def path(self) -> FloatArray:
        """Return the segments as (2, n), with NaN between one and the next."""
        gaps = np.full((len(self.faces), 1, 2), np.nan)
        return np.hstack([self.vertices[self.faces], gaps]).reshape(-1, 2).T


@dataclass(frozen=True, eq=False)
class View:
    """A sample in a few axes. A point p of the view is the input `origin + p @ basis`."""

    problem: Problem
    points: FloatArray
    labels: IntArray
    origin: FloatArray
    basis: FloatArray
    titles: tuple[str, ...]
    caption: str = ""

    @classmethod
    def of(cls, problem: Problem, sample: Rows, most_axes: int = 3) -> Self:
        """Show the axes that matter if they are few, and else their two principal components."""
        x, labels = sample.x[:_MOST_POINTS], sample.y[:_MOST_POINTS]
        n_axes = (problem.problem if isinstance(problem, NoisyProblem) else problem).n_features
        basis, origin = np.eye(n_axes, problem.n_features), np.zeros(problem.n_features)
        titles = tuple(f"x{axis}" for axis in range(n_axes))
        caption = "The irrelevant inputs are held at zero." if n_axes < problem.n_features else ""
        if n_axes == 1:
            points, flat = np.column_stack([x[:, 0], labels]), np.vstack([basis, origin])
            return cls(problem, points, labels, origin, flat, ("x0", "Class"), caption)
        if n_axes > most_axes:
            origin[:n_axes] = x[:, :n_axes].mean(axis=0)
            basis = np.linalg.svd((x - origin) @ basis.T, full_matrices=False).Vh[:2] @ basis
            titles = "First principal component", "Second principal component"
            caption = (
                f"The sample is projected from {problem.n_features} axes onto a plane. The "
                "boundaries are cuts through that plane, so a point may lie on their other side."
            )
        return cls(problem, (x - origin) @ basis.T, labels, origin, basis, titles, caption)

    @cached_property
    def limits(self) -> FloatArray:
        """The lowest and highest coordinate of each axis, as (n_axes, 2)."""
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        margin = np.where(high > low, 0.04 * (high - low), 0.5)
        return np.column_stack([low - margin, high + margin])

    @cached_property
    def bayes(self) -> Boundary:
        """It is empty for a problem that is known only from stored rows."""
        if not self.problem.has_density:
            return self._boundary(np.zeros((2, len(self._inputs))))
        posterior = self.problem.posterior(self._inputs).T
        return self._boundary(np.log(posterior + np.finfo(float).tiny))

    def learned(self, network: Network) -> Boundary:
        """A network that has diverged has an empty boundary."""
        with np.errstate(all="ignore"):
            logits = network.logits(self._inputs).astype(float)
        return self._boundary(logits if np.isfinite(logits).all() else np.zeros_like(logits))

    @cached_property
    def _inputs(self) -> FloatArray:
        grid = np.indices(self._shape).reshape(len(self._shape), -1).T
        inputs: FloatArray = self.origin + self._place(grid) @ self.basis
        return inputs

    @property
    def _shape(self) -> list[int]:
        return [_GRID_POINTS[len(self.titles)]] * len(self.titles)

    def _place(self, positions: FloatArray | IntArray) -> FloatArray:
        """Turn positions in the grid into points of the view."""
        low, high = self.limits.T
        points: FloatArray = low + positions * (high - low) / (self._shape[0] - 1)
        return points

    def _boundary(self, scores: FloatArray) -> Boundary:
        vertices, faces = boundary_of(scores.reshape(-1, *self._shape))
        return Boundary(self._place(vertices), faces)


def boundary_of(scores: FloatArray) -> Boundary:
    """Find where the best of `scores` (n_classes, *grid) changes, in the grid's own coordinates.

    This is a surface net, which suits any number of classes. Each grid edge whose ends disagree
    gives one face, which joins the cells around that edge. A cell's vertex is the mean of the
    points at which its edges are crossed.
    """
    best = scores.argmax(axis=0)
    steps = np.eye(best.ndim, dtype=int)
    around = np.array([[0], [1]] if best.ndim == 2 else [[0, 0], [1, 0], [1, 1], [0, 1]])
    crossings, cells = [], []
    for axis, step in enumerate(steps):
        starts = np.argwhere(np.diff(best, axis=axis))
        here, there = tuple(starts.T), tuple((starts + step).T)
        lead = scores[best[here], *here] - scores[best[there], *here]
        lag = scores[best[there], *there] - scores[best[here], *there]
        crossings.append(starts + np.outer(lead / (lead + lag), step))
        cells.append((starts + step)[:, None] + around @ np.delete(steps, axis, axis=0))
    numbers = np.vstack(cells) @ (max(best.shape) + 1) ** np.arange(best.ndim)
    _, faces, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), best.ndim))
    np.add.at(sums, faces, np.vstack(crossings)[:, None])
    return Boundary(sums / counts[:, None], faces)
