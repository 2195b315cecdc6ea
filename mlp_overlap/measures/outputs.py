"""Decide what someone else's model puts out, and score it accordingly."""

import re
from typing import Any, Literal

import numpy as np

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.measures.scores import Scorer, winners

# A margin, which a hinge loss gives, names the class by its sign or size but has no probability.
Meaning = Literal["probabilities", "logits", "margins"]

_ROUNDING = 1e-5
_FITS_THE_LABELS = re.compile("mse|mae|mean(squared|absolute)error|huber(loss)?|logcosh")
_HINGE = re.compile("(squared|categorical)?hinge")


def meaning_of(outputs: FloatArray, model: Any, from_logits: bool | None) -> Meaning:
    """Say what `outputs` (n_samples, n_outputs) are, or raise an error that asks for `from_logits`.

    A Keras `model` tells by its last activation and its loss. Of any other, only the values tell.
    """
    if from_logits is not None:
        return "logits" if from_logits else "probabilities"
    bounded = not (outputs.min() < -_ROUNDING or outputs.max() > 1 + _ROUNDING)
    activation, loss = _last_activation(model), _only(getattr(model, "loss", None))
    if bounded and activation in {"softmax", "sigmoid"}:
        return "probabilities"
    if getattr(loss, "from_logits", False):
        return "logits"
    if _HINGE.fullmatch(_name_of(loss)):
        return "margins"
    if activation == "tanh" and outputs.shape[1] == 1:
        raise _ask("it ends in tanh, which may have been fitted to 0 and 1 or to −1 and 1")
    if bounded or _FITS_THE_LABELS.fullmatch(_name_of(loss)):
        return "probabilities"
    if outputs.shape[1] > 1 and np.allclose(np.logaddexp.reduce(outputs, axis=1), 0, atol=1e-3):
        return "logits"  # The logarithms of probabilities.
    raise _ask("some lie outside [0, 1], and the model has no loss that tells")


def score_outputs(scorer: Scorer, outputs: FloatArray, meaning: Meaning) -> dict[str, float]:
    """Score (n_samples, n_outputs). A single output is that of class 1 of two."""
    columns = np.ascontiguousarray(outputs.T)
    if len(columns) == 1:
        first = 1 - columns if meaning == "probabilities" else np.zeros_like(columns)
        columns = np.vstack([first, columns])
    if meaning == "margins":
        scores = scorer.score_classes(winners(columns))
    elif meaning == "logits":
        odds = np.exp(columns - columns.max(axis=0))
        scores = scorer.score(odds / odds.sum(axis=0))
    else:
        scores = scorer.score(clipped := columns.clip(0, 1))
        if outputs.shape[1] > 1 and (clipped != columns).any():  # Clipping can make outputs tie.
            scores |= scorer.score_classes(winners(columns))
    return {key: float(value) for key, value in scores.items()}


def check_coding(outputs: FloatArray, labels: IntArray) -> None:
    """Refuse to take for a probability a single output that was plainly fitted to −1 and 1."""
    if outputs.shape[1] > 1:
        return
    output, signs = outputs[:, 0], 2 * labels - 1
    fits_signs = np.mean((output - signs) ** 2) < signs.var()
    if fits_signs and np.mean((output - labels) ** 2) > labels.var() and output.min() < 0:
        raise _ask("they seem fitted to −1 and 1, where a probability is fitted to 0 and 1")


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


def _ask(why: str) -> InputError:
    return InputError(
        f"It is not clear what the model's outputs are: {why}. Give from_logits: True for logits "
        "and for scores whose sign names the class, or False for estimates of a probability."
    )


def _last_activation(model: Any) -> str:
    while layers := getattr(model, "layers", None):
        model = layers[-1]
    return _name_of(getattr(model, "activation", model))


def _only(loss: Any) -> Any:
    """Keras also takes a model's one loss in a list or a dictionary."""
    losses = list(loss.values()) if isinstance(loss, dict) else loss
    return losses[0] if isinstance(losses, list | tuple) and len(losses) == 1 else loss


def _name_of(thing: Any) -> str:
    """Spell alike a name, a function and an instance: `log_cosh` and `LogCosh()` give `logcosh`."""
    name = thing if isinstance(thing, str) else getattr(thing, "__name__", type(thing).__name__)
    return name.lower().replace("_", "")
