"""One trained network, with the scaling of its inputs."""

from dataclasses import dataclass

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.models.architecture import Architecture

_CHUNK_VALUES = 2**18  # Standardised at once, so that a large table is never held as doubles.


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
        step = max(_CHUNK_VALUES // x.shape[1], 1)
        for rows in (slice(start, start + step) for start in range(0, len(x), step)):
            inputs[:-1, rows] = ((x[rows] - self.mean) / self.scale).clip(-1e15, 1e15).T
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
        return self.architecture.logits(self.weights, self.scaling.inputs(x))

    def outputs(self, x: FloatArray) -> FloatArray:
        """Return (n_classes, n_samples)."""
        return self.architecture.outputs(self.logits(x))
