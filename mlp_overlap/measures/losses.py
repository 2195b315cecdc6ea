"""The training losses, written once for NumPy and for `keras.ops`."""

import math
from typing import Any

import numpy as np


def sigmoid(z: Any, xp: Any = np) -> Any:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * xp.tanh(0.5 * z)


def outputs_of(logits: Any, loss: str, xp: Any = np) -> Any:
    """Apply the output activation that goes with `loss`: softmax, or a sigmoid for each class."""
    if loss == "squared_error":
        return sigmoid(logits, xp)
    odds = xp.exp(logits - xp.max(logits, axis=-2, keepdims=True))
    return odds / xp.sum(odds, axis=-2, keepdims=True)


def row_losses(logits: Any, targets: Any, loss: str, xp: Any = np) -> Any:
    """Return each sample's loss against one-hot `targets`, as Keras defines it."""
    if loss == "squared_error":
        return xp.mean((sigmoid(logits, xp) - targets) ** 2, axis=-2)
    largest = xp.max(logits, axis=-2, keepdims=True)
    # The shift cancels out, so following its gradient would only cost time.
    shifted = logits - (largest if xp is np else xp.stop_gradient(largest))
    return xp.log(xp.sum(xp.exp(shifted), axis=-2)) - xp.sum(targets * shifted, axis=-2)


def chance_loss(loss: str, n_classes: int) -> float:
    """The loss of giving every class the same probability."""
    return (n_classes - 1) / n_classes**2 if loss == "squared_error" else math.log(n_classes)
