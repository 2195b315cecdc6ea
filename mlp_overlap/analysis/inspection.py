"""The Keras callback that looks inside a population's hidden layers."""

from collections import defaultdict
from typing import Any

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.analysis import hidden
from mlp_overlap.analysis.decomposition import Decomposition, decompose
from mlp_overlap.analysis.eligibility import as_perceptron, plain_weights
from mlp_overlap.analysis.tables import snapshots
from mlp_overlap.engine.callbacks import Collector
from mlp_overlap.engine.inputs import Inputs
from mlp_overlap.engine.task import Arrays, Task


class Inspect(Collector):
    """Reduces the last hidden layer's activations on the shared test sample, a member at a time.

    It follows `Measure`, whose logs say who has diverged. Its arrays are `layer` (a
    `Summary`), `correlation_counts`, each unit's `variances`, `kinds` and `eigenvalues`, the
    whole population's `decomposition`, and `histograms` and `ranges` at the snapshots alone.
    """

    def __init__(self, task: Task, inputs: Inputs) -> None:
        super().__init__(task, inputs)
        self._architecture = task.architecture
        self._shape = as_perceptron(task.architecture)
        self._bounds = hidden.BOUNDS.get(self._shape.activation)
        self._snapshots = snapshots(task.checkpoints)
        self._tests = inputs.x[..., inputs.blocks[0].test]

    def collect(self, weights: FloatArray, logs: dict[str, Any]) -> Arrays:
        shape, alive = self._shape, np.isfinite(logs["val_loss"])
        described, outputs = defaultdict(list), []
        for flat, x, finite in zip(weights, self._tests, alive, strict=True):
            # A diverged member keeps its place in the arrays, as a layer of zeros.
            member = plain_weights(self._architecture, flat if finite else np.zeros_like(flat))
            activations = shape.activations(member, x)
            for name, values in self._describe(activations, int(logs["epoch"])).items():
                described[name].append(values)
            if finite:
                outputs.append(shape.outputs(self._logits(member, x, activations)))
        stacked = {name: np.stack(values) for name, values in described.items()}
        return stacked | {"decomposition": self._decompose(outputs)[None]}

    def _describe(self, activations: FloatArray, epoch: int) -> Arrays:
        layer = hidden.LayerStatistics.of(activations, self._bounds)
        described = {
            "layer": np.array(layer.summary()),
            "correlation_counts": np.histogram(layer.correlations, hidden.CORRELATION_EDGES)[0],
            "variances": layer.variances,
            "kinds": layer.kinds.astype(np.int8),
            "eigenvalues": layer.eigenvalues,
        }
        if epoch in self._snapshots:
            described["histograms"] = hidden.histograms(activations, self._bounds)
            described["ranges"] = np.hstack(hidden.ranges(activations, self._bounds))
        return described

    def _logits(self, weights: FloatArray, x: FloatArray, activations: FloatArray) -> FloatArray:
        """Finish the forward pass from the activations in hand."""
        *_, kernel, biases = self._shape.layers(weights)
        return kernel.T @ (activations if len(activations) else x[:-1]) + biases[:, None]

    def _decompose(self, outputs: list[FloatArray]) -> FloatArray:
        if len(outputs) < 2:
            return np.full(len(Decomposition._fields), np.nan)
        block = self.inputs.blocks[0]
        assert block.posterior is not None
        targets = self.inputs.targets[0, :, block.test]
        return np.array(decompose(np.stack(outputs), block.posterior[0], targets))
