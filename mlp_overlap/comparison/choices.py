"""What each replicate chooses under each strategy, and which of its networks failed to train."""

import numpy as np
import pandas as pd

from mlp_overlap.search.studies import STRATEGIES

PAIR = ["setting", "replicate"]
_STALL_RATIO = 1.5
_STALL_GAP = 0.05  # As a share of the loss at chance: near zero loss, a ratio alone means little.


def choose(measures: pd.DataFrame, by: str = "val_loss") -> pd.DataFrame:
    """Return each replicate's row with the lowest `by` among those open to each strategy.

    Ties go to fewer units, then to fewer epochs. A diverged checkpoint is never chosen, so a
    replicate has no row for a strategy whose candidates all diverged.
    """
    candidates = {
        "size": measures["epoch"] == measures["epoch"].max(),
        "duration": measures["hidden_units"] == measures["hidden_units"].max(),
        "joint": True,
    }
    finite = np.isfinite(measures[by])
    chosen = [
        lowest(measures[finite & candidates[strategy]], by).assign(strategy=strategy)
        for strategy in STRATEGIES
    ]
    choices = pd.concat(chosen).sort_values(PAIR, kind="stable", ignore_index=True)
    return choices[[*PAIR, "strategy", *measures.columns.drop(PAIR)]]


def lowest(measures: pd.DataFrame, by: str = "val_loss") -> pd.DataFrame:
    """Return each replicate's one row with the lowest `by`, the simplest among equals."""
    tied = measures[measures[by] == measures.groupby(PAIR)[by].transform("min")]
    return tied.sort_values([*PAIR, "hidden_units", "epoch"]).drop_duplicates(PAIR)


def choose_with_oracle(measures: pd.DataFrame) -> pd.DataFrame:
    """Add `at_edge`, and as `oracle_*` what choosing on the test sample gives, as Verley did."""
    oracle = choose(measures, by="test_error").set_index([*PAIR, "strategy"])
    oracle = oracle.filter(["hidden_units", "epoch", "test_error", "excess_error"])
    choices = choose(measures).join(oracle.add_prefix("oracle_"), on=[*PAIR, "strategy"])
    ends = measures["hidden_units"].agg(["min", "max"])
    return choices.assign(
        at_edge=choices["hidden_units"].isin(ends) & (choices["strategy"] != "duration")
    )


def failures(measures: pd.DataFrame, chance_loss: float) -> pd.DataFrame:
    """Say for each network whether it `diverged`, and whether it `stalled`.

    A network stalled if its best training loss is far above that of a narrower one on the same
    sample: it could have done as well, so the optimizer is at fault and not the width.
    """
    losses = measures.groupby([*PAIR, "hidden_units"])["train_loss"]
    best, diverged = losses.min(), losses.count() < losses.size()
    narrower = best.fillna(np.inf).groupby(PAIR).cummin().groupby(PAIR).shift()
    far_above = (best > _STALL_RATIO * narrower) & (best - narrower > _STALL_GAP * chance_loss)
    return pd.DataFrame({"diverged": diverged, "stalled": far_above & ~diverged}).reset_index()
