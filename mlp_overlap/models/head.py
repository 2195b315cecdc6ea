"""What the outputs of a user's model mean, and how its loss reads them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from mlp_overlap._core.errors import InputError
from mlp_overlap.measures.scores import CLIP
from mlp_overlap.models import backend
from mlp_overlap.plans.fields import Loss

# What turns the model's values into outputs between 0 and 1.
Link = Literal["none", "softmax", "sigmoid", "clip"]

_REGRESSIONS = {"mean_squared_error", "mean_absolute_error", "huber", "huber_loss", "log_cosh"}
_ON_PROBABILITIES = {
    f"{kind}_crossentropy"
    for kind in ("binary", "binary_focal", "categorical", "categorical_focal", "sparse_categorical")
}


@dataclass(frozen=True, eq=False)
class Head:
    """The model gives `n_values` for each row: one for each class, or one for the second of two.

    `loss`, which may be the model's `own`, takes labels and those values. The labels are class
    numbers if it is `sparse`, and otherwise have the shape of the values.
    """

    n_values: int
    link: Link
    loss: Callable[[Any, Any], Any]
    own: bool = False
    sparse: bool = False
    by_row: bool = True

    @classmethod
    def of(cls, model: Any, values: Any, n_classes: int, override: Loss | None) -> Self:
        """Read it from the compiled loss, and from `values` that the model gave for many rows."""
        seen = np.reshape(values, (len(values), -1))
        n_values, bounded = seen.shape[1], bool(((seen >= 0) & (seen <= 1)).all())
        exclusive = n_values > 1 and (not bounded or np.allclose(seen.sum(axis=1), 1, atol=1e-2))
        link: Link = "none" if bounded else "softmax" if exclusive else "sigmoid"
        losses = backend.keras.losses
        if override == "squared_error":
            head = cls(n_values, "none" if bounded else "sigmoid", losses.mean_squared_error)
            return replace(head, loss=lambda y, given: head.loss(y, head._linked(given)))
        if override or not getattr(model, "loss", None):
            usual = losses.CategoricalCrossentropy if exclusive else losses.BinaryCrossentropy
            return cls(n_values, link, usual(from_logits=not bounded).call)

        own = losses.get(model.loss)
        name = getattr(own, "__name__", None) or getattr(getattr(own, "fn", None), "__name__", "")
        expects_probabilities = name in _ON_PROBABILITIES and not (
            isinstance(own, losses.Loss) and own.get_config().get("from_logits")
        )
        if expects_probabilities and not bounded:
            raise InputError(
                f"its loss {name} expects probabilities, but it gives logits. End it with a "
                "softmax or a sigmoid, or give the loss from_logits=True."
            )
        if not bounded:
            link = "clip" if name in _REGRESSIONS else "sigmoid" if "binary" in name else link
        values = values if values.shape.rank > 1 else values[:, None]
        head = cls(n_values, link, getattr(own, "call", own), own=True)
        targets = backend.tf.one_hot(np.arange(len(seen)) % n_classes, n_classes)
        try:
            tried = head.loss(head.labels(targets), values)
        except Exception:  # Nothing but trying tells which labels a loss function takes.
            head = replace(head, sparse=True)
            tried = head.loss(head.labels(targets), values)
        return replace(head, by_row=tuple(tried.shape[:1]) == (len(seen),))

    def outputs(self, values: Any) -> Any:
        """Return (n_samples, n_classes), for real or symbolic tensors."""
        ops = backend.keras.ops
        outputs = self._linked(ops.reshape(values, (-1, self.n_values)))
        if self.n_values > 1:
            return outputs
        return ops.concatenate([ops.subtract(1.0, outputs), outputs], axis=1)

    def labels(self, targets: Any) -> Any:
        """Turn one-hot targets (n_samples, n_classes) into what the loss takes."""
        if self.sparse:
            return backend.tf.cast(backend.tf.argmax(targets, axis=1), targets.dtype)
        return targets[:, -self.n_values :]

    def row_losses(self, targets: Any, values: Any) -> Any:
        tf, labels = backend.tf, self.labels(targets)
        if values.shape.rank == 1:
            values = values[:, None]
        if self.by_row:
            losses = self.loss(labels, values)
        else:  # It averages over a batch, so each row is made a batch.
            losses = tf.vectorized_map(
                lambda r: self.loss(r[0][None], r[1][None]), (labels, values)
            )
        return tf.reduce_mean(tf.reshape(losses, (targets.shape[0], -1)), axis=1)

    def _linked(self, values: Any) -> Any:
        ops = backend.keras.ops
        if self.link == "clip":
            return ops.clip(values, CLIP, 1.0)
        return values if self.link == "none" else getattr(ops, self.link)(values)
