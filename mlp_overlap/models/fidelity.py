"""Refuse a user's model that the engine would not train as Keras's own `fit` does."""

from typing import Any

import numpy as np

from mlp_overlap._core.errors import InputError
from mlp_overlap.models import backend
from mlp_overlap.models.built import Built
from mlp_overlap.models.isolation import isolated
from mlp_overlap.models.optimizers import CLIPPING, bare, set_rate


def check_faithful(built: Built) -> None:
    model, other = built.model, isolated(built.build)
    if type(model).train_step is not backend.keras.Model.train_step:
        raise InputError(
            "its model has a train_step of its own. mlp-overlap trains many networks together, "
            "and so cannot run it."
        )
    shared = set(map(id, model.trainable_weights)) & set(map(id, other.trainable_weights))
    if shared or (built.optimizer and built.optimizer is other.optimizer):
        raise InputError("each call must make a new model, with new layers and a new optimizer.")
    _check_randomness(built)
    _check_forward_pass(built, other)
    _check_loss(built, other)
    if built.optimizer:
        _check_optimizer(other.optimizer)
    built.compiles  # noqa: B018  It raises if the model cannot even be traced.


def _check_randomness(built: Built) -> None:
    x, state = built.probe()
    first, second = (isolated(lambda: built.call(state, x, True)[0], (seed,)) for seed in (1, 2))
    if not np.allclose(first, second, equal_nan=True):
        raise InputError(
            "a layer draws random numbers without a seed of its own, so networks could not be "
            "kept apart or repeated. Give the layer self.seed = keras.random.SeedGenerator(), "
            "and draw with keras.random and seed=self.seed."
        )


def _check_forward_pass(built: Built, model: Any) -> None:
    """`stateless_call` gives back changes to fixed weights only."""
    before = [variable.numpy() for variable in model.trainable_weights]
    model(built.probe()[0], training=True)
    for variable, value in zip(model.trainable_weights, before, strict=True):
        if not np.array_equal(variable.numpy(), value):
            raise InputError(
                f"calling its model changes the trainable weight {variable.path}, as spectral "
                "normalisation does. mlp-overlap trains many networks together, and so lets only "
                "the optimizer change those."
            )


def _check_loss(built: Built, model: Any) -> None:
    """A loss is measured row by row, so Keras's must be the mean of those, plus the penalties."""
    if type(model).compute_loss is not backend.keras.Model.compute_loss:
        raise InputError(
            "its model has a compute_loss of its own. Give compile a loss, and use add_loss for "
            "any further terms."
        )
    if not built.head.own:
        return
    x, state = built.probe()
    values = built.call(state, x, False)[0]
    targets = backend.tf.one_hot(np.arange(len(x)) % built.n_classes, built.n_classes)
    model(x)  # Its penalties are those of its last call.
    theirs = model.compute_loss(x, built.head.labels(targets), values)
    ours = np.mean(built.head.row_losses(targets, values)) + sum(map(np.sum, model.losses))
    if not np.allclose(theirs, ours, rtol=1e-2, equal_nan=True):
        raise InputError(
            "its loss must be a mean over the rows of a batch, with no other reduction and no "
            "loss_weights."
        )


def _check_optimizer(optimizer: Any) -> None:
    name, clips = type(optimizer).__name__, [key for key in CLIPPING if getattr(optimizer, key)]
    if hasattr(optimizer, "inner_optimizer"):
        problem = f"{name}: networks train in single precision, and need no scaling of the loss"
    elif optimizer.use_ema:
        problem = "use_ema, which swaps the weights only when a fit ends"
    elif clips and optimizer.gradient_accumulation_steps:
        problem = f"{clips[0]} together with gradient_accumulation_steps"
    elif not _is_elementwise(bare(optimizer)):
        problem = f"the optimizer {name}, whose step for one weight depends on others"
    else:
        return
    raise InputError(f"mlp-overlap trains many networks together, and so cannot use {problem}.")


def _is_elementwise(optimizer: Any) -> bool:
    """Whether a matrix takes the steps that its elements take on their own."""
    keras, rng = backend.keras, np.random.default_rng(0)
    start, *gradients = rng.normal(size=(3, 2, 2)).astype(np.float32)
    whole = keras.Variable(start, dtype="float32", name="whole")
    corner = keras.Variable(start[0, :1], dtype="float32", name="corner")
    set_rate(optimizer, 0.1)
    for gradient in gradients:
        optimizer.apply([*map(backend.tf.constant, (gradient, gradient[0, :1]))], [whole, corner])
    return bool(np.allclose(whole.numpy()[0, :1], corner.numpy(), atol=1e-6))
