"""Which networks a plan's strategies need, and which of them each strategy may choose from."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mlp_overlap.plans.plan import Plan
from mlp_overlap.plans.strategies import EPOCH, STOPPING, WIDTH, Space, Strategy

PATIENCES = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500)


def space_of(plan: Plan, strategy: Strategy) -> Space:
    """Return the values that a strategy gives each of `plan.chosen_knobs`, and the epoch."""
    kept = plan.knobs({}) | plan.arguments_in({}) | {EPOCH: plan.epochs}
    space = {knob: (kept.get(knob),) for knob in (*plan.chosen_knobs, EPOCH)}
    return space | plan.tune | dict.fromkeys(strategy.knobs, strategy.values)


def knobs_to_train(
    plan: Plan, widths: Sequence[int], strategies: Iterable[Strategy] | None = None
) -> list[dict[str, Any]]:
    """List the knobs of every network that the strategies need among these widths, once each.

    The largest network is always among them, since it shows whether training was long enough.
    """
    found: dict[tuple[Any, ...], None] = {}
    for strategy in strategies or (*plan.strategies, STOPPING):
        space = space_of(plan, strategy)
        own = [width for width in widths if width in (space[WIDTH] or widths)]
        ladders = (space[knob] or () for knob in plan.chosen_knobs[1:])
        found |= dict.fromkeys(itertools.product(own, *ladders))
    ordered = sorted(found, key=lambda values: values[0])
    return [dict(zip(plan.chosen_knobs, values, strict=True)) for values in ordered]


def count_candidates(plan: Plan) -> int:
    """Count the networks that each replicate of a setting trains, whichever widths are proposed."""
    largest = plan.largest_width
    return len(knobs_to_train(plan, range(largest - plan.n_widths + 1, largest + 1)))


def patiences_of(plan: Plan, knobs: dict[str, Any]) -> tuple[int, ...]:
    """Return the patiences to try on a network. Only the largest network gets any."""
    stopped = knobs in knobs_to_train(plan, [plan.largest_width], [STOPPING])
    return tuple(patience for patience in PATIENCES if stopped and patience < plan.epochs)


def ladder_of(plan: Plan, knob: str) -> tuple[Any, ...]:
    """Return every value that the plan gives a knob other than the width."""
    spaces = [space_of(plan, strategy) for strategy in (*plan.strategies, STOPPING)]
    listed = [value for space in spaces for value in space.get(knob) or ()]
    return tuple(dict.fromkeys(listed or plan.factors.get(knob, ())))


def cell_of(plan: Plan, knob: str, value: Any) -> Any:
    """Return a knob's value as tables hold it. A column is all numbers, or else all words."""
    others = () if knob in {WIDTH, EPOCH} else ladder_of(plan, knob)
    kinds = {type(other) for other in (value, *others)}
    return value if kinds == {int} else float(value) if kinds <= {int, float} else str(value)


def columns_of(plan: Plan, knobs: Mapping[str, Any]) -> dict[str, Any]:
    """Return the columns that tell a network's rows from those of the plan's other networks."""
    return {k: cell_of(plan, k, knobs[k]) for k in (*plan.chosen_knobs, *plan.recipe_factors)}
