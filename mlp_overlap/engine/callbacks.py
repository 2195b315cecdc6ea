"""Keras callbacks that collect what a population is like at each checkpoint."""

from collections import defaultdict
from typing import Any

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.engine.inputs import Block, Inputs
from mlp_overlap.engine.task import Arrays, Listener, Task
from mlp_overlap.measures.scores import error_rate, winners
from mlp_overlap.models.backend import keras


class Collector(keras.callbacks.Callback):  # type: ignore[misc]
    """Reduces each checkpoint to a few arrays, and stacks them along a second axis."""

    def __init__(self, task: Task, inputs: Inputs) -> None:
        super().__init__()
        self.task, self.inputs = task, inputs
        self._history: dict[str, list[Any]] = defaultdict(list)

    def collect(self, weights: FloatArray, logs: dict[str, Any]) -> Arrays:
        """Describe members' weights (members, n_weights), with the member as each first axis."""
        raise NotImplementedError

    def on_epoch_end(self, checkpoint: int, logs: dict[str, Any]) -> None:
        with np.errstate(all="ignore"):  # A diverged network overflows, and is marked as such.
            collected = self.collect(self.model.current_weights(), logs)
        for name, values in collected.items():
            self._history[name].append(values)

    def result(self) -> Arrays:
        return {name: np.stack(values, axis=1) for name, values in self._history.items()}


class Measure(Collector):
    """Measures every member, and shows the measures to later callbacks and to a `listener`."""

    def __init__(self, task: Task, inputs: Inputs, listener: Listener | None = None) -> None:
        super().__init__(task, inputs)
        self._listener = listener

    def collect(self, weights: FloatArray, logs: dict[str, Any]) -> Arrays:
        measures = measures_of(self.model, weights, self.inputs)
        logs.update(measures)
        if self._listener:
            self._listener(int(logs["epoch"]), measures)
        return measures


class KeepWeights(Collector):
    """Keeps each member's weights at its lowest `val_loss`, and replicate 0's throughout."""

    def __init__(self, task: Task, inputs: Inputs) -> None:
        super().__init__(task, inputs)
        self._lowest = np.full(len(task.replicates), np.inf)
        self._best = np.full((len(task.replicates), task.architecture.n_weights), np.nan, "f4")

    def collect(self, weights: FloatArray, logs: dict[str, Any]) -> Arrays:
        better = logs["val_loss"] < self._lowest
        self._lowest[better], self._best[better] = logs["val_loss"][better], weights[better]
        return {"weights": weights[: self.task.replicates.count(0)].copy()}

    def result(self) -> Arrays:
        return {**super().result(), "best_weights": self._best}


class MeasureRestored(Collector):
    """Measures, once training is over, the weights that each patience would have restored."""

    def collect(self, weights: FloatArray, logs: dict[str, Any]) -> Arrays:
        return {}

    def on_train_end(self, logs: Any = None) -> None:
        for epoch, stopped, weights in self.model.patience.outcomes(self.task.checkpoints[-1]):
            measures = measures_of(self.model, weights, self.inputs)
            for name, values in {"epoch": epoch, "stopped": stopped, **measures}.items():
                self._history[f"patience_{name}"].append(values)


def measures_of(population: Any, weights: FloatArray, inputs: Inputs) -> dict[str, FloatArray]:
    """Measure these weights of every member. All the measures of one that has diverged are NaN."""
    outputs, losses = population.assess(weights, inputs)

    def of_block(block: Block) -> dict[str, FloatArray]:
        members, train = block.members, (block.members, slice(None), block.train)
        return {
            "train_loss": losses[members, block.train].mean(axis=-1),
            "val_loss": losses[members, block.val].mean(axis=-1),
            "train_error": error_rate(winners(outputs[train]), inputs.targets[train]),
            **block.scorer.score(outputs[members, :, block.test]),
        }

    with np.errstate(all="ignore"):
        blocks = [of_block(block) for block in inputs.blocks]
    values = np.hstack([list(block.values()) for block in blocks], dtype=float)
    finite = np.isfinite(weights).all(axis=1) & np.isfinite(values).all(axis=0)
    return dict(zip(blocks[0], np.where(finite, values, np.nan), strict=True))
