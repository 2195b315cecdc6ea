"""What is true of a draft, found by the same route that a sweep of the saved plan takes."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from mlp_overlap._core.errors import InputError
from mlp_overlap.designer import drawing
from mlp_overlap.designer.draft import Draft, Keys, Measure, Pair, draft_of, plan_of, with_draft
from mlp_overlap.plans.loading import override
from mlp_overlap.plans.plan import Plan
from mlp_overlap.plans.settings import problem_of
from mlp_overlap.problems import GridProblem, NoisyProblem, Problem
from mlp_overlap.problems.overlap import LEAST_BAYES_ERROR


@dataclass(frozen=True)
class Truth:
    """One problem's numbers and pictures."""

    bayes_error: float
    sigma: float
    priors: list[float]
    posterior: str
    boundary: list[list[list[float]]]
    sample: list[list[list[float]]]


@dataclass(frozen=True)
class Preview:
    """The truth, or else the `obstacle` to it. `span` is the overlaps that a slider offers.

    `warning` says what saving would take out of the plan.
    """

    notes: list[str]
    warning: str
    span: Pair | None = None
    truth: Truth | None = None
    obstacle: str | None = None


def preview(keys: Keys, draft: Draft) -> Preview:
    (notes, warning), span = _remarks(keys, draft), None
    try:
        drawn = with_draft(keys, draft)
        # Found first, so that the slider can lead back from a Bayes error that is out of reach.
        span = _spans(drawn)[draft.measure]
        problem = _problem_at(drawn, draft.measure, draft.overlaps[draft.shown])
    except InputError as error:
        return Preview(notes, warning, span, obstacle=str(error))
    grid = _grid_of(problem)
    truth = Truth(
        problem.bayes_error,
        grid.sigma,
        [float(prior) for prior in problem.priors],
        drawing.posterior_image(problem, grid.bounds),
        drawing.boundary_lines(grid),  # Label noise does not move it.
        drawing.sample_points(problem, grid.bounds),
    )
    return Preview(notes, warning, span, truth)


def in_other_measure(keys: Keys, draft: Draft) -> tuple[Draft, str]:
    """Say the same overlaps, to four digits, as sigmas instead of Bayes errors or the reverse.

    One that has no counterpart, such as a Bayes error out of reach, moves to the slider's end.
    The sentence that comes with the draft tells of any that moved or became equal.
    """
    drawn = with_draft(keys, draft)
    low, high = _spans(drawn)["bayes_error"]
    floor, limit = _limits(_problem_at(drawn, "sigma", 1.0))

    moved = []

    def counterpart(overlap: float) -> float:
        given_sigma = draft.measure == "sigma"
        error = _problem_at(drawn, "sigma", overlap).bayes_error if given_sigma else overlap
        error = float(f"{error:.4g}") if given_sigma else error
        if not floor < error < limit:
            moved.append(f"{overlap:g}")
            error = float(np.clip(error, low, high))
        value = error if given_sigma else _grid_of(_problem_at(drawn, "bayes_error", error)).sigma
        return float(f"{value:.4g}")

    values = [counterpart(overlap) for overlap in draft.overlaps]
    distinct = tuple(dict.fromkeys(values))
    measure = "bayes_error" if draft.measure == "sigma" else "sigma"
    shown = distinct.index(values[draft.shown])
    remarks = []
    if moved:
        remarks.append(f"{', '.join(moved)} had no counterpart, and moved to the slider's end.")
    if len(distinct) < len(values):
        remarks.append(f"The {len(values)} overlaps became {len(distinct)}.")
    restated = draft.model_copy(update={"measure": measure, "overlaps": distinct, "shown": shown})
    return restated, " ".join([*remarks, "Switch back to restore them."] if remarks else [])


def _problem_at(keys: Keys, measure: Measure, overlap: float) -> Problem:
    # Irrelevant features change neither the posterior nor the Bayes error, and cannot be drawn.
    return problem_of(plan_of(override(keys, {measure: overlap, "irrelevant_features": 0})))


def _grid_of(problem: Problem) -> GridProblem:
    return cast(GridProblem, problem.problem if isinstance(problem, NoisyProblem) else problem)


def _limits(problem: Problem) -> Pair:
    """The Bayes error lies between the label noise and the error of naming the commonest class."""
    noise = problem.label_noise if isinstance(problem, NoisyProblem) else 0.0
    return noise + LEAST_BAYES_ERROR, 1 - float(max(problem.priors))


def _spans(keys: Keys) -> dict[Measure, Pair]:
    rough = _problem_at(keys, "sigma", 1.0)
    grid, (floor, limit) = _grid_of(rough), _limits(rough)
    pitches = np.diff(grid.bounds).ravel() / grid.layout.shape
    inset = (limit - floor) / 100  # Sigma runs to zero at one limit, and to infinity at the other.
    return {
        "sigma": (float(pitches.min()) / 20, float(pitches.max()) * 1.5),
        "bayes_error": (floor + inset, limit - inset),
    }


def _remarks(keys: Keys, draft: Draft) -> tuple[list[str], str]:
    """Return notes on what the plan says and the page has no control for, and any warning."""
    plan, notes, warning = plan_of(keys), [], ""
    layouts = len(plan.cells or [None]) * len(plan.layout_seed or [None])
    if layouts > 1 and draft.layout == draft_of(keys).layout:
        notes.append(f"This is the first of the plan's {layouts} random layouts.")
    elif layouts > 1:
        warning = f"Saving replaces the plan's {layouts} random layouts with this one."
    if any(noises := plan.label_noise):
        among = f", the first of {len(noises)} values" if len(noises) > 1 else ""
        notes.append(f"Shown with the plan's label_noise of {noises[0]:g}{among}.")
    if any(plan.irrelevant_features):
        notes.append("The plan's irrelevant features are not drawn.")
    if unknown := [key for key in keys if key not in Plan.model_fields]:
        notes.append(f"Unknown keys are kept as they are: {', '.join(unknown)}.")
    return notes, warning
