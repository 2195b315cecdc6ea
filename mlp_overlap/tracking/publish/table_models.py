"""Save a table's final network with its encoder, as one MLflow model."""

import json
import tempfile
from importlib import resources
from pathlib import Path
from typing import Any

import joblib
import mlflow
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from mlp_overlap.models.export import to_keras
from mlp_overlap.models.network import Network
from mlp_overlap.tables.preparing.encoding import forget_rare_categories
from mlp_overlap.tables.spelling import GAPS, GAPS_AMONG_NUMBERS
from mlp_overlap.tables.table import Table
from mlp_overlap.tracking.publish.models import requirements

_LABEL_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}


def save_classifier(
    table: Table, encoder: Any, network: Network, real_example: bool, path: Path
) -> None:
    known = forget_rare_categories(encoder)
    columns = {
        "numbers": {name: table.notations[name] for name in table.numbers},
        "categories": known,
        "classes": table.classes,
        "gaps": sorted(GAPS),
        "gaps_among_numbers": sorted(GAPS_AMONG_NUMBERS),
    }
    example = table.features.head() if real_example else _invented_row(table, known)
    with tempfile.TemporaryDirectory() as folder:
        names = {"encoder": "encoder.joblib", "network": "network.keras", "columns": "columns.json"}
        files = {key: Path(folder, name) for key, name in names.items()}
        joblib.dump(encoder, files["encoder"])
        to_keras(network).save(files["network"])
        files["columns"].write_text(json.dumps(columns))
        mlflow.pyfunc.save_model(
            str(path),
            python_model=str(resources.files("mlp_overlap.tables.serving") / "served.py"),
            artifacts={key: str(file) for key, file in files.items()},
            signature=_signature(table),
            # MLflow compares the names with a range, which pandas 3.0 refuses for its own strings.
            input_example=example.set_axis(example.columns.astype(object), axis="columns"),
            pip_requirements=requirements("pandas", "pyarrow", "scikit-learn"),
        )


def _signature(table: Table) -> ModelSignature:
    # MLflow would refuse whole numbers in a column of doubles, and `?` for a gap among them.
    inputs = [ColSpec(AnyType(), name) for name in table.features]
    outputs = [ColSpec("double", f"probability_{label}") for label in table.classes]
    prediction = ColSpec(_LABEL_TYPES[type(table.classes[0])], "prediction")
    return ModelSignature(Schema([*inputs]), Schema([prediction, *outputs]))


def _invented_row(table: Table, known: dict[str, list[str]]) -> pd.DataFrame:
    """An example made of rounded means and common categories, which is nobody's row."""
    return pd.DataFrame(
        {
            name: [
                float(f"{cells.mean():.3g}")
                if name in table.numbers
                else max(known[name], default="")
            ]
            for name, cells in table.features.items()
        }
    )
