"""The comparison that a shorter training would have given, from the curves already measured."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from mlp_overlap.comparison.choices import choose
from mlp_overlap.comparison.comparison import Comparison


def cut_short(comparison: Comparison, ending: int) -> Comparison:
    """Return the comparison as it would be had training ended at this checkpoint.

    Training does not depend on when it will end, so this is exact for the widths that were
    trained. A shorter search might have proposed other widths.
    """
    plan, measures = comparison.plan.model_copy(update={"epochs": ending}), comparison.measures
    return replace(comparison, plan=plan, measures=measures[measures["epoch"] <= ending])


def replay(comparison: Comparison, endings: Sequence[int]) -> pd.DataFrame:
    """Return the headline's interval for each of `endings`, and the share of settings too short."""
    pair = [s for s in comparison.plan.strategies if s.name in comparison.plan.pair]
    rows = []
    for shorter in (cut_short(comparison, ending) for ending in endings):
        verdict = shorter.judge(shorter.plan.pair, choose(shorter.measures, shorter.plan, pair))
        short = [stage.too_short for stage in shorter.stages.values()]
        rows.append(
            {
                "epoch": shorter.plan.epochs,
                "difference": verdict.difference,
                "ci_low": verdict.ci_low,
                "ci_high": verdict.ci_high,
                "too_short": sum(short) / len(short),
            }
        )
    return pd.DataFrame(rows)
