"""The simpler models that networks on a user's table should beat."""

import inspect
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.samples import Replicate, Source
from mlp_overlap.measures.scores import Scorer, one_hot
from mlp_overlap.plans import Cell


def baselines_of(source: Source, replicates: int, settings: Sequence[Cell]) -> pd.DataFrame:
    """Score each baseline on each split, and repeat the rows for each of the `settings`."""
    rows = []
    for replicate in range(replicates):
        split = source.replicate(replicate)
        scorer = Scorer(one_hot(split.test.y, source.n_classes))
        for name, outputs in {"linear model": _linear, "commonest class": _priors}.items():
            scores = {k: float(v) for k, v in scorer.score(outputs(split)).items()}
            rows.append({"replicate": replicate, "baseline": name} | scores)
    return pd.DataFrame({"setting": s.index} | row for s in settings for row in rows)


def _priors(split: Replicate) -> FloatArray:
    shares = np.bincount(split.train.y) / len(split.train.y)
    return np.broadcast_to(shares[:, None], (len(shares), len(split.test.y)))


def _linear(split: Replicate) -> Any:
    model = LogisticRegression()
    with warnings.catch_warnings(action="ignore"):
        # Unwrapped, so that MLflow's autologging does not take it for the user's own fit.
        inspect.unwrap(LogisticRegression.fit)(model, split.train.x, split.train.y)
    return model.predict_proba(split.test.x).T


def best_on_average(measures: pd.DataFrame, knobs: Sequence[str]) -> dict[str, Any] | None:
    """Return the `setting`, knobs and `epoch` with the lowest mean `val_loss` over replicates."""
    losses = measures.fillna({"val_loss": np.inf})
    means = losses.groupby([*knobs, "epoch", "setting"], as_index=False)["val_loss"].mean()
    best: dict[str, Any] = means.nsmallest(1, "val_loss").to_dict("records")[0]
    return best if np.isfinite(best["val_loss"]) else None
