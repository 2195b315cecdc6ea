"""What early stopping would have done, followed from inside the compiled loop."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap.models.backend import tf


class Patience:
    """`EarlyStopping(monitor="val_loss", restore_best_weights=True)` for each patience and member.

    Nothing is stopped. A patience that has run out merely keeps the weights that it holds.
    """

    def __init__(self, patiences: tuple[int, ...], members: int, n_weights: int) -> None:
        shape = len(patiences), members
        self._patiences = np.array(patiences, np.int32)[:, None]
        self._lowest = tf.Variable(np.zeros(members, np.float32))
        self._best_epoch = tf.Variable(np.zeros(shape, np.int32))
        self._best_weights = tf.Variable(np.zeros((*shape, n_weights), np.float32))

    def restart(self) -> None:
        self._best_epoch.assign(np.zeros(self._best_epoch.shape, np.int32))

    def follow(self, epoch: Any, weights: Any, val_loss: Callable[[], Any]) -> None:
        """Take note of an epoch, counted from 1, unless every patience has already run out."""
        running = epoch - self._best_epoch <= self._patiences

        def note() -> None:
            loss = val_loss()
            improved = (loss < self._lowest) | (epoch == 1)
            keep = running & improved
            self._lowest.assign(tf.where(improved, loss, self._lowest))
            self._best_epoch.assign(tf.where(keep, epoch, self._best_epoch))
            self._best_weights.assign(tf.where(keep[..., None], weights, self._best_weights))

        tf.cond(tf.reduce_any(running), note, lambda: None)

    def outcomes(self, epochs: int) -> Iterator[tuple[IntArray, IntArray, FloatArray]]:
        """Yield, for each patience, the epochs restored, the epochs run and the weights."""
        restored = self._best_epoch.numpy()
        stopped = np.minimum(restored + self._patiences, epochs)
        return zip(restored, stopped, self._best_weights.numpy(), strict=True)
