"""What a tracked dataset knows of a user's problem: its facts, without its code."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.problems.problem import Estimate, Problem


class RecordedProblem(Problem):
    """Describes stored rows. It can neither draw others nor give the posterior of a new point."""

    has_density = False

    def __init__(
        self,
        name: str,
        n_features: int,
        priors: Sequence[float],
        bayes_error: float,
        bayes_error_se: float,
        information: float,
    ) -> None:
        self.name, self.n_features, self.priors = name, n_features, np.array(priors)
        self._bayes, self.information = Estimate(bayes_error, bayes_error_se), information

    def draw(self, n_samples: int, rng: np.random.Generator) -> NoReturn:
        self._refuse()

    def log_density(self, x: FloatArray) -> NoReturn:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise InputError(
            f"problem: this needs the code of {self.name}, which neither to_dict() nor a dataset "
            "holds. Give the problem itself."
        )
