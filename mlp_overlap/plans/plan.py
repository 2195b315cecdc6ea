"""Every field of a plan, with its default. `docs/plans.md` says what each means."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from mlp_overlap._core.errors import InputError
from mlp_overlap.plans import fields as f
from mlp_overlap.problems.problem import MAX_CLASSES

FORMAT = 1
MAX_CHECKPOINTS = 2_000
MAX_SETTINGS = 500

OVERLAP_KEYS = {"sigma", "bayes_error"}
RANDOM_LAYOUT_KEYS = {"layout_seed", "empty_cells"}
_GRID_KEYS = {"cells", "classes", "bounds", "layout", "prototypes"} | RANDOM_LAYOUT_KEYS
_MIXTURE_KEYS = {"means", "labels", "weights", "spreads"}
PROBLEM_KEYS = OVERLAP_KEYS | _GRID_KEYS | _MIXTURE_KEYS
DATA_KEYS = PROBLEM_KEYS | {
    *("problem", "irrelevant_features", "label_noise"),
    *("train_size", "val_size", "test_size", "shared_test"),
}
_KEYS_OF = {"grid": _GRID_KEYS | OVERLAP_KEYS, "mixture": _MIXTURE_KEYS | OVERLAP_KEYS}

# In the order of expansion: the last varies fastest.
RECIPE_FACTORS = ("hidden_layers", "init_scale", "optimizer", "learning_rate", "weight_decay")
PROBLEM_FACTORS = (
    *("cells", "layout_seed", "irrelevant_features", "label_noise"),
    *("sigma", "bayes_error"),
)
FACTORS = (*RECIPE_FACTORS, "train_size", *PROBLEM_FACTORS)

# What decides how a network is built and trained. A builder's own arguments are knobs too.
KNOBS = (
    *("hidden_units", "hidden_layers", "activation", "loss", "init_scale"),
    *("optimizer", "learning_rate", "momentum", "weight_decay", "batch_size"),
)

ProblemKind = Literal["grid", "mixture", "waveform", "twonorm", "ringnorm", "ripley", "table"]


class Plan(BaseModel):
    """The validated description of a study. `load_plan` makes one; the defaults are `default`."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True)

    format: f.Whole = FORMAT
    name: str = Field("default", min_length=1, max_length=100, coerce_numbers_to_str=True)

    problem: f.Word[ProblemKind] = "grid"
    bayes_error: f.Factor[f.Positive] | None = None
    sigma: f.Factor[f.Positive] | None = None
    cells: f.Grids | None = None
    classes: Annotated[f.Whole, Field(ge=2, le=MAX_CLASSES)] | None = None
    empty_cells: f.Natural | None = None
    layout_seed: f.Factor[f.Seed] | None = None
    layout: f.Layout | None = None
    prototypes: tuple[f.Values[f.Whole], ...] | None = None
    bounds: tuple[f.Real | tuple[f.Real, f.Real], ...] | None = None
    means: tuple[tuple[f.Real, ...], ...] | None = None
    labels: f.Values[f.Natural] | None = None
    weights: f.Values[f.Positive] | None = None
    spreads: f.Values[f.Positive] | None = None
    irrelevant_features: f.Factor[f.Natural] = (0,)
    label_noise: f.Factor[Annotated[f.Real, Field(ge=0, lt=1)]] = (0.0,)

    replicates: Annotated[f.Count, Field(le=10_000)] = 40
    train_size: f.Factor[Annotated[f.Whole, Field(ge=2)]] = (500,)
    val_size: f.Count = 250
    test_size: f.Count = 5000
    shared_test: bool = False
    seed: f.Seed = 0

    hidden_units: f.Widths = f.WidthRange(2, 50)
    trials: Annotated[f.Whole, Field(ge=2, le=200)] = 10
    epochs: f.Epoch = 3000
    checkpoints: f.Checkpoints = f.Schedule(count=20)

    model: f.Builder | None = None
    hidden_layers: f.Factor[Annotated[f.Count, Field(le=16)]] = (1,)
    activation: f.Word[f.Activation] = "sigmoid"
    loss: f.Word[f.Loss] = "cross_entropy"
    init_scale: f.Factor[f.InitScale] = ("glorot",)
    optimizer: f.Factor[f.Word[f.Optimizer]] = ("adam",)
    learning_rate: f.Factor[f.Positive] = (0.02,)
    momentum: Annotated[f.Real, Field(ge=0, lt=1)] = 0.9
    weight_decay: f.Factor[Annotated[f.Real, Field(ge=0)]] = (0.0,)
    batch_size: f.BatchSize = "full"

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
        return {name: values for name in FACTORS if (values := getattr(self, name))}

    @property
    def varied(self) -> tuple[str, ...]:
        """The factors that have several values."""
        return tuple(name for name, values in self.factors.items() if len(values) > 1)

    def knobs(self, factors: Mapping[str, Any]) -> dict[str, Any]:
        """Return each knob's value in the setting with these `factors`, at the largest width."""
        own = {name: getattr(self, name) for name in KNOBS} | {"hidden_units": self.largest_width}
        return own | {n: factors.get(n, self.factors[n][0]) for n in KNOBS if n in self.factors}

    def to_dict(self) -> dict[str, Any]:
        """Return the resolved plan in plain types, a factor's only value without its list."""
        plain = self.model_dump(mode="json", exclude_none=True)
        return plain | {name: plain[name][0] for name in self.factors if name not in self.varied}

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
            raise InputError(f"{foreign[0]} does not apply to the problem {self.problem}.")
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
