"""The optimizer that a user's model was compiled with, made ready for a population."""

from typing import Any

from mlp_overlap.models import backend

CLIPPING = ("clipnorm", "global_clipnorm", "clipvalue")


def bare(optimizer: Any) -> Any:
    """Strip it of clipping and of exceptions to decay, which the architecture sees to itself."""
    if optimizer.built:  # The builder loaded a trained model.
        optimizer = type(optimizer).from_config(optimizer.get_config())
    for name in CLIPPING:
        setattr(optimizer, name, None)
    optimizer.exclude_from_weight_decay()
    return optimizer


def rate_of(optimizer: Any) -> Any:
    """Return the learning rate, or the schedule itself."""
    rate = optimizer._learning_rate  # The public attribute gives only a schedule's present value.
    return rate if callable(rate) else float(rate.numpy())


def set_rate(optimizer: Any, rate: Any) -> None:
    """Make it read its rate from a tensor or a variable, even if it had a schedule."""

    class Given(backend.keras.optimizers.schedules.LearningRateSchedule):  # type: ignore
        def __call__(self, step: Any) -> Any:
            return backend.tf.convert_to_tensor(rate)

    optimizer.learning_rate = Given()
