"""Keras callbacks that collect what a population is like at each checkpoint."""

from collections import defaultdict
from typing import Any

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.engine.inputs import Block, Inputs
from mlp_overlap.engine.task import Arrays, Listener, Task
from mlp_overlap.measures.losses import outputs_of, row_losses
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
            collected = self.collect(self.model.flat.numpy(), logs)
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
        blocks = [self._measure(weights[block.members], block) for block in self.inputs.blocks]
        values = np.hstack([list(block.values()) for block in blocks], dtype=float)
        finite = np.isfinite(weights).all(axis=1) & np.isfinite(values).all(axis=0)
        measures = dict(zip(blocks[0], np.where(finite, values, np.nan), strict=True))
        logs.update(measures)
        if self._listener:
            self._listener(int(logs["epoch"]), measures)
        return measures

    def _measure(self, weights: FloatArray, block: Block) -> dict[str, FloatArray]:
        shape = self.task.architecture
        train, val, test = (
            shape.logits(weights, s.x) for s in (block.train, block.val, block.test)
        )
        return {
            "train_loss": row_losses(train, block.train.targets, shape.loss).mean(axis=-1),
            "val_loss": row_losses(val, block.val.targets, shape.loss).mean(axis=-1),
            "train_error": error_rate(winners(train), block.train.targets),
            **block.test.scorer.score(outputs_of(test, shape.loss)),
        }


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
