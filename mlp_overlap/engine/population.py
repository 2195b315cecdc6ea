"""The engine: many networks of one shape, trained as one Keras model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.measures.losses import row_losses
from mlp_overlap.models.backend import keras, tf
from mlp_overlap.models.network import Architecture
from mlp_overlap.plans.fields import Optimizer

ops = keras.ops


@dataclass(frozen=True)
class PopulationShape:
    """All that a compiled training loop depends on. Tasks that agree on it share one."""

    architecture: Architecture
    members: int
    n_samples: int
    batch_size: int
    padded: bool
    optimizer: Optimizer
    momentum: float
    weight_decay: float


class Population(keras.Model):  # type: ignore[misc]
    """Its one weight is (members, n_weights), so that an optimizer step is a few operations.

    The loss is the sum of the members' losses, and the optimizers work element by element, so no
    member feels its neighbours. One step of `fit` runs all the epochs up to the next checkpoint
    as one compiled loop. Keras thus counts checkpoints, and the logs give the true `epoch`.
    """

    def __init__(self, blueprint: PopulationShape) -> None:
        super().__init__()
        self.blueprint = blueprint
        shape = blueprint.members, blueprint.architecture.n_weights
        self.flat = self.add_weight(shape=shape, initializer="zeros", name="flat")
        self.built = True
        decay = blueprint.weight_decay or None
        if blueprint.optimizer == "adam":
            optimizer = keras.optimizers.Adam(weight_decay=decay)
        else:
            momentum = blueprint.momentum if blueprint.optimizer == "momentum" else 0.0
            optimizer = keras.optimizers.SGD(momentum=momentum, weight_decay=decay)
        optimizer.build([self.flat])
        self.compile(optimizer=optimizer, jit_compile=True, auto_scale_loss=False)

    def restart(self, weights: FloatArray, learning_rate: float) -> None:
        """Begin again from these weights, with an optimizer that remembers nothing."""
        self.flat.assign(weights)
        for variable in self.optimizer.variables:
            variable.assign(np.zeros(variable.shape, variable.dtype))
        self.optimizer.learning_rate = learning_rate

    def fit_checkpoints(
        self,
        x: FloatArray,
        targets: FloatArray,
        checkpoints: Sequence[int],
        seed: int,
        callbacks: Sequence[Any] = (),
    ) -> None:
        """Train on (members, columns, n_samples) arrays, calling back at each checkpoint."""
        if self._shuffles:  # Rows are gathered fastest where each lies in one piece.
            x, targets = x.swapaxes(1, 2), targets.swapaxes(1, 2)
        sample = tf.data.Dataset.from_tensors((x, targets, np.int32(seed))).repeat()
        spans = tf.data.Dataset.from_tensor_slices(np.array([*pairwise([0, *checkpoints])], "i4"))
        self.fit(
            tf.data.Dataset.zip(sample, spans.repeat()).with_options(_NO_TUNING),
            epochs=len(checkpoints),
            steps_per_epoch=1,
            callbacks=list(callbacks),
            shuffle=False,
            verbose=0,
        )

    @property
    def metrics(self) -> list[Any]:
        """Callbacks do the measuring, so Keras has nothing to reset and read at each checkpoint."""
        return []

    def call(self, x: Any) -> Any:
        architecture = self.blueprint.architecture
        return architecture.forward(architecture.matrices(self.flat.value, ops), x, ops)

    def train_step(self, data: Any) -> dict[str, Any]:
        (x, targets, seed), span = data

        def run_epoch(epoch: Any) -> None:
            if self._shuffles:
                self._descend_in_batches(x, targets, epoch_order(seed, epoch, x.shape[1]))
            else:
                self._descend(x, targets)

        _repeat(span[0], span[1], run_epoch)
        return {"epoch": span[1]}

    @property
    def _shuffles(self) -> bool:
        return self.blueprint.batch_size < self.blueprint.n_samples

    def _descend_in_batches(self, x: Any, targets: Any, order: Any) -> None:
        def descend_on(rows: Any) -> None:
            self._descend(
                *(tf.linalg.matrix_transpose(tf.gather(a, rows, axis=1)) for a in (x, targets))
            )

        size = self.blueprint.batch_size
        count, left_over = divmod(self.blueprint.n_samples, size)
        batches = tf.reshape(order[: count * size], (count, size))
        _repeat(0, count, lambda index: descend_on(batches[index]))
        if left_over:
            descend_on(order[count * size :])

    def _descend(self, x: Any, targets: Any) -> None:
        with tf.GradientTape() as tape:
            losses = row_losses(self.call(x), targets, self.blueprint.architecture.loss, ops)
            if self.blueprint.padded:
                real = tf.reduce_sum(targets, axis=1)  # Padding belongs to no class.
                shares = real / tf.maximum(tf.reduce_sum(real, axis=1, keepdims=True), 1)
            else:
                shares = 1 / x.shape[-1]
            total = tf.reduce_sum(losses * shares)
        self.optimizer.apply([tape.gradient(total, self.flat.value)], [self.flat])


def epoch_order(seed: Any, epoch: Any, n_samples: int) -> Any:
    """Return the order in which every member meets its own rows during one epoch."""
    keys = tf.random.stateless_uniform([n_samples], tf.stack([seed, epoch]), alg="philox")
    return tf.math.top_k(keys, n_samples).indices


def _repeat(start: Any, stop: Any, action: Any) -> None:
    def advance(index: Any) -> tuple[Any]:
        action(index)
        return (index + 1,)

    tf.while_loop(lambda index: index < stop, advance, (start,))


# Tuning an input pipeline of one repeated element takes longer than a small population's training.
_NO_TUNING = tf.data.Options()
_NO_TUNING.autotune.enabled = False
_NO_TUNING.experimental_optimization.apply_default_optimizations = False
