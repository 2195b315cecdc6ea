"""Read what someone else's model puts out as a probability for each class."""

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.measures.losses import outputs_of, sigmoid

_ROUNDING = 1e-5


def as_probabilities(outputs: FloatArray, n_classes: int, from_logits: bool | None) -> FloatArray:
    """Turn (n_samples, n_outputs) into (n_classes, n_samples).

    A single output is that of class 1 of two. If `from_logits` is None, the outputs are taken
    for logits when any lies outside [0, 1].
    """
    columns = np.ascontiguousarray(outputs.reshape(len(outputs), -1).T)
    check_outputs(len(columns), n_classes)
    if from_logits is None:
        from_logits = bool(columns.min() < -_ROUNDING or columns.max() > 1 + _ROUNDING)
    if len(columns) == 1:
        second = sigmoid(columns) if from_logits else columns.clip(0, 1)
        return np.vstack([1 - second, second])
    return outputs_of(columns, "cross_entropy") if from_logits else columns.clip(0, 1)


def check_inputs(n_inputs: int | None, n_features: int) -> None:
    """`n_inputs` is None or -1 for a model that does not say."""
    if n_inputs not in {None, -1, n_features}:
        raise InputError(f"The model takes {n_inputs} inputs, but the problem has {n_features}.")


def check_outputs(n_outputs: int, n_classes: int) -> None:
    if n_outputs != n_classes and (n_outputs, n_classes) != (1, 2):
        raise InputError(
            f"The model has {n_outputs} outputs, but the problem has {n_classes} classes. "
            "It needs one output for each class, or a single one for two classes."
        )
