"""A classifier of a table's raw columns, as an MLflow model.

This file is copied into the model and runs wherever that is served, without mlp-overlap. Cells
are read by the model's own copy of `cells.py`, the module that read them in training.
"""

import json
import runpy
import traceback
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel

_INPUTS_AT_ONCE = 2**25


class BadRowsError(MlflowException, ValueError):
    """MLflow's server passes on the messages of its own exceptions alone."""


class TableClassifier(PythonModel):
    """Returns the `prediction` in the user's own labels, and each class's probability."""

    def load_context(self, context: Any) -> None:
        table = json.loads(Path(context.artifacts["table"]).read_bytes())
        # Run and not imported, so that models with different copies can share a process.
        cells = runpy.run_path(context.artifacts["cells"])
        self._encoders = [cells["Encoder"].from_dict(encoder) for encoder in table["encoders"]]
        self._distinct_names = cells["distinct_names"]
        path = Path(context.artifacts["network"])
        # A network with its author's own layers is a SavedModel, which needs none of their code.
        load = keras.layers.TFSMLayer if path.is_dir() else keras.saving.load_model
        self._network = load(str(path))
        self._width = table["inputs"]
        self._classes, self._header = table["classes"], table["header"]
        self._target = table["target"]

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        try:
            rows = self._named(model_input)
            values = self._encoders[0].read(rows)
        except ValueError as error:
            raise BadRowsError.invalid_parameter_value(str(error)) from None
        outputs = np.empty((len(rows), len(self._classes)))
        step = max(_INPUTS_AT_ONCE // (len(self._encoders) * self._width), 1)
        for part in (slice(start, start + step) for start in range(0, len(rows), step)):
            outputs[part] = self._outputs([column[part] for column in values])
        outputs /= outputs.sum(axis=1, keepdims=True)
        labels = pd.Series(self._classes).to_numpy()[outputs.argmax(axis=1)]
        if _asked_by_evaluator():
            return labels
        shares = {f"probability_{name}": outputs[:, at] for at, name in enumerate(self._classes)}
        return pd.DataFrame({"prediction": labels, **shares}, index=rows.index)

    def _outputs(self, values: list[Any]) -> Any:
        """Each network in the mean has its own input, which is scaled as in its training."""
        inputs = [np.zeros((len(values[0]), self._width), "f4", "F") for _ in self._encoders]
        for encoder, own in zip(self._encoders, inputs, strict=True):
            encoder.encode(values, own)
        return keras.ops.convert_to_numpy(self._network(inputs))

    def _named(self, given: Any) -> pd.DataFrame:
        """Give columns their names in the table: by their own names, or an array's by place."""
        one_row = isinstance(given, dict) and not any(map(np.ndim, given.values()))
        rows = pd.DataFrame([given] if one_row else given)
        if isinstance(given, np.ndarray | list) and isinstance(rows.columns, pd.RangeIndex):
            names = [name for name in self._header if name != self._target]
            if rows.shape[1] != len(names):
                raise ValueError(f"Each row must have {len(names)} values, not {rows.shape[1]}.")
        else:
            levels = [name for name in rows.index.names if name is not None and name not in rows]
            rows = rows.reset_index(levels).set_axis(rows.index) if levels else rows
            names = self._distinct_names(rows.columns)
        if missing := [c.name for c in self._encoders[0].columns if c.name not in names]:
            raise ValueError(f"The rows lack the columns {missing}.")
        return rows.set_axis(names, axis="columns")


def _asked_by_evaluator() -> bool:
    """MLflow's evaluator of classifiers takes bare labels alone, and has no way to ask for them."""
    return any(
        frame.f_globals.get("__name__") == "mlflow.models.evaluation.evaluators.classifier"
        for frame, _ in traceback.walk_stack(None)
    )


set_model(TableClassifier())
