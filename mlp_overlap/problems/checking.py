"""Check on a sample that a user's `draw`, `priors` and `log_density` describe one distribution."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral

import numpy as np

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.problems.built_in import is_built_in
from mlp_overlap.problems.problem import MAX_CLASSES, MAX_FEATURES, Problem

_FEW, _MANY = 101, 20_000  # A prime catches a `draw` that rounds the size of each class.
_FALSE_ALARM = 1e-6  # At most this chance, for each of three tests, of refusing a right problem.
_MOST_INPUTS = 50
_LEAST_PROBABILITY = 1e-15


def check_problem(problem: Problem) -> None:
    """Raise an `InputError` that names the slip, if there is one. Built-in problems have none.

    A slip that leaves every posterior as it should be passes, since it changes no measure.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"problem must be an instance of mlp_overlap.Problem, not {problem!r}.")
    for part in reversed(problem.parts):
        if is_built_in(part):
            continue
        try:
            _check(part)
        except InputError as error:
            raise InputError(f"problem: in {type(part).__name__}, {error}") from error.__cause__


def _check(problem: Problem) -> None:
    with _running("reading priors and n_features"):
        priors, n_features = np.array(problem.priors, float), problem.n_features
    if priors.ndim != 1 or not 2 <= len(priors) <= MAX_CLASSES or not (priors > 0).all():
        raise InputError(
            f"priors must hold a share above 0 for each of 2 to {MAX_CLASSES} classes."
        )
    if abs(priors.sum() - 1) > 1e-6:
        raise InputError(f"priors must sum to 1, not {priors.sum():.7g}.")
    if not isinstance(n_features, Integral) or not 1 <= n_features <= MAX_FEATURES:
        raise InputError(f"n_features must be a whole number from 1 to {MAX_FEATURES:,}.")

    few, again = _draw(problem, _FEW), _draw(problem, _FEW)
    if not all(map(np.array_equal, few, again)):
        raise InputError("draw gives other rows for the same seed. Take all randomness from rng.")
    if np.array_equal(few[0], _draw(problem, _FEW, seed=1)[0]):
        raise InputError("draw gives the same rows for every seed. Take all randomness from rng.")
    _check_density(problem, *few)
    x, y = _draw(problem, _MANY)
    _check_shares(y, priors)
    with _running("log_density"):
        posterior = problem.posterior(x)
    _check_posterior(x, y, posterior)


@contextmanager
def _running(what: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except Exception as error:
        raise InputError(f"{what} failed with {type(error).__name__}: {error}") from error


def _draw(problem: Problem, n: int, seed: int = 0) -> tuple[FloatArray, IntArray]:
    with _running("draw, which must return the arrays x and y,"):
        x, y = (np.array(part, float) for part in problem.draw(n, np.random.default_rng(seed)))
    if (x.shape, y.shape) != ((n, problem.n_features), (n,)):
        raise InputError(
            f"draw({n}, rng) must return x and y with the shapes {(n, problem.n_features)} and "
            f"{(n,)}, not {x.shape} and {y.shape}."
        )
    if not np.isfinite(x).all():
        raise InputError("draw returned an x that holds NaN or infinity.")
    if len(strange := np.setdiff1d(y, range(problem.n_classes))):
        raise InputError(
            f"draw returned the class {strange[0]:g}, but the priors are for the classes 0 to "
            f"{problem.n_classes - 1}."
        )
    return x, y.astype(int)


def _check_density(problem: Problem, x: FloatArray, y: IntArray) -> None:
    with _running("log_density"):
        logs, half = (np.array(problem.log_density(rows.copy()), float) for rows in (x, x[::2]))
    if logs.shape != (len(x), problem.n_classes):
        raise InputError(
            "log_density must return the shape (n_samples, n_classes), here "
            f"{(len(x), problem.n_classes)}, not {logs.shape}."
        )
    if not (logs < np.inf).all():
        raise InputError("log_density returned NaN or infinity. For a density of 0, return -inf.")
    if half.shape != logs[::2].shape or not np.allclose(half, logs[::2], rtol=1e-4, atol=1e-4):
        raise InputError("log_density of a row must depend on that row alone, but it does not.")
    if (logs[range(len(y)), y] == -np.inf).any():
        raise InputError("draw gives points that log_density calls impossible for their class.")


def _check_shares(y: IntArray, priors: FloatArray) -> None:
    counts, expected = np.bincount(y, minlength=len(priors)), len(y) * priors
    excess = _surprise(counts - expected, expected * (1 - priors))
    if excess.max() > 1:
        label = excess.argmax()
        raise InputError(
            f"draw and priors disagree: class {label} has {counts[label] / len(y):.1%} of "
            f"{len(y):,} drawn rows, but a prior of {priors[label]:.1%}."
        )


def _check_posterior(x: FloatArray, y: IntArray, posterior: FloatArray) -> None:
    """If the posterior is right, then label − posterior has mean 0 wherever one looks.

    We look along the posterior itself and along each input, with weights between −1 and 1.
    """
    inputs = x[:, :_MOST_INPUTS]
    ranks = (inputs[:, :, None] > np.quantile(inputs, [0.25, 0.5, 0.75], axis=0).T).sum(axis=2)
    by_input = np.hstack([ranks / 1.5 - 1, np.abs(ranks - 1.5) * 2 - 2])
    gaps, variances = [], []
    for label, p in enumerate(posterior.T):
        bands = np.digitize(p, [0.001, 0.02, 0.2, 0.5, 0.8, 0.98, 0.999])[:, None] == np.arange(8)
        weights = np.column_stack([np.ones(len(p)), 2 * p - 1, np.sign(p - 0.5), bands, by_input])
        gaps.append(((y == label) - p) @ weights)
        variances.append((p * (1 - p)) @ weights**2)
    impossible = posterior[range(len(y)), y].min() < _LEAST_PROBABILITY
    if impossible or _surprise(np.array(gaps), np.array(variances)).max() > 1:
        expected, found = np.mean(1 - posterior.max(axis=1)), np.mean(posterior.argmax(axis=1) != y)
        raise InputError(
            f"draw and log_density disagree: the classes of {len(y):,} drawn rows do not follow "
            f"the posterior. (The likeliest class should be wrong for {expected:.1%} of them, and "
            f"is for {found:.1%}.) Check that both use the same parameters and order of classes, "
            "and that log_density has each class's normalising constant but not its prior."
        )


def _surprise(gaps: FloatArray, variances: FloatArray) -> FloatArray:
    """Divide each gap, a sum of independent terms in [−1, 1], by the most that chance explains.

    That is Bernstein's bound, which unlike a normal approximation holds for rare classes too.
    """
    t = math.log(2 * gaps.size / _FALSE_ALARM)
    ratios: FloatArray = np.abs(gaps) / (t / 3 + np.sqrt(t**2 / 9 + 2 * t * variances))
    return ratios
