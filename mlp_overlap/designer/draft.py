"""The part of a plan that the page edits, and how it is read from a plan and put back."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from mlp_overlap._core.errors import InputError
from mlp_overlap.plans.loading import override, validate
from mlp_overlap.plans.plan import PROBLEM_KEYS, Plan
from mlp_overlap.plans.settings import layout_of
from mlp_overlap.problems import GridProblem
from mlp_overlap.problems.layouts import checked_layout, picture_of
from mlp_overlap.problems.problem import MAX_CLASSES

MAX_SIDE = 50  # Smaller cells could not be hit with a pointer.

_READ_KEYS = PROBLEM_KEYS | {"format", "irrelevant_features", "label_noise"}

Keys = Mapping[str, Any]  # What a plan file says, as `keys_of` returns it.
Measure = Literal["sigma", "bayes_error"]
Pair = tuple[float, float]


class Draft(BaseModel):
    """A problem in the making. Unlike a plan, it may lack a class or ask for the impossible.

    `overlaps` are values of `measure`, and the page draws the one at the index `shown`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    layout: list[list[int]]
    classes: Annotated[int, Field(ge=2, le=MAX_CLASSES)]
    bounds: tuple[Pair, Pair] = ((0, 1), (0, 1))
    measure: Measure
    overlaps: tuple[float, ...]
    shown: int = 0

    @model_validator(mode="after")
    def _check_parts_agree(self) -> Self:
        layout = checked_layout(self.layout)
        if max(layout.shape) > MAX_SIDE or layout.max() >= self.classes:
            raise ValueError(f"the layout is past {MAX_SIDE} cells an axis, or past its classes")
        if self.shown not in range(len(self.overlaps)):
            raise ValueError("shown must be the index of an overlap")
        return self


def plan_of(keys: Keys) -> Plan:
    """Return a plan of the problem alone, which must be a grid.

    No other key is looked at, so the editor never runs a model or a problem that a plan names.
    """
    if str(problem := keys.get("problem", "grid")).strip().lower() != "grid":
        raise InputError(f"The editor draws grids, but this plan's problem is {problem}.")
    return validate({key: value for key, value in keys.items() if key in _READ_KEYS})


def draft_of(keys: Keys) -> Draft:
    """Return the first problem of a plan, which must be a grid with two axes."""
    plan = plan_of(keys)
    layout = layout_of(plan)
    if layout.ndim != 2 or max(layout.shape) > MAX_SIDE:
        raise InputError(
            f"The editor draws grids with two axes of up to {MAX_SIDE} cells, "
            f"but this plan's grid is {'x'.join(map(str, layout.shape))}."
        )
    bounds: Any = plan.bounds
    return Draft(
        layout=layout.tolist(),
        classes=max(layout.max() + 1, 2),
        # The plan's own layout may be unfinished, so a stand-in spells its bounds out.
        bounds=GridProblem([[0, 1]], 1.0, bounds).bounds.tolist(),
        measure="sigma" if plan.sigma else "bayes_error",
        overlaps=plan.sigma or plan.bayes_error or (),
    )


def with_draft(keys: Keys, draft: Draft) -> dict[str, Any]:
    """Override only what the draft changed, so that an untouched random layout stays random."""
    _require_every_class(draft)
    before = draft_of(keys)
    changes: dict[str, Any] = {}
    if draft.layout != before.layout:
        layout = np.array(draft.layout)
        # A picture of one row or one column would not be read back as it was meant.
        changes["layout"] = picture_of(layout) if min(layout.shape) > 1 else draft.layout
    if draft.bounds != before.bounds:
        changes["bounds"] = [list(pair) for pair in draft.bounds]
    if (draft.measure, draft.overlaps) != (before.measure, before.overlaps):
        first, *others = draft.overlaps
        changes[draft.measure] = [first, *others] if others else first
    return override(keys, changes)


def _require_every_class(draft: Draft) -> None:
    missing = np.setdiff1d(range(draft.classes), draft.layout)
    if len(missing) == draft.classes:
        raise InputError("The grid is empty. Paint at least one cell with each class.")
    if len(missing):
        remedy = (
            "Paint one, or lower the number of classes."
            if draft.classes > 2
            else "Paint one: a problem needs at least two classes."
        )
        raise InputError(f"Class {missing[0]} has no cell. {remedy}")
