"""What each replicate chooses under each strategy, and which of its networks failed to train."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mlp_overlap.plans import Plan
from mlp_overlap.plans.spaces import cell_of, space_of
from mlp_overlap.plans.strategies import EPOCH, WIDTH, Strategy

PAIR = ["setting", "replicate"]
_STALL_RATIO = 1.5
_STALL_GAP = 0.05  # As a share of the loss at chance: near zero loss, a ratio alone means little.


def open_to(rows: pd.DataFrame, plan: Plan, strategy: Strategy) -> pd.DataFrame:
    """Return the rows that a strategy may choose from, going by the knobs that they hold."""
    allowed = pd.Series(True, index=rows.index)
    for knob, values in space_of(plan, strategy).items():
        if values and knob in rows and not strategy.hindsight:
            allowed &= rows[knob].isin([cell_of(plan, knob, value) for value in values])
    return rows[allowed]


def choose(
    measures: pd.DataFrame,
    plan: Plan,
    strategies: Iterable[Strategy] | None = None,
    by: str = "val_loss",
) -> pd.DataFrame:
    """Return each replicate's row with the lowest `by` among those open to each strategy.

    A diverged checkpoint is never chosen, so a replicate has no row for a strategy whose
    candidates all diverged.
    """
    finite = measures[np.isfinite(measures[by])]
    chosen = [
        lowest(open_to(finite, plan, strategy), by).assign(strategy=strategy.name)
        for strategy in strategies or plan.strategies
    ]
    choices = pd.concat(chosen).sort_values(PAIR, kind="stable", ignore_index=True)
    return choices[[*PAIR, "strategy", *measures.columns.drop(PAIR)]]


def lowest(measures: pd.DataFrame, by: str = "val_loss") -> pd.DataFrame:
    """Return each replicate's row with the lowest `by`. Ties go to fewer units, then epochs."""
    tied = measures[measures[by] == measures.groupby(PAIR)[by].transform("min")]
    return tied.sort_values([*PAIR, WIDTH, EPOCH], kind="stable").drop_duplicates(PAIR)


def choose_with_oracle(measures: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Add `at_edge`, and as `oracle_*` what choosing on the test sample gives, as Verley did."""
    oracle = choose(measures, plan, by="test_error").set_index([*PAIR, "strategy"])
    oracle = oracle.filter(dict.fromkeys([WIDTH, EPOCH, "test_error", "excess_error", plan.score]))
    choices = choose(measures, plan).join(oracle.add_prefix("oracle_"), on=[*PAIR, "strategy"])
    of_widths = choices["strategy"].isin([s.name for s in plan.strategies if WIDTH in s.knobs])
    ends = measures[WIDTH].agg(["min", "max"])
    return choices.assign(at_edge=choices[WIDTH].isin(ends) & of_widths)


def costs_of(work: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Sum, by setting, the `work` of the candidates that each strategy would have trained alone.

    A strategy that stops early pays for every epoch: it must reach the last before it can choose.
    """
    return pd.DataFrame(
        {
            f"cost_{strategy.name}": open_to(work, plan, strategy).groupby("setting")["work"].sum()
            for strategy in plan.strategies
        }
    )


def failures(measures: pd.DataFrame, plan: Plan, chance_loss: float) -> pd.DataFrame:
    """Say for each network whether it `diverged`, and whether it `stalled`.

    A network stalled if its best training loss is far above that of a narrower one on the same
    sample: it could have done as well, so the optimizer is at fault and not the width.
    """
    alike = [*PAIR, *plan.chosen_knobs[1:]]
    losses = measures.groupby([*alike, WIDTH])["train_loss"]
    best, diverged = losses.min(), losses.count() < losses.size()
    narrower = best.fillna(np.inf).groupby(alike).cummin().groupby(alike).shift()
    far_above = (best > _STALL_RATIO * narrower) & (best - narrower > _STALL_GAP * chance_loss)
    return pd.DataFrame({"diverged": diverged, "stalled": far_above & ~diverged}).reset_index()
