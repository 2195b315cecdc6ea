"""A perceptron with one hidden layer, as one flat vector of weights."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.measures.losses import outputs_of, sigmoid
from mlp_overlap.plans.fields import Activation, Loss
from mlp_overlap.plans.limits import count_weights

_CHUNK_VALUES = 2**17  # Hidden activations computed at once: they stay in the processor's cache.
_ACTIVATIONS: dict[str, Callable[[FloatArray], FloatArray]] = {
    "sigmoid": sigmoid,
    "tanh": lambda z: np.tanh(z, out=z),
    "relu": lambda z: np.maximum(z, 0, out=z),
}


@dataclass(frozen=True)
class Architecture:
    """How flat weights (members, n_weights) act on inputs (members, n_features + 1, n_samples).

    The inputs end with a row of ones, which the first layer's biases multiply. The weights are
    the first layer's matrix, then the output layer's, then its biases. With no hidden units the
    first layer is the only one. `xp` is NumPy, or `keras.ops` while training.
    """

    n_features: int
    hidden_units: int
    n_classes: int
    activation: Activation
    loss: Loss

    @property
    def n_weights(self) -> int:
        return count_weights(self.n_features, self.hidden_units, self.n_classes)

    def matrices(self, weights: Any, xp: Any = np) -> list[Any]:
        """Cut flat weights into (members, units, inputs) matrices, the output biases last."""
        inputs, hidden, classes = self.n_features + 1, self.hidden_units, self.n_classes
        if not hidden:
            return [xp.reshape(weights, (-1, classes, inputs))]
        parts = xp.split(weights, [hidden * inputs, hidden * (inputs + classes)], axis=-1)
        shapes = (hidden, inputs), (classes, hidden), (classes, 1)
        return [xp.reshape(part, (-1, *shape)) for part, shape in zip(parts, shapes, strict=True)]

    def activations(self, weights: FloatArray, x: FloatArray) -> FloatArray:
        """Return the hidden layer as (members, hidden_units, n_samples)."""
        first = self.matrices(weights)[0][:, : self.hidden_units]
        return _ACTIVATIONS[self.activation](first @ x)

    def forward(self, matrices: list[Any], x: Any, xp: Any = np) -> Any:
        """Return the logits as (members, n_classes, n_samples)."""
        first, *rest = matrices
        if not rest:
            return first @ x
        activate = _ACTIVATIONS[self.activation] if xp is np else getattr(xp, self.activation)
        second, bias = rest
        if xp is np or 2 * x.shape[-1] > self.hidden_units:
            return second @ activate(first @ x) + bias
        # Vector instructions run along the last axis, so in a small batch that is the units.
        hidden = activate(xp.einsum("min,mui->mnu", x, first))
        return xp.einsum("mcu,mnu->mcn", second, hidden) + bias

    def logits(self, weights: FloatArray, x: FloatArray) -> FloatArray:
        """Run `forward` in NumPy, in pieces whose size does not grow with the sample."""
        shape, matrices, n_samples = self, self.matrices(weights), x.shape[-1]
        if self.hidden_units and self.activation == "sigmoid":
            # σ(z) = ½ + ½·tanh(z/2). With the halves in the weights, four passes become one.
            first, second, bias = matrices
            shape = replace(self, activation="tanh")
            matrices = [first / 2, second / 2, bias + second.sum(axis=-1, keepdims=True) / 2]
        logits = np.empty((len(weights), self.n_classes, n_samples), x.dtype)
        rows = min(max(_CHUNK_VALUES // (self.hidden_units + 1), 256), n_samples)
        members = max(_CHUNK_VALUES // (rows * (self.hidden_units + 1)), 1)
        for member in range(0, len(weights), members):
            some = slice(member, member + members)
            theirs = [matrix[some] for matrix in matrices]
            for start in range(0, n_samples, rows):
                chunk = some, slice(None), slice(start, start + rows)
                logits[chunk] = shape.forward(theirs, x[chunk])
        return logits

    def flatten(self, layers: list[FloatArray]) -> FloatArray:
        """Join one network's kernels and biases, given as Keras's `get_weights` lists them."""
        first = np.vstack(layers[:2]).T
        return np.concatenate([first, *(part.T for part in layers[2:])], None, dtype=np.float32)

    def layers(self, weights: FloatArray) -> list[FloatArray]:
        """Undo `flatten`."""
        first, *rest = (matrix[0] for matrix in self.matrices(weights[None]))
        return [first[:, :-1].T, first[:, -1], *([rest[0].T, rest[1][:, 0]] if rest else [])]

    def initial_weights(
        self, init_scale: Literal["glorot"] | float, seed: int, replicate: int
    ) -> FloatArray:
        """Draw Glorot-uniform kernels with zero biases, or everything uniform on ±`init_scale`."""
        sizes = [size for size in (self.n_features, self.hidden_units, self.n_classes) if size]
        rng = np.random.default_rng((seed, replicate, *sizes))
        layers = []
        for inputs, units in pairwise(sizes):
            draws = rng.uniform(-1, 1, (inputs + 1, units))
            if init_scale == "glorot":
                layers += [draws[:-1] * np.sqrt(6 / (inputs + units)), np.zeros(units)]
            else:
                layers += [draws[:-1] * init_scale, draws[-1] * init_scale]
        return self.flatten(layers)


@dataclass(frozen=True, eq=False)
class Scaling:
    """The mean and standard deviation of each input, in a training sample."""

    mean: FloatArray
    scale: FloatArray

    @classmethod
    def of(cls, x: FloatArray, scaled: bool = False) -> "Scaling":
        if scaled:
            return cls(np.zeros(x.shape[1]), np.ones(x.shape[1]))
        varies = np.ptp(x, axis=0) > 0
        return cls(x.mean(axis=0, dtype=float), np.where(varies, x.std(axis=0, dtype=float), 1))

    def inputs(self, x: FloatArray) -> FloatArray:
        """Standardise raw rows (n_samples, n_features) into the form that `Architecture` takes."""
        inputs = np.ones((x.shape[1] + 1, len(x)), np.float32)
        # An outlier that overflowed single precision would look like a diverged network.
        inputs[:-1] = ((x - self.mean) / self.scale).clip(-1e15, 1e15).T
        return inputs


@dataclass(frozen=True, eq=False)
class Network:
    """One trained network that takes raw rows (n_samples, n_features)."""

    architecture: Architecture
    weights: FloatArray
    scaling: Scaling

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.weights).all())

    def logits(self, x: FloatArray) -> FloatArray:
        """Return (n_classes, n_samples)."""
        inputs = self.scaling.inputs(x)[None]
        logits: FloatArray = self.architecture.logits(self.weights[None], inputs)[0]
        return logits

    def outputs(self, x: FloatArray) -> FloatArray:
        """Return (n_classes, n_samples)."""
        return outputs_of(self.logits(x), self.architecture.loss)

    def activations(self, x: FloatArray) -> FloatArray:
        """Return (hidden_units, n_samples)."""
        inputs = self.scaling.inputs(x)[None]
        hidden: FloatArray = self.architecture.activations(self.weights[None], inputs)[0]
        return hidden
