"""Expand a factorial plan into its settings."""

import itertools
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from mlp_overlap._core.arrays import IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap._core.progress import Progress
from mlp_overlap._core.samples import Sizes, Source
from mlp_overlap.plans.code import Code
from mlp_overlap.plans.limits import MAX_DATASET_VALUES, check_limit, check_size
from mlp_overlap.plans.plan import PROBLEM_FACTORS, Plan
from mlp_overlap.problems import (
    NAMED,
    GridProblem,
    MixtureProblem,
    NoisyProblem,
    Problem,
    check_problem,
    layouts,
)
from mlp_overlap.problems.draws import Draws
from mlp_overlap.problems.noisy import flip_rates

_QUIET_SECONDS = 2  # The Bayes error of a large grid takes a while to find.

Factors = Mapping[str, Any]  # One value of each factor.


@dataclass(frozen=True, eq=False)
class Cell:
    """What a result keeps of a setting. `factors` holds its value of each factor that varies.

    `information` is the `posterior_kl` of a classifier that ignores its inputs: all that there is
    to learn. A table has neither that nor a `bayes_error`.
    """

    index: int
    factors: Factors
    n_classes: int
    bayes_error: float | None
    information: float | None

    @property
    def label(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self.factors.items())


@dataclass(frozen=True, eq=False)
class Setting(Cell):
    """One combination of a plan's factors, with the `source` of its samples."""

    source: Source

    @property
    def problem(self) -> Problem | None:
        """The distribution behind the samples, unless they are a user's table."""
        return self.source.problem if isinstance(self.source, Draws) else None


def settings_of(
    plan: Plan, source: Source | None = None, progress: Progress | None = None
) -> tuple[Setting, ...]:
    """List a plan's settings, on its own problems or else on the one `source` given.

    Settings that differ only in their recipe share one source, and so their samples.
    """
    cells = list(cells_of(plan))
    if source:
        check_size(plan, len(cells), source.n_features, source.n_classes, source.sizes)
    sources = (
        [source] * len(cells) if source else _draws(plan, cells, progress or Progress(quiet=True))
    )
    return tuple(
        Setting(
            index,
            {name: _plain(cell[name]) if name == "cells" else cell[name] for name in plan.varied},
            samples.n_classes,
            round(samples.problem.bayes_error, 6) if isinstance(samples, Draws) else None,
            samples.problem.information if isinstance(samples, Draws) else None,
            samples,
        )
        for index, (cell, samples) in enumerate(zip(cells, sources, strict=True))
    )


def problem_of(plan: Plan, cell: Factors | None = None) -> Problem:
    """Build the problem of one cell of the plan, by default the first."""
    cell = cell or next(cells_of(plan))
    wanted, label_noise = cell.get("bayes_error"), cell["label_noise"]
    if wanted is not None and label_noise:
        # The plan's Bayes error is that of the problem as trained on, label noise included.
        rough = _clean_problem(plan, cell, sigma=1.0)
        kept = flip_rates(label_noise, rough.n_classes)[1]
        limit = label_noise + kept * (1 - max(rough.priors))
        if not label_noise < wanted < limit:
            raise InputError(
                f"bayes_error {wanted:g} cannot be reached: with label_noise {label_noise:g} "
                f"it must lie between {label_noise:g} and {limit:.4g}."
            )
        wanted = (wanted - label_noise) / kept
    problem = _clean_problem(plan, cell, cell.get("sigma"), wanted)
    if label_noise or cell["irrelevant_features"]:
        return NoisyProblem(problem, cell["irrelevant_features"], label_noise)
    return problem


