"""A Keras callback that gives the hidden-unit statistics of a layer of a user's own model."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.analysis.hidden import BOUNDS, KINDS, Bounds, LayerStatistics, Summary, histograms
from mlp_overlap.models import backend

with backend.settings("TF_CPP_MIN_LOG_LEVEL"):  # Quietly, on whichever backend the user has.
    import keras

_BATCH = 8_192


class HiddenUnitMonitor(keras.callbacks.Callback):  # type: ignore[misc]
    """Describes the layer named `layer` on the inputs `x`, as `analyze` does a hidden layer.

    It measures after the first and last epochs and each `every`th, and adds the fields of
    `Summary` to the logs. List it before callbacks that read them. The layer's last axis counts
    its units. `bounds` is the range of its outputs, needed only for a bounded activation other
    than the layer's own tanh or sigmoid.

    Afterwards `history` has a row for each measured epoch, and `units` one for each unit too.
    """

    def __init__(self, layer: str, x: Any, every: int = 1, *, bounds: Bounds = None) -> None:
        super().__init__()
        if every < 1:
            raise InputError(f"every must be at least 1, not {every}.")
        if bounds is not None and not -np.inf < bounds[0] < bounds[1] < np.inf:
            raise InputError(f"bounds must be finite and in the order (low, high), not {bounds}.")
        self.x = np.atleast_1d(x)
        if len(self.x) < 2:
            raise InputError(f"x must have at least 2 rows, not {len(self.x)}.")
        self.layer, self.every, self.bounds = layer, every, bounds
        self._summaries: list[dict[str, float]] = []
        self._units: list[pd.DataFrame] = []

    @property
    def history(self) -> pd.DataFrame:
        """`epoch` counts finished epochs. One at which the layer had diverged has no row."""
        return pd.DataFrame(self._summaries, columns=["epoch", *Summary._fields])

    @property
    def units(self) -> pd.DataFrame:
        """Each unit's `variance`, `kind` and `histogram`, and the `unit`th largest `eigenvalue`."""
        return pd.concat(self._units, ignore_index=True) if self._units else pd.DataFrame()

    def on_train_begin(self, logs: dict[str, Any] | None = None) -> None:
        try:
            self.model(self.x[:2], training=False)  # A subclassed model makes its layers now.
        except (TypeError, ValueError) as error:
            raise InputError(f"The model cannot take x, whose shape is {self.x.shape}.") from error
        layers = {layer.name: layer for layer in _layers_of(self.model)}
        if self.layer not in layers:
            raise InputError(f"The model has no layer {self.layer}. It has {', '.join(layers)}.")
        self._watched, self._first = layers[self.layer], True
        self._activations(self.x[:2])

    def on_epoch_end(self, epoch: int, logs: dict[str, Any]) -> None:
        done = epoch + 1
        last = done == self.params["epochs"] or self.model.stop_training
        if not (self._first or last or done % self.every == 0):
            return
        self._first, activations = False, self._activations(self.x)
        if not np.isfinite(activations).all():
            return
        own = getattr(getattr(self._watched, "activation", None), "__name__", "")
        bounds = self.bounds or BOUNDS.get(own)
        layer = LayerStatistics.of(activations, bounds)
        summary = layer.summary()._asdict()
        logs.update(summary)
        self._summaries.append({"epoch": done} | summary)
        columns = {
            "epoch": done,
            "unit": range(len(activations)),
            "variance": layer.variances,
            "kind": pd.Categorical.from_codes(layer.kinds, KINDS),
            "eigenvalue": layer.eigenvalues,
            "histogram": list(histograms(activations, bounds)),
        }
        self._units.append(pd.DataFrame(columns))

    def _activations(self, x: Any) -> FloatArray:
        """Return (n_units, n_samples). Other axes, such as an image's, count as more samples."""
        batches = range(0, len(x), _BATCH)
        with _recorded(self._watched) as outputs:
            for start in batches:
                self.model(x[start : start + _BATCH], training=False)
        if len(outputs) != len(batches):
            raise InputError(f"The layer {self.layer} must give one tensor when the model runs.")
        rows = [keras.ops.convert_to_numpy(part).reshape(-1, part.shape[-1]) for part in outputs]
        return np.ascontiguousarray(np.concatenate(rows).T, np.float32)


def _layers_of(model: Any) -> Iterator[Any]:
    for layer in getattr(model, "layers", ()):
        yield layer
        yield from _layers_of(layer)


@contextmanager
def _recorded(layer: Any) -> Iterator[list[Any]]:
    """Collect the tensors that a layer returns.

    A subclassed or nested model has no `output` to ask for, but Keras shows every layer's outputs
    to its `activity_regularizer`.
    """
    outputs: list[Any] = []

    def record(output: Any) -> Any:
        outputs.append(output)
        return keras.ops.zeros(())

    own, layer.activity_regularizer = layer.activity_regularizer, record
    try:
        yield outputs
    finally:
        layer.activity_regularizer = own
