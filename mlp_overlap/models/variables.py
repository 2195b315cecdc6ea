"""A Keras model's variables as the flat arrays of a `State`, and back."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mlp_overlap.models import backend
from mlp_overlap.models.architecture import State


def variables_of(model: Any) -> State:
    """Sort a model's variables into the three lists that make up its `State`."""
    weights = set(map(id, model.weights))
    seeds = [variable for variable in model.non_trainable_variables if id(variable) not in weights]
    return State(model.trainable_variables, model.non_trainable_weights, seeds)


def state_of(model: Any) -> State:
    kinds = zip(variables_of(model), (np.float32, np.float32, np.int64), strict=True)
    return State(
        *(np.concatenate([[], *(v.numpy() for v in vs)], None).astype(kind) for vs, kind in kinds)
    )


def size_of(*variables: Any) -> int:
    return sum(math.prod(variable.shape) for variable in variables)


def cut(flat: Any, variables: Sequence[Any]) -> list[Any]:
    """Cut a flat array into values for these variables."""
    tf = backend.tf
    parts = tf.split(flat, [*map(size_of, variables)]) if variables else []
    return [tf.cast(tf.reshape(p, v.shape), v.dtype) for p, v in zip(parts, variables, strict=True)]


def joined(values: Sequence[Any], dtype: str = "float32") -> Any:
    """Undo `cut`."""
    tf = backend.tf
    flat = [tf.cast(tf.reshape(value, [-1]), dtype) for value in values]
    return tf.concat(flat, axis=0) if flat else tf.zeros(0, dtype)
