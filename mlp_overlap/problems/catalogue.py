"""Problems by name, and from the dictionaries that describe them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mlp_overlap._core.errors import InputError
from mlp_overlap.problems.grid import GridProblem
from mlp_overlap.problems.mixture import MixtureProblem
from mlp_overlap.problems.noisy import NoisyProblem
from mlp_overlap.problems.problem import Problem
from mlp_overlap.problems.recorded import RecordedProblem
from mlp_overlap.problems.waveform import WaveformProblem


def twonorm() -> Problem:
    """Breiman's two unit Gaussians in 20 dimensions, four standard deviations apart."""
    mean = np.full(20, 2 / math.sqrt(20))
    return MixtureProblem([mean, -mean], [0, 1], 1.0, name="twonorm")


def ringnorm() -> Problem:
    """Breiman's wide Gaussian around a narrow one, with the means of R's mlbench."""
    means = [np.zeros(20), np.full(20, 1 / math.sqrt(20))]
    return MixtureProblem(means, [0, 1], [2.0, 1.0], name="ringnorm")


def ripley() -> Problem:
    """Ripley's synthetic data (1996): two Gaussians for each of two classes."""
    means = [(-0.7, 0.3), (0.3, 0.3), (-0.3, 0.7), (0.4, 0.7)]
    return MixtureProblem(means, [0, 0, 1, 1], math.sqrt(0.03), name="ripley")


NAMED: dict[str, Callable[[], Problem]] = {
    "waveform": WaveformProblem,
    "twonorm": twonorm,
    "ringnorm": ringnorm,
    "ripley": ripley,
}


def problem_from_dict(description: Mapping[str, Any]) -> Problem:
    """Rebuild a problem from its `to_dict()`. `{"kind": NAME}` gives a named problem."""
    kinds: dict[str, Callable[..., Problem]] = {
        "grid": GridProblem,
        "mixture": MixtureProblem,
        "noisy": lambda problem, **noise: NoisyProblem(problem_from_dict(problem), **noise),
        "recorded": RecordedProblem,
        **NAMED,
    }
    if not isinstance(description, Mapping) or description.get("kind") not in kinds:
        raise InputError(
            f"problem must be the result of a problem's to_dict(), with a kind among "
            f"{', '.join(kinds)}."
        )
    arguments = dict(description)
    try:
        return kinds[arguments.pop("kind")](**arguments)
    except TypeError as error:
        raise InputError(f"problem does not describe a {description['kind']}: {error}") from None
