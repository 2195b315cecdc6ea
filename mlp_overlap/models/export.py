"""A trained network as an ordinary Keras model, which loads without this package."""

from collections.abc import Iterator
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


def is_portable(model: Any) -> bool:
    """Whether a `.keras` file of this model loads with Keras alone, without its author's code."""
    try:
        config = keras.saving.serialize_keras_object(model)
    except Exception:  # A custom layer need not be able to describe itself.
        return False
    return all(
        str(part.get("module", "keras")).split(".")[0] == "keras"
        and part.get("class_name") != "__lambda__"
        for part in _dictionaries(config)
    )


def _dictionaries(config: Any) -> Iterator[dict[str, Any]]:
    if isinstance(config, dict):
        yield config
    if isinstance(config, dict | list | tuple):
        for part in config.values() if isinstance(config, dict) else config:
            yield from _dictionaries(part)