def layout_of(plan: Plan, cell: Factors | None = None) -> IntArray:
    """Return the layout of one cell of a grid plan, by default the first."""
    cell = cell or next(cells_of(plan))
    if plan.layout is not None:
        layout = layouts.checked_layout(plan.layout)
        if cell.get("cells", layout.shape) != layout.shape:
            raise InputError(
                f"cells is {_plain(cell['cells'])}, but the layout is {_plain(layout.shape)}."
            )
    elif plan.prototypes is not None:
        layout = layouts.layout_from_lists(cell["cells"], plan.prototypes)
    else:
        classes, empty = plan.classes or 2, plan.empty_cells or 0
        layout = layouts.random_layout(cell["cells"], classes, empty, cell["layout_seed"])
    if plan.classes and plan.classes > layout.max() + 1:
        raise InputError(f"classes is {plan.classes}, but class {layout.max() + 1} has no cell.")
    if plan.classes and plan.classes <= layout.max():
        raise InputError(f"classes is {plan.classes}, but the layout has {layout.max() + 1}.")
    return layout


def cells_of(plan: Plan) -> Iterator[Factors]:
    factors = plan.factors
    for values in itertools.product(*factors.values()):
        yield dict(zip(factors, values, strict=True))


def _draws(plan: Plan, cells: list[Factors], progress: Progress) -> list[Source]:
    if isinstance(code := plan.problem, Code):
        plan = plan.model_copy(update={"problem": replace(code, given=_own_problem(code))})
    # Sizes are checked on quickly built stand-ins, because solving for every sigma takes time.
    rough = [_clean_problem(plan, {**cells[0], "cells": grid}, 1.0) for grid in plan.cells or ()]
    rough = rough or [_clean_problem(plan, cells[0], sigma=1.0)]
    n_features = max(problem.n_features for problem in rough) + max(plan.irrelevant_features)
    largest = Sizes(max(plan.train_size), plan.val_size, plan.test_size)
    check_size(plan, len(cells), n_features, rough[0].n_classes, largest)
    check_limit(
        plan.replicates * sum(largest) * (n_features + rough[0].n_classes),
        MAX_DATASET_VALUES,
        "values in one dataset (replicates × (train_size + val_size + test_size) × columns)",
    )

    problems: dict[object, Problem] = {}
    draws: dict[object, Source] = {}
    sources: list[Source] = []
    told = time.monotonic()
    for cell in cells:
        key = tuple(cell.get(name) for name in PROBLEM_FACTORS)
        if key not in problems:
            problems[key] = problem_of(plan, cell)
            found = (
                f"Setting {len(sources)} of {len(cells)}: Bayes error {problems[key].bayes_error:g}"
            )
            if time.monotonic() > told + _QUIET_SECONDS:
                progress.note(found)
                told = time.monotonic()
        sizes = largest._replace(train=cell["train_size"])
        fresh = Draws(problems[key], sizes, plan.seed, plan.replicates, plan.shared_test)
        sources.append(draws.setdefault((key, sizes), fresh))
    return sources


def _clean_problem(
    plan: Plan, cell: Factors, sigma: float | None, bayes_error: float | None = None
) -> Problem:
    bounds: Any = plan.bounds
    if isinstance(plan.problem, Code):
        own: Problem = plan.problem.value
        return own
    if plan.problem == "grid":
        return GridProblem(layout_of(plan, cell), sigma, bounds, bayes_error=bayes_error)
    if plan.problem == "mixture":
        means, labels = plan.means or (), plan.labels or ()
        spreads = plan.spreads or sigma
        return MixtureProblem(means, labels, spreads, plan.weights, bayes_error=bayes_error)
    if plan.problem == "table":
        raise InputError("problem: this plan is for a table. Run it with the command table.")
    return NAMED[plan.problem]()


def _own_problem(code: Code) -> Problem:
    """Take a user's problem, or call the class or function that makes it."""
    named = code.value
    try:
        problem = named() if callable(named) and not isinstance(named, Problem) else named
    except Exception as error:
        raise InputError(f"problem: {code.reference} cannot be made: {error!r}") from error
    if not isinstance(problem, Problem):
        raise InputError(f"problem: {code.reference} is not a subclass of mlp_overlap.Problem.")
    check_problem(problem)
    return problem


def _plain(grid: tuple[int, ...]) -> str:
    return "x".join(map(str, grid))
