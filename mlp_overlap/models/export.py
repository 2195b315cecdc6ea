"""A trained network as an ordinary Keras model, which loads without this package."""

from typing import Any

from mlp_overlap.models.backend import keras
from mlp_overlap.models.network import Network


def to_keras(network: Network) -> Any:
    """Return a `keras.Sequential` from raw inputs to one output for each class."""
    shape, scaling = network.architecture, network.scaling
    output = "softmax" if shape.loss == "cross_entropy" else "sigmoid"
    hidden = keras.layers.Dense(shape.hidden_units or 1, shape.activation, name="hidden")
    model = keras.Sequential(
        [
            # Double precision until standardised: raw inputs may lie far from zero.
            keras.Input((shape.n_features,), dtype="float64"),
            keras.layers.Rescaling(
                1 / scaling.scale,
                -scaling.mean / scaling.scale,
                dtype="float64",
                name="standardise",
            ),
            *([hidden] if shape.hidden_units else []),
            keras.layers.Dense(shape.n_classes, output, name="output"),
        ],
        name="mlp",
    )
    model.set_weights(shape.layers(network.weights))
    return model
