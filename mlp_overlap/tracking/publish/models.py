"""Trained networks as MLflow models."""

from contextlib import nullcontext, redirect_stdout
from importlib.metadata import version
from io import StringIO
from pathlib import Path

import mlflow
import numpy as np
from mlflow.models import ModelSignature
from mlflow.types import Schema, TensorSpec

from mlp_overlap.models.export import is_portable, to_keras
from mlp_overlap.models.network import Network


def requirements(*packages: str) -> list[str]:
    """Pin what a model needs. Left to find out, MLflow spends 13 s in a subprocess."""
    return [f"{name}=={version(name)}" for name in ("keras", "tensorflow", "numpy", *packages)]


def save_keras(network: Network, path: Path) -> None:
    """Save a plain Keras model from raw inputs to one output for each class.

    One that holds the user's own layers becomes a TensorFlow SavedModel, which needs no code.
    """
    shape = network.architecture
    signature = ModelSignature(
        Schema([TensorSpec(np.dtype(np.float64), (-1, shape.n_features))]),
        Schema([TensorSpec(np.dtype(np.float32), (-1, shape.n_classes))]),
    )
    model = to_keras(network)
    exported = not is_portable(model)
    with (
        redirect_stdout(StringIO()) if exported else nullcontext()
    ):  # Keras prints what it exports.
        mlflow.keras.save_model(
            model,
            str(path),
            save_exported_model=exported,
            signature=signature,
            pip_requirements=requirements(),
        )
