"""The Keras callback that looks inside a population's hidden layers."""

from collections import defaultdict
from typing import Any

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.analysis import hidden
from mlp_overlap.analysis.decomposition import Decomposition, decompose
from mlp_overlap.analysis.tables import snapshots
from mlp_overlap.engine.callbacks import Collector
from mlp_overlap.engine.inputs import Inputs
from mlp_overlap.engine.task import Arrays, Task
from mlp_overlap.measures.losses import outputs_of


class Inspect(Collector):
    """Reduces the activations on the shared test sample, one member at a time.

    It follows `Measure`, whose logs say who has diverged. Its arrays are `layer` (a
    `Summary`), `correlation_counts`, each unit's `variances`, `kinds` and `eigenvalues`, the
    whole population's `decomposition`, and `histograms` and `ranges` at the snapshots alone.
    """

    def __init__(self, task: Task, inputs: Inputs) -> None:
        super().__init__(task, inputs)
        self._bounds = hidden.BOUNDS.get(task.architecture.activation)
        self._snapshots = snapshots(task.checkpoints)
        self._tests = [x for block in inputs.blocks for x in block.test.x]

    def collect(self, weights: FloatArray, logs: dict[str, Any]) -> Arrays:
        shape, alive = self.task.architecture, np.isfinite(logs["val_loss"])
        described, outputs = defaultdict(list), []
        for flat, x, finite in zip(weights, self._tests, alive, strict=True):
            # A diverged member keeps its place in the arrays, as a layer of zeros.
            member = (flat if finite else np.zeros_like(flat))[None]
            activations = shape.activations(member, x[None])
            for name, values in self._describe(activations[0], int(logs["epoch"])).items():
                described[name].append(values)
            if finite:
                outputs.append(outputs_of(self._logits(member, x, activations)[0], shape.loss))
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

    def _logits(self, member: FloatArray, x: FloatArray, activations: FloatArray) -> FloatArray:
        """Finish the forward pass from the activations in hand."""
        first, *rest = self.task.architecture.matrices(member)
        logits: FloatArray = rest[0] @ activations + rest[1] if rest else first @ x
        return logits

    def _decompose(self, outputs: list[FloatArray]) -> FloatArray:
        if len(outputs) < 2:
            return np.full(len(Decomposition._fields), np.nan)
        test = self.inputs.blocks[0].test
        assert test.posterior is not None
        return np.array(decompose(np.stack(outputs), test.posterior[0], test.targets[0]))
