"""Every field of a plan, with its default and what it means."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from mlp_overlap.errors import InputError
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
_KEYS_OF = {"grid": _GRID_KEYS | OVERLAP_KEYS, "mixture": _MIXTURE_KEYS | OVERLAP_KEYS}

# In the order of expansion: the last varies fastest.
RECIPE_FACTORS = ("init_scale", "optimizer", "learning_rate", "weight_decay")
PROBLEM_FACTORS = (
    *("cells", "layout_seed", "irrelevant_features", "label_noise"),
    *("sigma", "bayes_error"),
)
FACTORS = (*RECIPE_FACTORS, "train_size", *PROBLEM_FACTORS)

ProblemKind = Literal["grid", "mixture", "waveform", "twonorm", "ringnorm", "ripley"]


class Plan(BaseModel):
    """The validated description of a study. `load_plan` makes one; the defaults are `default`."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True)

    format: f.Whole = Field(FORMAT, description="The version of the plan format.")
    name: str = Field(
        "default", min_length=1, max_length=100, coerce_numbers_to_str=True,
        description="What the study is called in MLflow.",
    )  # fmt: skip

    problem: f.Word[ProblemKind] = Field(
        "grid", description="grid, mixture, waveform, twonorm, ringnorm or ripley."
    )
    bayes_error: f.Factor[f.Positive] | None = Field(
        None, description="Overlaps as Bayes errors, such as 0.1,0.3. Sigma is solved for."
    )
    sigma: f.Factor[f.Positive] | None = Field(
        None, description="Overlaps as the standard deviation of each prototype."
    )
    cells: f.Grids | None = Field(None, description="Cells on each axis of a grid, such as 4x4.")
    classes: Annotated[f.Whole, Field(ge=2, le=MAX_CLASSES)] | None = Field(
        None, description="Classes of a grid."
    )
    empty_cells: f.Natural | None = Field(None, description="Empty cells of a random layout.")
    layout_seed: f.Factor[f.Seed] | None = Field(
        None, description="Seeds of random layouts. Several are pooled in one verdict."
    )
    layout: f.Layout | None = None
    prototypes: tuple[f.Values[f.Whole], ...] | None = None
    bounds: tuple[f.Real | tuple[f.Real, f.Real], ...] | None = None
    means: tuple[tuple[f.Real, ...], ...] | None = None
    labels: f.Values[f.Natural] | None = None
    weights: f.Values[f.Positive] | None = None
    spreads: f.Values[f.Positive] | None = None
    irrelevant_features: f.Factor[f.Natural] = Field(
        (0,), description="Extra inputs that are pure noise."
    )
    label_noise: f.Factor[Annotated[f.Real, Field(ge=0, lt=1)]] = Field(
        (0.0,), description="Share of labels replaced by another class."
    )

    replicates: Annotated[f.Count, Field(le=10_000)] = Field(
        40, description="Independent draws of the samples and initial weights."
    )
    train_size: f.Factor[Annotated[f.Whole, Field(ge=2)]] = Field(
        (500,), description="Training points of each replicate."
    )
    val_size: f.Count = Field(250, description="Validation points, which guide every choice.")
    test_size: f.Count = Field(5000, description="Test points, which guide none.")
    shared_test: bool = False
    seed: f.Seed = Field(0, description="Seed of the samples, the weights and the search.")

    hidden_units: f.Widths = Field(
        f.WidthRange(2, 50), description="Widths to try, such as 2,5,50, or a range such as 2:50."
    )
    trials: Annotated[f.Whole, Field(ge=2, le=200)] = Field(
        10, description="Distinct widths to train from a range."
    )
    epochs: f.Epoch = Field(3000, description="Passes over the training sample.")
    checkpoints: f.Checkpoints = Field(
        f.Schedule(count=20), description="A count (log-spaced), a list of epochs, or every:N."
    )

    activation: f.Word[f.Activation] = Field("sigmoid", description="sigmoid, tanh or relu.")
    loss: f.Word[f.Loss] = Field(
        "cross_entropy", description="cross_entropy (softmax outputs) or squared_error (sigmoid)."
    )
    init_scale: f.Factor[f.InitScale] = Field(
        ("glorot",), description="glorot, or a for initial weights uniform on ±a."
    )
    optimizer: f.Factor[f.Word[f.Optimizer]] = Field(
        ("adam",), description="adam, momentum or sgd."
    )
    learning_rate: f.Factor[f.Positive] = Field((0.02,), description="The optimizer's step size.")
    momentum: Annotated[f.Real, Field(ge=0, lt=1)] = Field(
        0.9, description="Used by the optimizer momentum."
    )
    weight_decay: f.Factor[Annotated[f.Real, Field(ge=0)]] = Field(
        (0.0,), description="Decoupled weight decay, as in Keras."
    )
    batch_size: f.BatchSize = Field("full", description="full, or the rows of a mini-batch.")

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

    @property
    def factors(self) -> dict[str, tuple[Any, ...]]:
        """The values of each factor that applies to this problem."""
        return {name: values for name in FACTORS if (values := getattr(self, name))}

    @property
    def varied(self) -> tuple[str, ...]:
        """The factors that have several values."""
        return tuple(name for name, values in self.factors.items() if len(values) > 1)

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
