"""The kinds of value in a plan, and the ways that people spell them."""

import difflib
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationError,
)

from mlp_overlap._core.errors import InputError
from mlp_overlap.plans.code import Code
from mlp_overlap.problems import Problem
from mlp_overlap.problems.layouts import checked_layout, layout_from_picture

MAX_HIDDEN_UNITS = 4_096
MAX_EPOCHS = 10_000_000
MAX_HIDDEN_LAYERS = 16
MAX_RANGE = 10_000

T = TypeVar("T")


def refusal(error: ValidationError, key: str = "") -> InputError:
    """Put the first fault that pydantic found into one sentence."""
    first = error.errors()[0]
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return cause
    rule = str(cause or first["msg"]).replace("Input should", "it must")
    value = repr(first["input"])[:60].strip("'")
    return InputError(f"{key or first['loc'][0]} cannot be {value or 'empty'}: {rule}.")


def suggestion(name: str, known: Iterable[str]) -> str:
    """Offer the name that was probably meant, but only if it is really close."""
    nearest = difflib.get_close_matches(name, sorted({*known} - {name}), n=1, cutoff=0.8)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def as_list(value: Any) -> Any:
    """Take one value, a collection, or the command line's `a,b,c`."""
    if isinstance(value, str):
        items = [item.strip() for item in value.strip("[] ").split(",")]
        if len(items) > 1 and any(re.fullmatch(r"0\d+", item) for item in items):
            raise ValueError("commas separate values, so write numbers as 0.05 or 1000")
        return items
    if isinstance(value, range) and value[MAX_RANGE:]:
        raise ValueError(f"a range may hold {MAX_RANGE:,} values at most")
    if isinstance(value, np.ndarray):
        return value.tolist()
    return value if isinstance(value, list | tuple | range) else [value]


def distinct(values: tuple[T, ...]) -> tuple[T, ...]:
    if not values:
        raise ValueError("give at least one value")
    if len(set(values)) < len(values):
        raise ValueError("a value is listed twice")
    return values


def _as_word(value: Any) -> Any:
    return re.sub(r"[- ]", "_", value.strip().lower()) if isinstance(value, str) else value


def _as_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    if isinstance(value, str) and re.fullmatch(r"[\d.]+[eE]\+?\d{1,2}", value.strip()):
        return float(value)  # So that 1e3 may count epochs.
    return value


AS_WORD = BeforeValidator(_as_word)
Word = Annotated[T, AS_WORD]
Whole = Annotated[int, BeforeValidator(_as_number)]
Real = Annotated[float, BeforeValidator(_as_number), Field(allow_inf_nan=False)]
Count = Annotated[Whole, Field(ge=1)]
Natural = Annotated[Whole, Field(ge=0)]
Positive = Annotated[Real, Field(gt=0)]
NonNegative = Annotated[Real, Field(ge=0)]
Share = Annotated[Real, Field(ge=0, lt=1)]
Depth = Annotated[Count, Field(le=MAX_HIDDEN_LAYERS)]
Seed = Annotated[Natural, Field(lt=2**31)]
Epoch = Annotated[Count, Field(le=MAX_EPOCHS)]
Values = Annotated[tuple[T, ...], BeforeValidator(as_list)]
# A factor has one value or several. Several multiply the plan's settings.
Factor = Annotated[Values[T], AfterValidator(distinct)]

Activation = Literal["sigmoid", "tanh", "relu"]
Loss = Literal["cross_entropy", "squared_error"]
Optimizer = Literal["adam", "momentum", "sgd"]
ProblemKind = Literal["grid", "mixture", "waveform", "twonorm", "ringnorm", "ripley", "table"]


def _word_or(word: str, number: Any) -> PlainValidator:
    adapter = TypeAdapter(number)

    def validate(value: Any) -> Any:
        try:
            return word if _as_word(value) == word else adapter.validate_python(value)
        except ValueError:
            raise ValueError(f"it must be {word} or a number above 0") from None

    return PlainValidator(validate)


_AS_IT_IS = PlainSerializer(lambda value: value)
InitScale = Annotated[Literal["glorot"] | float, _word_or("glorot", Positive), _AS_IT_IS]
BatchSize = Annotated[Literal["full"] | int, _word_or("full", Count), _AS_IT_IS]


def _as_code(value: Any) -> Code:
    if isinstance(value, Code):
        return value
    if isinstance(value, str) and (parts := re.fullmatch(r"(.+):([^:]+)", value.strip())):
        place = Path(parts[1]).expanduser().absolute() if parts[1].endswith(".py") else parts[1]
        return Code(f"{place}:{parts[2]}")
    if hasattr(value, "get_weights") and not isinstance(value, type):
        raise ValueError("give a function that builds a model of any size, not a built model")
    if not callable(value):
        raise ValueError("give a function, FILE.py:NAME or module:NAME")
    return Code.of(value)


def _as_problem(value: Any) -> Any:
    if isinstance(value, str) and ":" not in value:
        if _as_word(value) not in get_args(ProblemKind):
            raise ValueError(f"it must be {', '.join(get_args(ProblemKind)[:-1])} or FILE.py:NAME")
        return _as_word(value)
    return Code.of(value) if isinstance(value, Problem) else _as_code(value)


