"""What decides how a network is built and trained, and the ways that people list its values."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter, ValidationError

from mlp_overlap._core.errors import InputError
from mlp_overlap.plans import fields as f
from mlp_overlap.plans.files import parse_plan, plain_key
from mlp_overlap.plans.strategies import NAMED, Strategy

# A builder's own arguments are knobs too.
KNOBS: dict[str, Any] = {
    "hidden_units": f.Natural,
    "hidden_layers": f.Depth,
    "activation": Annotated[f.Activation, f.AS_WORD],
    "loss": Annotated[f.Loss, f.AS_WORD],
    "init_scale": f.InitScale,
    "optimizer": Annotated[f.Optimizer, f.AS_WORD],
    "learning_rate": f.Positive,
    "momentum": f.Share,
    "weight_decay": f.NonNegative,
    "batch_size": f.BatchSize,
}
PERCEPTRON_KNOBS = ("hidden_layers", "activation", "init_scale")
COMPILED_KNOBS = ("loss", "optimizer", "learning_rate", "weight_decay")

MAX_STRATEGIES = 10

_NOT_TO_CHOOSE = {
    "hidden_units": "list the widths in the key hidden_units",
    "loss": "choices are made by the validation loss, which must mean the same for all",
    **dict.fromkeys(("epoch", "epochs"), "list the epochs in the key checkpoints"),
}


def _ladder(knob: str, values: Any, of_builder: bool) -> tuple[Any, ...]:
    """Check the values listed for a knob. Any that a builder may take need only be plain."""
    if knob not in KNOBS or (of_builder and knob in PERCEPTRON_KNOBS):
        if not (of_builder and knob.isidentifier()):
            hint = f.suggestion(knob, KNOBS)
            if knob in NAMED:
                hint = f" Did you mean {NAMED[knob].knobs[0]}?"
            raise InputError(
                f"{knob} is not a knob.{hint} The knobs are "
                f"{', '.join(name for name in KNOBS if name not in _NOT_TO_CHOOSE)}, and the "
                "arguments of a model of your own."
            )
        several = isinstance(values, list | tuple | range | np.ndarray)
        return f.distinct(tuple(map(plain_value, f.as_list(values) if several else [values])))
    try:
        return TypeAdapter[tuple[Any, ...]](f.Factor[KNOBS[knob]]).validate_python(values)  # type: ignore[valid-type]
    except ValidationError as error:
        raise f.refusal(error, knob) from None


def plain_value(value: Any) -> Any:
    """Return a builder's argument in a form that can be saved, compared and hashed."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple):
        return tuple(map(plain_value, value))
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise ValueError(f"{value!r} is not a finite number, a word or a list of those")


def _chosen(knob: str, values: Any, of_builder: bool) -> tuple[Any, ...]:
    if knob in _NOT_TO_CHOOSE:
        raise InputError(f"{knob} cannot be chosen in this way: {_NOT_TO_CHOOSE[knob]}.")
    return _ladder(knob, values, of_builder)


def structure(value: Any, key: str, brackets: str) -> Any:
    """Read an option as the YAML that a plan would hold. Its outer brackets may be left out."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    whole = text if text.startswith(brackets[0]) else text.join(brackets)
    try:
        return parse_plan(f"{key}: {whole}", key)[key]
    except InputError:
        raise InputError(
            f"{key} cannot be read: {value!r}. Write a knob and its values as "
            "{learning_rate: [0.01, 0.1]}, with a space after the colon."
        ) from None


def _name(spelling: Any) -> str:
    """Our own names may be spelled freely. A builder's arguments are taken as written."""
    name = plain_key(spelling)
    return name if name in KNOBS or name in NAMED else str(spelling).strip()


def _as_strategies(value: Any, info: Any) -> tuple[Strategy, ...]:
    items = structure(value, info.field_name, "[]")
    found = []
    for item in [items] if isinstance(items, Mapping) else f.as_list(items):
        if not isinstance(item, Mapping):
            if (name := _name(item)) not in NAMED:
                raise InputError(
                    f"{item} is not a strategy.{f.suggestion(name, NAMED)} Give one of "
                    f"{', '.join(NAMED)}, or a knob with its values, as {{batch_size: [16, 64]}}."
                )
            found.append(NAMED[name])
            continue
        for name, values in ((_name(key), values) for key, values in item.items()):
            knob = NAMED[name].knobs[0] if name in NAMED else name
            found.append(Strategy.of(name, _chosen(knob, values, bool(info.data.get("model")))))
    f.distinct(tuple(strategy.name for strategy in found))
    if len(found) > MAX_STRATEGIES:
        raise ValueError(f"a comparison takes {MAX_STRATEGIES} strategies at most")
    return tuple(found)


def _as_ladders(value: Any, info: Any) -> dict[str, tuple[Any, ...]]:
    ladders = structure(value, info.field_name, "{}")
    if not isinstance(ladders, Mapping) or any(v is None for v in ladders.values()):
        raise ValueError("give each knob with its values, such as {learning_rate: [0.01, 0.1]}")
    of_builder = bool(info.data.get("model"))
    if ladders and info.field_name == "arguments" and not of_builder:
        raise InputError("arguments are for a function of your own: name it in model.")
    read = _chosen if info.field_name == "tune" else _ladder
    return {_name(key): read(_name(key), values, of_builder) for key, values in ladders.items()}


Strategies = Annotated[
    tuple[Strategy, ...],
    PlainValidator(_as_strategies),
    PlainSerializer(lambda strategies: [strategy.to_plain() for strategy in strategies]),
]
Ladders = Annotated[dict[str, tuple[Any, ...]], PlainValidator(_as_ladders), PlainSerializer(dict)]
