"""The Bayes error by quadrature, and the sigma that gives a wanted one."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.problems.problem import COSTLY, Problem

REACH = 6.5  # In standard deviations. A normal tail beyond this holds less than 1e-10.
LEAST_BAYES_ERROR = 1e-6

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


def gauss_rule(edges: Sequence[float], panel: float) -> tuple[FloatArray, FloatArray]:
    """Return Gauss–Legendre nodes and weights on panels that are at most `panel` wide.

    No panel straddles one of `edges`, so a kink in the integrand there costs no accuracy.
    """
    pieces = [
        np.linspace(low, high, math.ceil((high - low) / panel), endpoint=False)
        for low, high in pairwise(edges)
    ]
    cuts = np.concatenate([*pieces, edges[-1:]])
    half = np.diff(cuts)[:, None] / 2
    return (cuts[:-1, None] + half * (1 + _NODES)).ravel(), (half * _WEIGHTS).ravel()


def integrate_error(joint: FloatArray, weights: Sequence[FloatArray]) -> float:
    """Integrate p(x) − max_c p(x, c). `joint` is (n_classes, *nodes along each axis)."""
    missed = joint.sum(axis=0) - joint.max(axis=0)
    for along_axis in reversed(weights):
        missed = missed @ along_axis
    return float(missed)


def integrate_error_on_mesh(
    log_joint: Callable[[FloatArray], FloatArray], rules: Sequence[tuple[FloatArray, FloatArray]]
) -> float:
    """Integrate the error of any density, given one quadrature rule for each axis."""
    nodes, weights = zip(*rules, strict=True)
    mesh = np.stack(np.meshgrid(*nodes, indexing="ij"), axis=-1)
    chunks = np.array_split(mesh.reshape(-1, len(rules)), len(nodes[0]) // 16 + 1)
    joint = np.exp(np.hstack([log_joint(chunk) for chunk in chunks]))
    return integrate_error(joint.reshape(-1, *mesh.shape[:-1]), weights)


def solve_sigma(error_at: Callable[[float], float], wanted: float, limit: float) -> float:
    """Find the sigma, in units where 1 is a typical distance, whose Bayes error is `wanted`.

    The error only grows with sigma, toward `limit`: the error of naming the commonest class.
    """
    from scipy.optimize import brentq  # Slow to import, and needless when sigma is given.

    unreachable = InputError(
        f"bayes_error {wanted:g} cannot be reached: it must be at least {LEAST_BAYES_ERROR:g} "
        f"and below this problem's limit of {limit:.4g}."
    )
    if not LEAST_BAYES_ERROR <= wanted < limit:
        raise unreachable

    @cache
    def surplus(log2_sigma: float) -> float:
        return error_at(2.0**log2_sigma) - wanted

    start = -2.0
    direction = 1.0 if surplus(start) < 0 else -1.0
    while surplus(start + direction) * direction < 0:
        start += direction
        if abs(start) > 20:
            raise unreachable
    root = brentq(surplus, start, start + direction, xtol=1e-8)
    # Rounding keeps the last bits, which differ between processors, out of the samples.
    return float(f"{2.0**root:.7g}")


def require_solvable(problem: Problem, size: str) -> None:
    if problem.cost_per_row > COSTLY:
        raise InputError(
            f"bayes_error cannot be solved for with {size}, since that would take minutes. "
            "Give sigma instead, or make the problem smaller."
        )


def require_one_overlap(sigma: object, bayes_error: float | None) -> None:
    if (sigma is None) == (bayes_error is None):
        raise InputError("Give the overlap as either sigma or bayes_error.")