_BY_NAME = PlainSerializer(lambda value: value.reference if isinstance(value, Code) else value)
Builder = Annotated[Code, PlainValidator(_as_code), _BY_NAME]
AnyProblem = Annotated[ProblemKind | Code, PlainValidator(_as_problem), _BY_NAME]


def _as_grids(value: Any) -> Any:
    """`4x4` and `[4, 4]` are one grid; `[3x3, 4x4]` and `[[3, 3], [4, 4]]` are two."""
    if isinstance(value, int):
        raise ValueError(f"give the cells on each axis, as {value}x{value}, or [{value}] for one")
    items = as_list(value)
    if all(str(item).isdecimal() for item in items):
        return [items]
    return [re.split(r"\s*[xX×]\s*", item) if isinstance(item, str) else item for item in items]


Grids = Annotated[
    tuple[Annotated[tuple[Count, ...], Field(min_length=1)], ...],
    BeforeValidator(_as_grids),
    AfterValidator(distinct),
]


def _as_layout(value: Any) -> Any:
    return (layout_from_picture if isinstance(value, str) else checked_layout)(value).tolist()


Layout = Annotated[list[Any], BeforeValidator(_as_layout)]


@dataclass(frozen=True)
class WidthRange:
    """Every width from `low` to `high`, for a search to choose among."""

    low: int
    high: int

    def __len__(self) -> int:
        return self.high - self.low + 1

    def __str__(self) -> str:
        return f"{self.low}:{self.high}"


_WIDTHS = TypeAdapter[tuple[int, ...]](Factor[Annotated[Natural, Field(le=MAX_HIDDEN_UNITS)]])


def _as_widths(value: Any) -> tuple[int, ...] | WidthRange:
    if ":" not in str(value):
        return tuple(sorted(_WIDTHS.validate_python(value)))
    ends = re.fullmatch(r"\s*(\d+)\s*:\s*(\d+)\s*", str(value))
    if not ends or not int(ends[1]) < int(ends[2]) <= MAX_HIDDEN_UNITS:
        raise ValueError(f"a range is LOW:HIGH, with LOW < HIGH ≤ {MAX_HIDDEN_UNITS}")
    return WidthRange(int(ends[1]), int(ends[2]))


Widths = Annotated[
    tuple[int, ...] | WidthRange,
    PlainValidator(_as_widths),
    PlainSerializer(lambda widths: str(widths) if isinstance(widths, WidthRange) else widths),
]


@dataclass(frozen=True)
class Schedule:
    """When to measure: `count` log-spaced epochs, `every` so many, and `at` listed ones."""

    count: int = 0
    every: int = 0
    at: tuple[int, ...] = ()

    def most(self, last: int) -> int:
        """Bound the number of checkpoints without listing them."""
        return min(last, self.count + (last // self.every if self.every else 0) + len(self.at))

    def epochs(self, last: int) -> tuple[int, ...]:
        regular = range(self.every, last, self.every) if self.every else ()
        listed = (epoch for epoch in self.at if epoch < last)
        first = math.ceil(last / 300)  # Earlier still, a network has learnt nothing.
        spaced = log_spaced(first if self.count <= last - first else 1, last, self.count)
        return tuple(sorted({*spaced, *regular, *listed, last}))

    def to_plain(self) -> Any:
        if self.every:
            return {"every": self.every} | ({"at": list(self.at)} if self.at else {})
        return self.count or list(self.at)


def log_spaced(low: int, high: int, count: int) -> list[int]:
    """Return `count` distinct whole numbers, or all that there are, evenly spaced in logarithm."""
    count = min(count, high - low + 1)
    if count < 2:
        return [high] * count
    values = [low]
    for left in range(count - 1, 0, -1):
        previous = values[-1]
        step = round(previous * (high / previous) ** (1 / left)) if previous else 1
        values.append(high if left == 1 else min(max(step, previous + 1), high - left + 1))
    return values


_EPOCHS = TypeAdapter[tuple[int, ...]](Factor[Epoch])


def _as_schedule(value: Any) -> Schedule:
    if isinstance(value, Schedule):
        return value
    if isinstance(value, str) and (every := re.fullmatch(r"(?i)every[\s:=]*(.+)", value.strip())):
        value = {"every": every[1]}
    if isinstance(value, dict):
        parts = {_as_word(key): _EPOCHS.validate_python(part) for key, part in value.items()}
        if not parts.keys() <= {"every", "at"} or len(parts.get("every", ())) != 1:
            raise ValueError("give a count, a list of epochs, or `every: N` with an optional `at`")
        return Schedule(every=parts["every"][0], at=parts.get("at", ()))
    epochs = _EPOCHS.validate_python(value)
    listed = len(epochs) > 1 or isinstance(value, list | tuple) or str(value).startswith("[")
    return Schedule(at=epochs) if listed else Schedule(count=epochs[0])


Checkpoints = Annotated[Schedule, PlainValidator(_as_schedule), PlainSerializer(Schedule.to_plain)]
