"""A trained network as an ordinary Keras model, which loads without this package."""

from typing import Any

from mlp_overlap.models.backend import keras
from mlp_overlap.models.isolation import isolated
from mlp_overlap.models.network import Network


def to_keras(network: Network) -> Any:
    """Return a `keras.Sequential` from raw inputs to one output for each class."""
    shape, scaling = network.architecture, network.scaling

    def assemble() -> Any:
        # Double precision until standardised: raw inputs may lie far from zero.
        rows = keras.Input((shape.n_features,), dtype="float64")
        standardise = keras.layers.Rescaling(
            1 / scaling.scale, -scaling.mean / scaling.scale, dtype="float64", name="standardise"
        )
        return keras.Sequential(
            [rows, standardise, *shape.keras_layers(network.weights)], name="mlp"
        )

    return isolated(assemble)
