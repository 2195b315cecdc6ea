"""The simpler models that networks on a user's table should beat."""

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import IntArray
from mlp_overlap.comparison.choices import PAIR, lowest
from mlp_overlap.measures.scores import Scorer, one_hot

_SCORES = ["test_error", "balanced_error", "log_loss"]


def commonest_class(train: IntArray, test: IntArray, n_classes: int) -> dict[str, float]:
    """Score the answer that ignores the inputs: the training rows' share of each class."""
    shares = np.bincount(train, minlength=n_classes) / len(train)
    outputs = np.broadcast_to(shares[:, None], (n_classes, len(test)))
    scores = Scorer(one_hot(test, n_classes)).score(outputs)
    return {name: float(scores[name]) for name in _SCORES}


def baselines_of(measures: pd.DataFrame, commonest: list[dict[str, float]]) -> pd.DataFrame:
    """Join each replicate's `commonest` scores to those of its linear model.

    That is the network with no hidden units, stopped at its lowest `val_loss`.
    """
    linear = lowest(measures[measures["hidden_units"] == 0])[[*PAIR, *_SCORES]]
    constant = measures[PAIR].drop_duplicates().join(pd.DataFrame(commonest), on="replicate")
    both = [linear.assign(baseline="linear model"), constant.assign(baseline="commonest class")]
    return pd.concat(both, ignore_index=True)[[*PAIR, "baseline", *_SCORES]]


def best_on_average(measures: pd.DataFrame) -> tuple[int, int, int] | None:
    """Return the setting, width and epoch with the lowest mean `val_loss` over all replicates."""
    means = measures.groupby(["hidden_units", "epoch", "setting"])["val_loss"].mean(skipna=False)
    if means.isna().all():
        return None
    hidden_units, epoch, setting = map(int, means.idxmin())
    return setting, hidden_units, epoch
