"""What our own problems share, and how one is told from a user's."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.problems.problem import MAX_CLASSES, Estimate, Problem


def is_built_in(problem: Problem) -> bool:
    """Whether a problem holds none of the user's code, so that its `to_dict()` rebuilds it."""
    return all(map(_is_of_our_class, problem.parts))


class BuiltInProblem(Problem):
    """A problem with shortcuts: a joint density, an exact Bayes error and a recipe.

    A user's subclass may change the distribution, so it takes none of the shortcuts.
    """

    _name: str
    _log_priors: FloatArray  # Those inside `_log_joint`, whatever a subclass makes of `priors`.

    @abstractmethod
    def _log_joint(self, x: FloatArray) -> FloatArray: ...

    @abstractmethod
    def _exact_bayes_error(self) -> Estimate | None: ...

    @abstractmethod
    def _recipe(self) -> dict[str, Any]: ...

    @cached_property
    def name(self) -> str:
        return self._name if _is_of_our_class(self) else type(self).__name__

    def log_density(self, x: FloatArray) -> FloatArray:
        return self._log_joint(x).T - self._log_priors

    def log_joint(self, x: FloatArray) -> FloatArray:
        return self._log_joint(x) if _is_of_our_class(self) else super().log_joint(x)

    def to_dict(self) -> dict[str, Any]:
        return self._recipe() if is_built_in(self) else super().to_dict()

    def _set_priors(self, priors: FloatArray) -> None:
        self._log_priors = np.log(priors)
        if not hasattr(type(self), "priors"):
            self.priors = priors

    def _find_bayes_error(self) -> Estimate:
        exact = self._exact_bayes_error() if _is_of_our_class(self) else None
        return exact or super()._find_bayes_error()


def _is_of_our_class(problem: Problem) -> bool:
    return type(problem).__module__.startswith(f"{__package__}.")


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
