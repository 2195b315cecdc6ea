"""Breiman's waveform problem, with its exact posterior."""

import math
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap.problems import overlap
from mlp_overlap.problems.built_in import BuiltInProblem
from mlp_overlap.problems.problem import Estimate

_PEAKS = np.array([(7, 15), (7, 11), (15, 11)])  # Of each class's two waves, in UCI's order.
_WAVES = np.maximum(6.0 - np.abs(np.arange(1, 22) - _PEAKS[..., None]), 0)
_STARTS, _SEGMENTS = _WAVES[:, 1], _WAVES[:, 0] - _WAVES[:, 1]
_LENGTHS = np.linalg.norm(_SEGMENTS, axis=1, keepdims=True)
_DIRECTIONS = _SEGMENTS / _LENGTHS
_LOG_ROOT_2PI = math.log(2 * math.pi) / 2


class WaveformProblem(BuiltInProblem):
    """Three classes in 21 dimensions: x = u·h_a + (1 − u)·h_b + N(0, I), with u uniform.

    Each class mixes two of three triangular waves (Breiman, Friedman, Olshen and Stone, 1984).
    """

    _name = "waveform"
    n_features = 21
    priors = np.full(3, 1 / 3)
    _log_priors = np.log(priors)

    def draw(self, n_samples: int, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
        y = rng.integers(3, size=n_samples)
        clean = _STARTS[y] + rng.random((n_samples, 1)) * _SEGMENTS[y]
        return clean + rng.standard_normal(clean.shape), y

    def _log_joint(self, x: FloatArray) -> FloatArray:
        """A class is a segment blurred by noise: exp(−r²/2)·(Φ(t) − Φ(t − L))/L.

        L is the segment's length, t the position of x along it, and r its distance from the line.
        """
        along = _DIRECTIONS @ x.T - (_DIRECTIONS * _STARTS).sum(axis=1, keepdims=True)
        squared = (
            np.einsum("nd,nd->n", x, x) - 2 * _STARTS @ x.T + (_STARTS**2).sum(axis=1)[:, None]
        )
        # By symmetry, measure from the nearer end, where both Φ are small and do not cancel.
        inward = np.minimum(along, _LENGTHS - along)
        near, far = log_ndtr(inward), log_ndtr(inward - _LENGTHS)
        log_mass = near + np.log(-np.expm1(np.minimum(far - near, -1e-16)))
        joint: FloatArray = (
            log_mass - (squared - along**2) / 2 - np.log(3 * _LENGTHS) - 20 * _LOG_ROOT_2PI
        )
        return joint

    def _recipe(self) -> dict[str, Any]:
        return {"kind": "waveform"}

    def _identity(self) -> object:
        return self._recipe()

    def _exact_bayes_error(self) -> Estimate:
        """The segments form a triangle, and the 19 directions out of its plane are pure noise."""
        origin, plane = _STARTS[0], np.linalg.qr(_SEGMENTS[:2].T).Q
        corners = (_WAVES.reshape(-1, 21) - origin) @ plane
        rules = [
            overlap.gauss_rule([axis.min() - overlap.REACH, axis.max() + overlap.REACH], 0.25)
            for axis in corners.T
        ]

        def log_joint_in_plane(points: FloatArray) -> FloatArray:
            return self.log_joint(origin + points @ plane.T) + 19 * _LOG_ROOT_2PI

        return Estimate(overlap.integrate_error_on_mesh(log_joint_in_plane, rules))
