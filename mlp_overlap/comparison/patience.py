"""What Keras's `EarlyStopping` would have done to the largest network, with each patience."""

from collections.abc import Sequence

import pandas as pd

from mlp_overlap.comparison.choices import choose, lowest
from mlp_overlap.comparison.comparison import Comparison, rows_of
from mlp_overlap.plans import Cell
from mlp_overlap.plans.strategies import STOPPING

# How far a patience's mean validation loss may lie above that of the best checkpoint.
_GOOD_ENOUGH = 1.0025


def losses(comparison: Comparison, settings: Sequence[Cell]) -> pd.DataFrame:
    """Return a row for each `patience`, over these settings.

    `mean`, `low` and `high` give the score that it lost against the best checkpoint. It ran for
    `stopped` epochs on average, and so `saved` a share of them.
    """
    if comparison.patience.empty:
        return pd.DataFrame()
    best = choose(rows_of(comparison.measures, settings), comparison.plan, [STOPPING])
    rows = []
    for patience, tried in rows_of(comparison.patience, settings).groupby("patience"):
        scores = pd.concat([best, lowest(tried).assign(strategy="patience")])
        lost = comparison.judge(("patience", STOPPING.name), scores).advantage(STOPPING.name)
        stopped = tried["stopped"].mean()
        saved = 1 - stopped / comparison.plan.epochs
        rows.append({"patience": patience, **lost._asdict(), "stopped": stopped, "saved": saved})
    return pd.DataFrame(rows)


def shortest_safe(tried: pd.DataFrame, checkpoints: pd.DataFrame, epochs: int) -> int | None:
    """Return the shortest patience that does as well as the best checkpoint, if any does.

    Both tables hold one network's rows in one setting. Like every choice, this one is made on
    validation data. A patience that mostly never ran out has not been put to the test.
    """
    if tried.empty:
        return None
    best = checkpoints.groupby("replicate")["val_loss"].min()
    target = _GOOD_ENOUGH * best[best.index.isin(tried["replicate"])].mean()
    by_patience = tried.groupby("patience")
    safe = (by_patience["val_loss"].mean() <= target) & (by_patience["stopped"].median() < epochs)
    return int(safe.idxmax()) if safe.any() else None
