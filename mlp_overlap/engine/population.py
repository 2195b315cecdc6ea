"""The engine: many networks of one shape, trained in one compiled loop."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any, Self

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.samples import Sizes
from mlp_overlap.engine.descent import Descent
from mlp_overlap.engine.inputs import Inputs
from mlp_overlap.engine.patience import Patience
from mlp_overlap.engine.task import Task
from mlp_overlap.models.architecture import Architecture, State
from mlp_overlap.models.backend import keras, tf
from mlp_overlap.plans.fields import Optimizer

_TILE_VALUES = 2**22  # Activations measured at once. With fewer, the calls themselves cost more.


@dataclass(frozen=True)
class PopulationShape:
    """All that a compiled training loop depends on. Tasks that agree on it share one."""

    architecture: Architecture
    members: int
    sizes: Sizes
    batch_size: int
    padded: bool
    optimizer: Optimizer | None
    own_rate: bool
    patiences: tuple[int, ...]

    @classmethod
    def of(cls, task: Task) -> Self:
        source, candidate = task.setting.source, task.candidate
        return cls(
            task.architecture,
            len(task.replicates),
            source.sizes,
            task.batch_size,
            source.ragged,
            candidate.optimizer,
            candidate.learning_rate is None,
            task.patiences,
        )

    @property
    def shuffles(self) -> bool:
        return self.batch_size < self.sizes.train

    @property
    def fills_last_batch(self) -> bool:
        """Whether a short last batch is padded, which saves compiling a second step for it."""
        count, left_over = divmod(self.sizes.train, self.batch_size)
        return count > 1 and left_over > 0 and not self.architecture.mixes_rows


class Population:
    """Its one trainable weight is (members, n_weights), so an optimizer step is a few operations.

    The optimizers work element by element, so no member feels its neighbours. All the epochs up to
    the next checkpoint run as one compiled loop. The callbacks' epochs thus count checkpoints, and
    their logs give the true `epoch`. `keras.Model.fit` plays no part, so whatever the caller has
    attached to that, such as MLflow's autologging, never sees this training.
    """

    def __init__(self, shape: PopulationShape, like: State) -> None:
        self._shape, self._architecture = shape, shape.architecture
        self._flat = keras.Variable(like.trainable, dtype="float32", name="flat")
        self._state = State(self._flat.value, tf.Variable(like.fixed), tf.Variable(like.seeds))
        self._descent = Descent(shape.architecture, shape.optimizer, shape.own_rate, self._flat)
        self.patience = Patience(shape.patiences, shape.members, shape.architecture.n_weights)
        values = shape.architecture.n_activations + 4 * shape.architecture.n_classes
        rows = _even_part(sum(shape.sizes), _TILE_VALUES // values)
        self._tile = _even_part(shape.members, _TILE_VALUES // (values * rows)), rows
        self._compiled: dict[str, Any] = {}

    def fit(self, task: Task, start: State, inputs: Inputs, callbacks: Sequence[Any]) -> None:
        """Train from `start`, calling back at each checkpoint."""
        for variable, value in zip(self._state, start, strict=True):
            variable.assign(value)
        self._descent.restart(task.candidate)
        self.patience.restart()
        samples = self._samples(inputs)
        listeners = keras.callbacks.CallbackList(list(callbacks))
        for callback in callbacks:
            callback.set_model(self)
        listeners.on_train_begin()
        for checkpoint, span in enumerate(pairwise([0, *task.checkpoints])):
            self._call(self._run_epochs, np.array([*span, task.seed], np.int32), *samples)
            listeners.on_epoch_end(checkpoint, {"epoch": span[1]})
        listeners.on_train_end()

    def current_weights(self) -> FloatArray:
        return np.hstack([self._state.trainable.numpy(), self._state.fixed.numpy()])

    def assess(self, weights: FloatArray, inputs: Inputs) -> tuple[FloatArray, FloatArray]:
        """Return the outputs and the losses of these weights, on all the samples."""
        outputs = np.empty(inputs.targets.shape, np.float32)
        losses = np.empty_like(outputs[:, 0])
        for members, rows in product(*map(_slices, losses.shape, self._tile)):
            tile = weights[members], inputs.x[members, :, rows], inputs.targets[members, :, rows]
            assessed = self._call(self._assess, *tile)
            outputs[members, :, rows], losses[members, rows] = (part.numpy() for part in assessed)
        return outputs, losses

    def _samples(self, inputs: Inputs) -> list[Any]:
        """Return the inputs and targets to train on, and then those that patience follows."""
        shape, arrays = self._shape, (inputs.x, inputs.targets)
        train = [a[..., : shape.sizes.train] for a in arrays]
        val = [a[..., shape.sizes.train : shape.sizes.train + shape.sizes.val] for a in arrays]
        if shape.shuffles:  # Rows are gathered fastest where each lies in one piece.
            train = [a.swapaxes(1, 2) for a in train]
        used = train + val if shape.patiences else train
        return [tf.constant(np.ascontiguousarray(a, np.float32)) for a in used]

    def _call(self, method: Callable[..., Any], *arrays: Any) -> Any:
        tensors = [*map(tf.convert_to_tensor, arrays)]

        def first_call(with_xla: bool) -> Any:
            function = tf.function(method, jit_compile=with_xla, autograph=False)
            self._compiled[method.__name__] = function.get_concrete_function(*tensors)
            return self._compiled[method.__name__](*tensors)

        if method.__name__ in self._compiled:
            return self._compiled[method.__name__](*tensors)
        try:
            return first_call(with_xla=True)
        except (tf.errors.InvalidArgumentError, tf.errors.UnimplementedError):
            return first_call(with_xla=False)  # A user's model may hold what XLA cannot compile.

    def _assess(self, weights: Any, x: Any, targets: Any) -> tuple[Any, Any]:
        return self._architecture.evaluate(weights, x, tf.cast(targets, "float32"))[:2]

    def _run_epochs(self, numbers: Any, *samples: Any) -> None:
        (first, last, seed), train, val = tf.unstack(numbers), samples[:2], samples[2:]

        def run_epoch(epoch: Any) -> None:
            if self._shape.shuffles:
                self._descend_in_batches(train, epoch_order(seed, epoch, self._shape.sizes.train))
            else:
                self._descend(*train)
            if self._shape.patiences:
                weights = tf.concat([self._state.trainable, self._state.fixed], axis=1)
                self.patience.follow(epoch + 1, weights, lambda: self._mean_loss(weights, *val))

        _repeat(first, last, run_epoch)

    def _descend_in_batches(self, train: Sequence[Any], order: Any) -> None:
        def descend_on(rows: Any, real: Any = None) -> None:
            x, targets = (tf.linalg.matrix_transpose(tf.gather(a, rows, axis=1)) for a in train)
            self._descend(x, targets if real is None else targets * real)

        size, n_samples = self._shape.batch_size, self._shape.sizes.train
        count, left_over = divmod(n_samples, size)
        if self._shape.fills_last_batch:
            batches = tf.reshape(tf.pad(order, [(0, size - left_over)]), (-1, size))
            real = tf.reshape(
                tf.sequence_mask(n_samples, (count + 1) * size, "float32"), (-1, size)
            )
            _repeat(0, count + 1, lambda index: descend_on(batches[index], real[index]))
            return
        batches = tf.reshape(order[: count * size], (count, size))
        _repeat(0, count, lambda index: descend_on(batches[index]))
        if left_over:
            descend_on(order[count * size :])

    def _descend(self, x: Any, targets: Any) -> None:
        before = State(*map(tf.convert_to_tensor, self._state))
        gradient, after = self._architecture.gradients(before, x, targets, self._shares(targets))
        self._descent.step(gradient)
        after = after._replace(trainable=self._architecture.constrained(self._state.trainable))
        for variable, old, new in zip(self._state, before, after, strict=True):
            if new is not old and new is not variable:
                variable.assign(new)

    def _mean_loss(self, weights: Any, x: Any, targets: Any) -> Any:
        """The loss as Keras reports it, with what regularisers add."""
        _, losses, penalty = self._architecture.evaluate(weights, x, targets)
        return tf.reduce_sum(losses * self._shares(targets), axis=1) + penalty

    def _shares(self, targets: Any) -> Any:
        """Return what each sample counts for in its member's mean."""
        if not (self._shape.padded or self._shape.fills_last_batch):
            return 1 / targets.shape[-1]
        real = tf.reduce_sum(targets, axis=1)  # Padding belongs to no class.
        return real / tf.maximum(tf.reduce_sum(real, axis=1, keepdims=True), 1)


def epoch_order(seed: Any, epoch: Any, n_samples: int) -> Any:
    """Return the order in which every member meets its own rows during one epoch."""
    keys = tf.random.stateless_uniform([n_samples], tf.stack([seed, epoch]), alg="philox")
    return tf.math.top_k(keys, n_samples).indices


def _even_part(total: int, most: int) -> int:
    """Return the size of the fewest equal parts, none above `most`, that cover `total`."""
    return math.ceil(total / math.ceil(total / max(most, 1)))


def _slices(total: int, size: int) -> list[slice]:
    """Cover `total` with slices of one size. The last may overlap the one before it."""
    stops = (min(stop, total) for stop in range(size, total + size, size))
    return [slice(stop - size, stop) for stop in stops]


def _repeat(start: Any, stop: Any, action: Any) -> None:
    def advance(index: Any) -> tuple[Any]:
        action(index)
        return (index + 1,)

    tf.while_loop(lambda index: index < stop, advance, (start,))
