"""A perceptron of any depth, as one flat vector of weights."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.measures.losses import outputs_of, row_losses, sigmoid
from mlp_overlap.models import backend
from mlp_overlap.models.architecture import Evaluation, State
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.plans.fields import Activation, Loss

_CHUNK_VALUES = 2**17  # Activations that NumPy computes at once: they stay in the cache.
_IN_NUMPY: dict[str, Callable[[FloatArray], FloatArray]] = {
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
}


@dataclass(frozen=True)
class Perceptron:
    """An `Architecture` of dense layers. `widths` are the hidden ones, and a linear model has none.

    The weights are the first layer's matrix, whose last column holds its biases, and then each
    later layer's matrix and biases. `xp` is NumPy or `keras.ops`.
    """

    n_features: int
    widths: tuple[int, ...]
    n_classes: int
    activation: Activation
    loss: Loss

    mixes_rows = False

    @property
    def hidden_units(self) -> int:
        """The width of the last hidden layer."""
        return self.widths[-1] if self.widths else 0

    @property
    def n_weights(self) -> int:
        return sum(map(math.prod, self._shapes))

    @property
    def n_activations(self) -> int:
        return sum(self.widths)

    @property
    def decays(self) -> FloatArray:
        return np.ones(self.n_weights, np.float32)

    def new_optimizer(self) -> None:
        return None

    def start(self, candidate: Candidate, seed: int, replicate: int) -> State:
        weights = self.initial_weights(candidate.init_scale, seed, replicate)
        return State(weights, np.zeros(0, np.float32), np.zeros(0, np.int64))

    def initial_weights(
        self, init_scale: Literal["glorot"] | float, seed: int, replicate: int
    ) -> FloatArray:
        """Draw Glorot-uniform kernels with zero biases, or everything uniform on ±`init_scale`."""
        rng = np.random.default_rng((seed, replicate, *self._sizes))
        layers = []
        for inputs, units in pairwise(self._sizes):
            draws = rng.uniform(-1, 1, (inputs + 1, units))
            if init_scale == "glorot":
                layers += [draws[:-1] * np.sqrt(6 / (inputs + units)), np.zeros(units)]
            else:
                layers += [draws[:-1] * init_scale, draws[-1] * init_scale]
        return self.flatten(layers)

    def gradients(self, state: State, x: Any, targets: Any, shares: Any) -> tuple[Any, State]:
        tf = backend.tf
        with tf.GradientTape() as tape:
            tape.watch(state.trainable)
            total = tf.reduce_sum(self._losses(state.trainable, x, targets)[1] * shares)
        return tape.gradient(total, state.trainable), state

    def constrained(self, trainable: Any) -> Any:
        return trainable

    def evaluate(self, weights: Any, x: Any, targets: Any) -> Evaluation:
        logits, losses = self._losses(weights, x, targets)
        if logits.shape[1] == 1:
            outputs = backend.tf.sigmoid(logits * [[-1.0], [1.0]])
        else:
            outputs = outputs_of(logits, self.loss, backend.keras.ops)
        return Evaluation(outputs, losses, penalty=0.0)

    def logits(self, weights: FloatArray, x: FloatArray) -> FloatArray:
        pieces = math.ceil(x.shape[-1] / max(_CHUNK_VALUES // (self.n_activations + 1), 256))
        chunks = np.array_split(x, max(pieces, 1), axis=-1)
        return np.hstack([self._forward(weights[None], chunk, np)[0] for chunk in chunks])

    def outputs(self, logits: FloatArray) -> FloatArray:
        outputs: FloatArray = outputs_of(logits, self.loss)
        return outputs

    def activations(self, weights: FloatArray, x: FloatArray) -> FloatArray:
        """Return one network's last hidden layer, as (hidden_units, n_samples)."""
        if not self.widths:
            return x[:0]
        hidden: FloatArray = self._through(self._matrices(weights[None], np)[:-2], x, np)[0]
        return hidden

    def keras_layers(self, weights: FloatArray) -> list[Any]:
        output = "softmax" if self.loss == "cross_entropy" else "sigmoid"
        names = [f"hidden_{depth}" for depth in range(1, len(self.widths))] + ["hidden"]
        dense, arrays = backend.keras.layers.Dense, self.layers(weights)
        layers = [dense(n, self.activation, name=names[i]) for i, n in enumerate(self.widths)]
        layers.append(dense(self.n_classes, output, name="output"))
        for layer, kernel, biases in zip(layers, arrays[::2], arrays[1::2], strict=True):
            layer.build((None, len(kernel)))
            layer.set_weights([kernel, biases])
        return layers

    def flatten(self, layers: Sequence[FloatArray]) -> FloatArray:
        """Join one network's kernels and biases, given as Keras's `get_weights` lists them."""
        first = np.vstack(layers[:2]).T
        return np.concatenate([first, *(part.T for part in layers[2:])], None, dtype=np.float32)

    def layers(self, weights: FloatArray) -> list[FloatArray]:
        """Undo `flatten`."""
        first, *rest = (matrix[0] for matrix in self._matrices(weights[None], np))
        later = [part[:, 0] if index % 2 else part.T for index, part in enumerate(rest)]
        return [first[:, :-1].T, first[:, -1], *later]

    @property
    def _sizes(self) -> tuple[int, ...]:
        return self.n_features, *self.widths, self.n_classes

    @property
    def _shapes(self) -> list[tuple[int, int]]:
        (inputs, units), *later = pairwise(self._sizes)
        return [(units, inputs + 1), *(s for i, u in later for s in ((u, i), (u, 1)))]

    def _matrices(self, weights: Any, xp: Any) -> list[Any]:
        """Cut flat weights into (members, units, inputs) matrices."""
        ends = np.cumsum([math.prod(shape) for shape in self._shapes]).tolist()
        parts = xp.split(weights, ends[:-1], axis=-1) if self.widths else [weights]
        return [xp.reshape(p, (-1, *shape)) for p, shape in zip(parts, self._shapes, strict=True)]

    def _through(self, matrices: list[Any], x: Any, xp: Any) -> Any:
        """Run the hidden layers, to (members, units, n_samples)."""
        activate = _IN_NUMPY[self.activation] if xp is np else getattr(xp, self.activation)
        first, *rest = matrices
        later = list(zip(rest[::2], rest[1::2], strict=True))
        if xp is np or 2 * x.shape[-1] > self.hidden_units:
            hidden = activate(first @ x)
            for matrix, biases in later:
                hidden = activate(matrix @ hidden + biases)
            return hidden
        # Vector instructions run along the last axis, so in a small batch that is the units.
        hidden = activate(xp.einsum("min,mui->mnu", x, first))
        for matrix, biases in later:
            hidden = activate(xp.einsum("mni,mui->mnu", hidden, matrix) + xp.swapaxes(biases, 1, 2))
        return xp.swapaxes(hidden, 1, 2)

    def _forward(self, weights: Any, x: Any, xp: Any, gap: bool = False) -> Any:
        """Return the logits (members, n_classes, n_samples), or the second less the first."""

        def last(matrix: Any) -> Any:
            return xp.subtract(*xp.split(matrix, 2, axis=1)[::-1]) if gap else matrix

        matrices = self._matrices(weights, xp)
        if not self.widths:
            return last(matrices[0]) @ x
        *hidden, top, biases = matrices
        return last(top) @ self._through(hidden, x, xp) + last(biases)

    def _losses(self, weights: Any, x: Any, targets: Any) -> tuple[Any, Any]:
        """Return the logits and each sample's loss, in TensorFlow.

        A softmax of two logits needs only the gap between them, which saves a quarter of a step.
        """
        ops, gap = backend.keras.ops, self.n_classes == 2 and self.loss == "cross_entropy"
        logits = self._forward(weights, x, ops, gap)
        if gap:
            return logits, ops.softplus(ops.squeeze(logits, 1) * (1 - 2 * targets[:, 1]))
        return logits, row_losses(logits, targets, self.loss, ops)
