"""A table's logged model, fetched to be asked about new rows."""

import json
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import mlflow
import pandas as pd
from mlflow.exceptions import MlflowException

from mlp_overlap._core.credentials import redact
from mlp_overlap._core.errors import InputError
from mlp_overlap.execution.workers import default_threads
from mlp_overlap.models import backend
from mlp_overlap.tables.reading.new_rows import Layout
from mlp_overlap.tracking.client.failures import is_transient, stops_everything
from mlp_overlap.tracking.client.store import Store

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class StoredModel:
    folder: Path
    layout: Layout

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        backend.load()
        # The model checks the cells itself. MLflow's check of the signature goes cell by cell.
        model = mlflow.pyfunc.load_model(str(self.folder)).unwrap_python_model()
        parts = [rows.iloc[at : at + _ROWS_AT_ONCE] for at in range(0, len(rows), _ROWS_AT_ONCE)]
        try:
            first = model.predict(None, parts[0])  # Alone, since Keras sets itself up on first use.
            with ThreadPoolExecutor(default_threads()) as threads:
                return pd.concat([first, *threads.map(partial(model.predict, None), parts[1:])])
        except ValueError as error:
            raise InputError(f"The column {error}") from None


@contextmanager
def fetched_model(uri: str) -> Iterator[StoredModel]:
    """Find the model, and refuse any that `table` did not log before any of its code has run."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(uri) if Path(uri).is_dir() else _download(uri, scratch)
        if not (layout := _layout(folder)):
            raise InputError(f"{uri} is not a model that the command table logged.")
        yield StoredModel(folder, layout)


def _download(uri: str, scratch: str) -> Path:
    advice = "Give the address that table printed, such as models:/NAME/1 or runs:/RUN_ID/model"
    if ":/" not in uri:
        raise InputError(f"There is no model at {uri}. {advice}.")
    store = Store()

    def download() -> str:
        try:
            return mlflow.artifacts.download_artifacts(uri, dst_path=scratch)
        except MlflowException as error:
            if is_transient(error) or stops_everything(error):
                raise
            raise InputError(
                f"There is no model at {uri} in {redact(store.uri)}. {advice}, and set "
                f"MLFLOW_TRACKING_URI to its store. MLflow said: {error.message}"
            ) from None

    store.ask(lambda: store.client.search_experiments(max_results=1))  # Fail fast if it is down.
    return Path(store.ask(download, seconds=None))


def _layout(folder: Path) -> Layout | None:
    if (file := folder / "artifacts" / "table.json").exists():
        table = json.loads(file.read_bytes())
        numbers, categories = (table["encoders"][0][kind] for kind in ("numbers", "categories"))
        names = {column["name"] for column in (*numbers, *categories)}
        notations = {column["name"]: column["notation"] for column in numbers}
        used = [name for name in table["header"] if name in names]
        return Layout(table["header"], table["target"], used, notations)
    if (file := folder / "artifacts" / "columns.json").exists():  # Format 1 kept no header.
        used = mlflow.models.Model.load(folder).get_input_schema().input_names()
        numbers = json.loads(file.read_bytes())["numbers"]
        marks = {name: "," if "." in n.get("thousands", "") else "." for name, n in numbers.items()}
        plain = [name for name, notation in numbers.items() if "day_zero" not in notation]
        return Layout((), None, used, {name: {"mark": marks[name]} for name in plain})
    return None
