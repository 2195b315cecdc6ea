"""Save a table's networks with their encoders, as one MLflow model."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from importlib import resources
from pathlib import Path

import mlflow
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from mlp_overlap.models.backend import keras
from mlp_overlap.models.export import is_portable
from mlp_overlap.models.isolation import isolated
from mlp_overlap.models.network import Network
from mlp_overlap.tables.cells import Encoder, parsed
from mlp_overlap.tables.table import Table
from mlp_overlap.tracking.publish.models import requirements

_LABEL_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
# Older versions renumber the rows of `any` columns alone, which mixes up a shuffled frame's rows.
_MIXES_TYPES = tuple(map(int, mlflow.__version__.split(".")[:2])) >= (3, 19)


def save_classifier(
    table: Table,
    encoders: Sequence[Encoder],
    networks: Sequence[Network],
    example: pd.DataFrame,
    path: Path,
) -> None:
    facts = {
        "target": table.target,
        "classes": table.classes,
        "header": table.header,
        "inputs": networks[0].architecture.n_features,
        "encoders": [asdict(encoder) for encoder in encoders],
    }
    package = resources.files("mlp_overlap.tables")
    with tempfile.TemporaryDirectory() as folder:
        network = isolated(lambda: _save_mean(networks, Path(folder)))
        files = {"network": network, "table": Path(folder, "table.json")}
        files["table"].write_text(json.dumps(facts))
        mlflow.pyfunc.save_model(
            str(path),
            python_model=str(package / "serving" / "served.py"),
            artifacts={k: str(v) for k, v in {**files, "cells": package / "cells.py"}.items()},
            signature=_signature(table),
            # MLflow compares the names with a range, which pandas 3.0 refuses for its own strings.
            input_example=example.set_axis(example.columns.astype(object), axis="columns"),
            pip_requirements=requirements("pandas", "pyarrow"),
        )


def _save_mean(networks: Sequence[Network], folder: Path) -> Path:
    """Save one Keras model, which has an input for each network and averages their outputs."""
    inputs, outputs = [], []
    for n, network in enumerate(networks):
        inputs.append(rows := keras.Input((network.architecture.n_features,), name=f"rows_{n}"))
        for layer in network.architecture.keras_layers(network.weights):
            layer.name = f"{layer.name}_of_{n}"
            rows = layer(rows)
        outputs.append(rows)
    model = keras.Model(inputs, keras.layers.Average()(outputs), name="ensemble")
    if is_portable(model):
        model.save(path := folder / "network.keras")
    else:
        model.export(path := folder / "network", verbose=False)
    return path


def _signature(table: Table) -> ModelSignature:
    inputs = [ColSpec("string" if _is_text(table, n) else AnyType(), n) for n in table.features]
    outputs = [ColSpec("double", f"probability_{label}") for label in table.classes]
    prediction = ColSpec(_LABEL_TYPES[type(table.classes[0])], "prediction")
    # Named inputs would make MLflow refuse an array, or a frame whose column 0 is our "0".
    return ModelSignature(
        None if table.renamed else Schema([*inputs]), Schema([prediction, *outputs])
    )


def _is_text(table: Table, name: str) -> bool:
    """Say whether a column can be typed `string`, and MLflow still take the table's own rows.

    It refuses what pandas holds as anything else: categoricals, codes that look like numbers, and
    a lone gap. Numbers are never typed, as it refuses whole ones for doubles, and `?` for a gap.
    """
    if name in table.numbers or not _MIXES_TYPES:
        return False
    cells = table.features[name]
    lookalikes = [v for v in map(parsed, cells.dropna().unique().tolist()) if v is not None]
    if len(set(lookalikes)) < len(lookalikes):
        return True  # Only as text does 3.10 stay apart from 3.1 in a text/csv request.
    return not (lookalikes or cells.hasnans or name in table.typed)
