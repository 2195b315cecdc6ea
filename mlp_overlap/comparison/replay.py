"""The comparison that a shorter training would have given, from the curves already measured."""

from collections.abc import Sequence

import pandas as pd

from mlp_overlap.comparison.choices import PAIR, choose
from mlp_overlap.comparison.comparison import Comparison


def replay(comparison: Comparison, endings: Sequence[int]) -> pd.DataFrame:
    """Return the headline's interval for each of `endings`, had training stopped at that epoch.

    Training does not depend on when it will end, so this is exact for the widths that were
    trained. A shorter search might have proposed other widths.
    """
    measures = comparison.measures[[*PAIR, "hidden_units", "epoch", "val_loss", comparison.score]]
    widest = measures["hidden_units"] == comparison.plan.largest_width
    rows = []
    for ending in endings:
        # Only the candidates of `size` and `duration`: the rest would cost time and change nothing.
        candidates = (measures["epoch"] == ending) | (widest & (measures["epoch"] < ending))
        choices = choose(measures[candidates])
        verdict = comparison.judge(choices)
        stops = choices.loc[choices["strategy"] == "duration", "epoch"]
        rows.append(
            {
                "epoch": ending,
                "difference": verdict.difference,
                "ci_low": verdict.ci_low,
                "ci_high": verdict.ci_high,
                "at_last_epoch": (stops == ending).mean(),
            }
        )
    return pd.DataFrame(rows)
