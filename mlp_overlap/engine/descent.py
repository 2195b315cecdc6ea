"""Keras optimizers whose numbers can be changed after their step has been compiled."""

from typing import Any

import numpy as np

from mlp_overlap.models.architecture import Architecture
from mlp_overlap.models.backend import keras, tf
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.models.optimizers import rate_of, set_rate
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
        own = architecture.new_optimizer()
        rate = rate_of(own) if own and own_rate else _USUAL_RATE
        self._optimizer = own if own and not name else _RULES[name or "adam"](learning_rate=rate)
        self._rate = tf.Variable(0.0)
        if not own_rate:
            set_rate(self._optimizer, self._rate)
        self._flat, self._decays = flat, architecture.decays
        self._own_decay = getattr(own, "weight_decay", None) or 0.0
        self._optimizer.weight_decay = tf.Variable(self._decays)
        self._optimizer.build([flat])
        self._fresh = [variable.numpy() for variable in self._optimizer.variables]

    def restart(self, candidate: Candidate) -> None:
        """Forget every step, and take the candidate's numbers."""
        optimizer = self._optimizer
        for variable, value in zip(optimizer.variables, self._fresh, strict=True):
            variable.assign(value)
        self._rate.assign(candidate.learning_rate or 0.0)
        if isinstance(optimizer, Momentum):
            optimizer.momentum.assign(candidate.momentum)
        decay = self._own_decay if candidate.weight_decay is None else candidate.weight_decay
        optimizer.weight_decay.assign(np.float32(decay) * self._decays)

    def step(self, gradient: Any) -> None:
        self._optimizer.apply([gradient], [self._flat])
