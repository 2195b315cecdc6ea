"""A classifier of a table's raw columns, as an MLflow model.

This file is copied into the model and runs wherever that is served, without mlp-overlap.
"""

import json
from pathlib import Path
from typing import Any

import joblib
import keras
import numpy as np
import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel


class TableClassifier(PythonModel):
    """Returns the `prediction` in the user's own labels, and each class's probability."""

    def load_context(self, context: Any) -> None:
        self._encoder = joblib.load(context.artifacts["encoder"])
        self._network = keras.saving.load_model(context.artifacts["network"])
        self._columns = json.loads(Path(context.artifacts["columns"]).read_bytes())

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        columns, classes = self._columns, self._columns["classes"]
        frame = pd.DataFrame(
            {name: self._numbers(model_input[name]) for name in columns["numbers"]}
            | {name: self._categories(model_input[name]) for name in columns["categories"]}
        )
        x = self._encoder.transform(frame)
        outputs = self._network.predict(x, batch_size=8192, verbose=0).astype(float)
        outputs /= outputs.sum(axis=1, keepdims=True)
        answers = {"prediction": [classes[best] for best in outputs.argmax(axis=1)]}
        answers |= {f"probability_{name}": outputs[:, at] for at, name in enumerate(classes)}
        return pd.DataFrame(answers, index=model_input.index)

    def _numbers(self, cells: pd.Series) -> pd.Series:
        if not pd.api.types.is_numeric_dtype(cells):
            text = self._text(cells, self._columns["gaps_among_numbers"]).str.lower()
            cells = text.replace({"true": "1", "false": "0"})
        numbers = pd.to_numeric(cells, errors="coerce").astype(float)
        if (unread := cells.notna() & ~np.isfinite(numbers)).any():
            raise ValueError(
                f"{cells.name} must hold finite numbers, not {cells[unread].iloc[0]!r}."
            )
        return numbers

    def _categories(self, cells: pd.Series) -> pd.Series:
        """Take a value for the known category that differs from it only in letter case."""
        known = set(self._columns["categories"][cells.name])
        spellings = {value.casefold(): value for value in sorted(known)}
        # A gap turns a column of whole numbers into floats: 7.0 is the category 7.
        whole = cells.map(lambda v: str(int(v)) if isinstance(v, float) and v.is_integer() else v)
        return (
            self._text(whole, [])
            .map(
                lambda value: value if value in known else spellings.get(value.casefold(), value),
                na_action="ignore",
            )
            .astype(object)
        )

    def _text(self, cells: pd.Series, more_gaps: list[str]) -> pd.Series:
        text = cells.astype("string").str.strip()
        return text.mask(text.isin([*self._columns["gaps"], *more_gaps]))


set_model(TableClassifier())
