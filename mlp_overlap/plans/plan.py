"""Every field of a plan, with its default. `docs/plans.md` says what each means."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from mlp_overlap._core.errors import InputError
from mlp_overlap.plans import fields as f
from mlp_overlap.plans.knobs import COMPILED_KNOBS, PERCEPTRON_KNOBS, Ladders, Strategies
from mlp_overlap.plans.knobs import KNOBS as KNOBS
from mlp_overlap.plans.strategies import DEFAULT, EPOCH, HEADLINE, NAMED, WIDTH
from mlp_overlap.problems.problem import MAX_CLASSES

FORMAT = 1
MAX_CHECKPOINTS = 2_000
MAX_SETTINGS = 500
MAX_REPLICATES = 10_000
MAX_LADDERS = 500

OVERLAP_KEYS = {"sigma", "bayes_error"}
RANDOM_LAYOUT_KEYS = {"layout_seed", "empty_cells"}
_GRID_KEYS = {"cells", "classes", "bounds", "layout", "prototypes"} | RANDOM_LAYOUT_KEYS
_MIXTURE_KEYS = {"means", "labels", "weights", "spreads"}
PROBLEM_KEYS = OVERLAP_KEYS | _GRID_KEYS | _MIXTURE_KEYS
DATA_KEYS = PROBLEM_KEYS | {
    *("problem", "irrelevant_features", "label_noise"),
    *("train_size", "val_size", "test_size", "shared_test"),
}
_KEYS_OF: dict[object, set[str]] = {
    "grid": _GRID_KEYS | OVERLAP_KEYS,
    "mixture": _MIXTURE_KEYS | OVERLAP_KEYS,
}

# In the order of expansion: the last varies fastest.
RECIPE_FACTORS = ("hidden_layers", "init_scale", "optimizer", "learning_rate", "weight_decay")
PROBLEM_FACTORS = (
    *("cells", "layout_seed", "irrelevant_features", "label_noise"),
    *("sigma", "bayes_error"),
)
FACTORS = (*RECIPE_FACTORS, "train_size", *PROBLEM_FACTORS)

_MEASURES = ("train_loss", "val_loss", "train_error", "test_error")
PROBLEM_METRICS = ("excess_error", "posterior_distance", "posterior_kl", *_MEASURES)
TABLE_METRICS = ("log_loss", "balanced_error", "auc", *_MEASURES)


def _key(default: Any, description: str) -> Any:
    """A key with a description is also an option of the command line."""
    return Field(default, description=description)


class Plan(BaseModel):
    """The validated description of a study. `load_plan` makes one; the defaults are `default`."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True)

    format: f.Whole = FORMAT
    name: str = Field("default", min_length=1, max_length=100, coerce_numbers_to_str=True)

    problem: f.AnyProblem = _key(
        "grid", "grid, mixture, waveform, twonorm, ringnorm, ripley, or your own as FILE.py:NAME."
    )
    bayes_error: f.Factor[f.Positive] | None = _key(
        None, "How much the classes overlap, as the least possible error, such as 0.1,0.3."
    )
    sigma: f.Factor[f.Positive] | None = _key(
        None, "The overlap as the standard deviation of each prototype."
    )
    cells: f.Grids | None = _key(None, "The cells on each axis of a grid, such as 4x4.")
    classes: Annotated[f.Whole, Field(ge=2, le=MAX_CLASSES)] | None = _key(
        None, "The classes of a random layout."
    )
    empty_cells: f.Natural | None = _key(None, "The empty cells of a random layout.")
    layout_seed: f.Factor[f.Seed] | None = _key(
        None, "Seeds of random layouts. Several are pooled in one verdict."
    )
    layout: f.Layout | None = None
    prototypes: tuple[f.Values[f.Whole], ...] | None = None
    bounds: tuple[f.Real | tuple[f.Real, f.Real], ...] | None = None
    means: tuple[tuple[f.Real, ...], ...] | None = None
    labels: f.Values[f.Natural] | None = None
    weights: f.Values[f.Positive] | None = None
    spreads: f.Values[f.Positive] | None = None
    irrelevant_features: f.Factor[f.Natural] = _key((0,), "Extra inputs that are pure noise.")
    label_noise: f.Factor[f.Share] = _key((0.0,), "The share of labels replaced by another class.")

    replicates: Annotated[f.Count, Field(le=MAX_REPLICATES)] = _key(
        40, "How often to repeat it all, on new samples or a new split of a table."
    )
    train_size: f.Factor[Annotated[f.Whole, Field(ge=2)]] = _key(
        (500,), "The training points of each replicate."
    )
    val_size: f.Count = _key(250, "The validation points, which guide every choice.")
    test_size: f.Count = _key(5000, "The test points, which only score.")
    shared_test: bool = False
    seed: f.Seed = _key(0, "The seed of the samples, the weights and the search.")

    model: f.Builder | None = _key(
        None, "A function that builds your own Keras model, as FILE.py:NAME or module:NAME."
    )
    arguments: Ladders = _key({}, "Values for that function's arguments, such as 'dropout: 0.2'.")
    hidden_units: f.Widths = _key(
        f.WidthRange(2, 50), "Widths, such as 2,5,50, or a range to search, such as 2:50."
    )
    hidden_layers: f.Factor[f.Depth] = _key((1,), "How many hidden layers have that width.")
    trials: Annotated[f.Whole, Field(ge=2, le=200)] = _key(
        10, "How many widths to train from a range."
    )
    epochs: f.Epoch = _key(3000, "Passes over the training sample.")
    checkpoints: f.Checkpoints = _key(
        f.Schedule(count=20), "When to measure: a count (log-spaced), a list of epochs, or every:N."
    )

    activation: f.Word[f.Activation] = _key("sigmoid", "sigmoid, tanh or relu.")
    loss: f.Word[f.Loss] | None = _key(
        "cross_entropy", "cross_entropy (softmax outputs) or squared_error (sigmoid outputs)."
    )
    init_scale: f.Factor[f.InitScale] = _key(
        ("glorot",), "glorot, or a number a for initial weights uniform on ±a."
    )
    optimizer: f.Factor[f.Word[f.Optimizer]] | None = _key(("adam",), "adam, momentum or sgd.")
    learning_rate: f.Factor[f.Positive] | None = _key((0.02,), "The optimizer's step size.")
    momentum: f.Share = _key(0.9, "Used by the optimizer momentum.")
    weight_decay: f.Factor[f.NonNegative] | None = _key(
        (0.0,), "Decoupled weight decay, as in Keras."
    )
    batch_size: f.BatchSize = _key("full", "full, or the rows of a mini-batch.")

    strategies: Strategies = _key(
        DEFAULT,
        f"What to compare: any of {', '.join(NAMED)}, or a knob with its values, such as "
        "'{learning_rate: [0.003, 0.02]}'.",
    )
    tune: Ladders = _key(
        {}, "Knobs that every strategy also chooses, such as 'learning_rate: [0.003, 0.02]'."
    )
    metric: f.Word[str] | None = _key(
        None, "The measure that verdicts compare: excess_error by default, or a table's log_loss."
    )

    @property
    def problem_name(self) -> str:
        problem = self.problem
        return problem if isinstance(problem, str) else re.split("[.:]", problem.reference)[-1]

    @property
    def score(self) -> str:
        """The measure that verdicts compare."""
        return self.metric or self._metrics[0]

    @property
    def pair(self) -> tuple[str, str]:
        """The two strategies that the headline compares."""
        names = [s.name for s in sorted(self.strategies, key=lambda s: s.hindsight)]
        return HEADLINE if set(HEADLINE) <= set(names) else (names[0], names[1])

    @property
    def chosen_knobs(self) -> tuple[str, ...]:
        """The knobs that tell a setting's networks apart. The width is always the first."""
        knobs = [WIDTH, *(knob for s in self.strategies for knob in s.knobs), *self.tune]
        return tuple(knob for knob in dict.fromkeys(knobs) if knob != EPOCH)

    @property
    def checkpoint_epochs(self) -> tuple[int, ...]:
        return self.checkpoints.epochs(self.epochs)

    @property
    def largest_width(self) -> int:
        widths = self.hidden_units
        return widths.high if isinstance(widths, f.WidthRange) else max(widths)

    @property
    def n_widths(self) -> int:
        """How many widths each setting trains."""
        widths = self.hidden_units
        return min(self.trials, len(widths)) if isinstance(widths, f.WidthRange) else len(widths)

    def ladder(self, share: float = 1.0) -> list[int]:
        """Return the listed widths, or `share` of a range's trials, log-spaced from end to end."""
        widths = self.hidden_units
        if not isinstance(widths, f.WidthRange):
            return list(widths)
        rungs = math.ceil(share * self.trials) if len(widths) > self.trials else len(widths)
        return f.log_spaced(widths.low, widths.high, rungs)

    @property
    def factors(self) -> dict[str, tuple[Any, ...]]:
        """The values of each factor that applies to this problem."""
        own = {name: values for name in FACTORS if (values := getattr(self, name))}
        return self.arguments | {k: v for k, v in own.items() if k not in self.arguments}

    @property
    def varied(self) -> tuple[str, ...]:
        """The factors that have several values."""
        return tuple(name for name, values in self.factors.items() if len(values) > 1)

    @property
    def recipe_factors(self) -> tuple[str, ...]:
        """The varied factors that change how a network is made, and not what it has to learn."""
        return tuple(name for name in self.varied if name in KNOBS or name in self.arguments)

    def knobs(self, factors: Mapping[str, Any]) -> dict[str, Any]:
        """Return each of `KNOBS` in the setting with these `factors`, at the largest width."""
        own = {name: getattr(self, name) for name in KNOBS} | {WIDTH: self.largest_width}
        listed = {name: values[0] for name, values in own.items() if isinstance(values, tuple)}
        ours = (factors.keys() & listed.keys()) - self.arguments.keys()
        return own | listed | {name: factors[name] for name in ours}

    def arguments_in(self, factors: Mapping[str, Any]) -> dict[str, Any]:
        """Return the builder's arguments in the setting with these `factors`."""
        return {name: factors.get(name, values[0]) for name, values in self.arguments.items()}

    def to_dict(self) -> dict[str, Any]:
        """Return the resolved plan in plain types, a factor's only value without its list."""
        unused = {key for key in ("arguments", "tune") if not getattr(self, key)}
        unused |= set(PERCEPTRON_KNOBS if self.model else ())
        plain = self.model_dump(mode="json", exclude_none=True, exclude=unused)
        return plain | {k: v[0] for k, v in plain.items() if k in FACTORS and len(v) == 1}

    @property
    def _metrics(self) -> tuple[str, ...]:
        return TABLE_METRICS if self.problem == "table" else PROBLEM_METRICS

    @model_validator(mode="before")
    @classmethod
    def _leave_to_the_model(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Unless the plan says otherwise, a user's model trains as it was compiled."""
        return dict.fromkeys(COMPILED_KNOBS) | given if "model" in given else given

    @model_validator(mode="before")
    @classmethod
    def _fill_in_the_grid(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A grid's defaults depend on what else is said about it."""
        if str(given.get("problem", "grid")).strip().lower() != "grid":
            return given
        defaults: dict[str, Any] = {}
        if not given.keys() & OVERLAP_KEYS:
            defaults |= {"bayes_error": (0.02, 0.1, 0.2, 0.3)}
        if not given.keys() & {"layout", "prototypes"}:
            defaults |= {"cells": "4x4", "classes": 2, "empty_cells": 0, "layout_seed": 0}
        return defaults | given

    @model_validator(mode="after")
    def _check_fields_agree(self) -> Self:
        given = {key for key in PROBLEM_KEYS if getattr(self, key) is not None}
        if foreign := sorted(given - _KEYS_OF.get(self.problem, set())):
            raise InputError(f"{foreign[0]} does not apply to the problem {self.problem_name}.")
        for rivals in (
            {"sigma", "bayes_error", "spreads"},
            *({"layout", "prototypes", key} for key in sorted(RANDOM_LAYOUT_KEYS)),
        ):
            if len(clash := sorted(given & rivals)) > 1:
                raise InputError(f"Give {clash[0]} or {clash[1]}, not both.")
        if self.prototypes is not None and len(self.cells or ()) != 1:
            raise InputError("prototypes needs the one grid that it counts in, such as cells: 4x4.")
        if self.problem == "mixture" and not (
            {"means", "labels"} <= given and given & {"sigma", "bayes_error", "spreads"}
        ):
            raise InputError("A mixture needs means, labels, and sigma, spreads or bayes_error.")
        if (count := self.checkpoints.most(self.epochs)) > MAX_CHECKPOINTS:
            raise InputError(f"checkpoints: {count:,} is past the limit of {MAX_CHECKPOINTS:,}.")
        if (count := math.prod(map(len, self.factors.values()))) > MAX_SETTINGS:
            product = " × ".join(f"{len(self.factors[name])} {name}" for name in self.varied)
            raise InputError(
                f"The plan expands to {count:,} settings ({product}), "
                f"past the limit of {MAX_SETTINGS}."
            )
        return self

    @model_validator(mode="after")
    def _check_the_comparison(self) -> Self:
        if self.score not in self._metrics:
            raise InputError(
                f"metric cannot be {self.metric}: this study measures {', '.join(self._metrics)}."
            )
        for knob in self.chosen_knobs:
            if knob in self.varied:
                raise InputError(
                    f"{knob} has several values, which makes it a factor, so a strategy or tune "
                    "cannot also choose it. Give it one value."
                )
            if knob in self.tune and any(knob in s.knobs for s in self.strategies):
                raise InputError(f"{knob} is in tune and in strategies. Take it out of one.")
        own = [s.knobs for s in self.strategies if not s.hindsight]
        if twice := [knobs[0] for knobs in own if own.count(knobs) > 1]:
            raise InputError(f"Two strategies choose {twice[0]}. Take one of them out.")
        ladders = [*self.tune.values(), *(s.values or () for s in self.strategies)]
        if math.prod(map(len, self.tune.values())) * max(map(len, ladders)) > MAX_LADDERS:
            raise InputError(f"tune and strategies list over {MAX_LADDERS:,} combinations.")
        return self
