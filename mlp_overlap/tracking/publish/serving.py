"""How to ask a table's model: an example request, and the commands that serve it and send that."""

import json
import shlex

import mlflow
import pandas as pd

from mlp_overlap._core.credentials import redact
from mlp_overlap.tables.cells import Categories, Encoder
from mlp_overlap.tables.preparing.encoding import MIN_ROWS
from mlp_overlap.tables.table import Table
from mlp_overlap.tracking.client.ui import sqlite_file

REQUEST = "request.json"
REGISTERED_URI = "mlp_overlap.registered_model_uri"

_PORT = 5001  # MLflow's UI takes 5000, which is also the default for serving.
_LONGEST_REQUEST = 2_000


def invented_row(table: Table, encoder: Encoder) -> pd.DataFrame:
    """An example made of rounded medians and of common categories, which is nobody's row."""

    def common(column: Categories) -> str:
        value = next(filter(None, column.known), "")
        return value if (table.features[column.name] == value).sum() >= MIN_ROWS else ""

    numbers = {
        c.name: [round(c.centre, 0) if "thousands_points" in c.notation else c.centre]
        for c in encoder.numbers
    }
    categories = {c.name: [common(c)] for c in encoder.categories}
    return pd.DataFrame(numbers | categories)[[*table.features]]


def example_request(rows: pd.DataFrame) -> str:
    return json.dumps({"dataframe_records": rows.to_dict("records")})


def how_to_serve(
    store_uri: str, run_id: str, model_uri: str, registered_uri: str | None, request: str
) -> tuple[str, ...]:
    """Return paragraphs whose commands work as they stand, in any folder."""
    stores = {"MLFLOW_TRACKING_URI": store_uri}
    if registered_uri and (registry := mlflow.get_registry_uri()) != store_uri:
        stores["MLFLOW_REGISTRY_URI"] = registry
    where = " ".join(f"{name}={shlex.quote(_address(uri))}" for name, uri in stores.items())
    model = shlex.quote(registered_uri or model_uri)
    ask = f"curl http://127.0.0.1:{_PORT}/invocations -H 'Content-Type: application/json' -d "
    if len(request) > _LONGEST_REQUEST:
        ask = f"{where} mlflow artifacts download -r {run_id} -a {REQUEST} -d .\n  {ask}@{REQUEST}"
    else:
        ask += shlex.quote(request)
    return (
        *([_registered(registered_uri)] if registered_uri else []),
        f"To answer for a file of new rows:\n  {where} mlp-overlap predict --model {model} "
        "--data new.csv --output predictions.csv",
        f"To serve it:\n  {where} mlflow models serve -m {model} --port {_PORT} "
        "--env-manager local",
        f"Then, in another terminal:\n  {ask}",
    )


def _registered(uri: str) -> str:
    name, version = uri.removeprefix("models:/").rsplit("/", 1)
    return f"Registered as version {version} of {name}: {uri}"


def _address(uri: str) -> str:
    return f"sqlite:///{file}" if (file := sqlite_file(uri)) else redact(uri)
