"""Keras optimizers whose numbers can be changed after their step has been compiled."""

from typing import Any

import numpy as np

from mlp_overlap.models.architecture import Architecture
from mlp_overlap.models.backend import keras, tf
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.plans.fields import Optimizer

_USUAL_RATE = Candidate.learning_rate


class Momentum(keras.optimizers.Optimizer):  # type: ignore[misc]
    """`keras.optimizers.SGD` with momentum, which that class would compile as a constant."""

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self.momentum = self.add_variable((), dtype="float32", name="momentum")
        (self._velocity,) = [self.add_variable_from_reference(v, "velocity") for v in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        push = gradient * tf.cast(learning_rate, gradient.dtype)
        self.assign(self._velocity, self._velocity * self.momentum - push)
        self.assign_add(variable, self._velocity)


_RULES = {"adam": keras.optimizers.Adam, "momentum": Momentum, "sgd": keras.optimizers.SGD}


class Descent:
    """The optimizer of a population's one flat weight.

    The rule is the architecture's own unless `name` gives another. With `own_rate`, so is the
    learning rate or its schedule.
    """

    def __init__(
        self, architecture: Architecture, name: Optimizer | None, own_rate: bool, flat: Any
    ) -> None:
        own = architecture.optimizer
        config = own.get_config() if own else {"learning_rate": _USUAL_RATE}
        rate = {"learning_rate": config["learning_rate"] if own_rate else _USUAL_RATE}
        if own and not name:
            # The architecture clips each member's gradients itself.
            unclipped = dict.fromkeys(("clipnorm", "global_clipnorm", "clipvalue"))
            self._optimizer = type(own).from_config(config | rate | unclipped)
        else:
            self._optimizer = _RULES[name or "adam"].from_config(rate)
        self._flat, self._decays = flat, architecture.decays
        self._own_decay = config.get("weight_decay") or 0.0
        self._optimizer.weight_decay = tf.Variable(self._decays)
        self._optimizer.build([flat])
        self._fresh = [variable.numpy() for variable in self._optimizer.variables]

    def restart(self, candidate: Candidate) -> None:
        """Forget every step, and take the candidate's numbers."""
        optimizer = self._optimizer
        for variable, value in zip(optimizer.variables, self._fresh, strict=True):
            variable.assign(value)
        if candidate.learning_rate is not None:
            optimizer.learning_rate = candidate.learning_rate
        if isinstance(optimizer, Momentum):
            optimizer.momentum.assign(candidate.momentum)
        decay = self._own_decay if candidate.weight_decay is None else candidate.weight_decay
        optimizer.weight_decay.assign(np.float32(decay) * self._decays)

    def step(self, gradient: Any) -> None:
        self._optimizer.apply([gradient], [self._flat])
