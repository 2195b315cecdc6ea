"""A classifier of a table's raw columns, as an MLflow model.

This file is copied into the model and runs wherever that is served, without mlp-overlap. It
decides nothing about a column: `columns.json` says how each was written in the training file.
"""

import json
import unicodedata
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
        rows = model_input.reset_index(drop=True)
        frame = pd.DataFrame(
            {name: self._numbers(rows[name]) for name in columns["numbers"]}
            | {name: self._categories(rows[name]) for name in columns["categories"]}
        )
        x = self._encoder.transform(frame)
        outputs = self._network.predict(x, batch_size=8192, verbose=0).astype(float)
        outputs /= outputs.sum(axis=1, keepdims=True)
        answers = {"prediction": [classes[best] for best in outputs.argmax(axis=1)]}
        answers |= {f"probability_{name}": outputs[:, at] for at, name in enumerate(classes)}
        return pd.DataFrame(answers, index=model_input.index)

    def _numbers(self, cells: pd.Series) -> pd.Series:
        """Take numbers as they are, and read text as the training file's was read."""
        if pd.api.types.is_numeric_dtype(cells):
            numbers, given = cells.astype(float), cells.notna()
        else:
            text = self._text(cells, self._columns["gaps_among_numbers"])
            plain = text.str.lower().replace({"true": "1", "false": "0"})
            was_number = cells.map(lambda cell: isinstance(cell, int | float))
            numbers = _as_written(text.mask(was_number), self._columns["numbers"][cells.name])
            numbers, given = numbers.fillna(_floats(plain)), text.notna()
        if (unread := given & ~np.isfinite(numbers)).any():
            raise ValueError(
                f"{cells.name} must hold finite numbers, not {cells[unread].iloc[0]!r}."
            )
        return numbers

    def _categories(self, cells: pd.Series) -> pd.Series:
        """Take a value for the known category that differs from it only in spelling."""
        known = self._columns["categories"][cells.name]
        spellings = {_folded(value): value for value in known} | {value: value for value in known}
        # A gap turns a column of whole numbers into floats: 7.0 is the category 7.
        whole = cells.map(lambda v: str(int(v)) if isinstance(v, float) and v.is_integer() else v)
        text = self._text(whole, [])
        usual = {
            v: spellings.get(v) or spellings.get(_folded(v), v) for v in text.dropna().unique()
        }
        return text.map(usual).astype(object)

    def _text(self, cells: pd.Series, more_gaps: list[str]) -> pd.Series:
        text = cells.astype("string").str.strip()
        return text.mask(text.isin([*self._columns["gaps"], *more_gaps]))


def _as_written(text: pd.Series, notation: dict[str, str]) -> pd.Series:
    """Read the cells that are in the column's own notation. The others become NaN."""
    if "day_zero" in notation:
        own, iso = (
            pd.to_datetime(text, format=layout, errors="coerce", utc=True)
            for layout in (notation["layout"], "ISO8601")
        )
        dates = own.where(own.notna(), iso)
        return (dates - pd.Timestamp(notation["day_zero"])) / pd.Timedelta(days=1)
    if "grammar" not in notation:
        return pd.Series(np.nan, index=text.index)
    text = text.str.normalize("NFKC").str.replace("−", "-")
    text = text.str.replace(unicodedata.normalize("NFKC", notation["unit"]), "").str.strip()
    text = text.str.replace(r"^\((.*)\)$|^(.*)-$", r"-\1\2", regex=True)
    fitting = text.where(text.str.fullmatch(notation["grammar"], na=False))
    return _floats(fitting.str.replace(notation["thousands"], "", regex=True).str.replace(",", "."))


def _floats(text: pd.Series) -> pd.Series:
    return pd.to_numeric(text, errors="coerce").astype(float)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


set_model(TableClassifier())
