"""The simpler models that networks on a user's table should beat.

Like a network, each learns from a split's training rows and is tuned on its validation rows.
"""

import inspect
import math
import warnings
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.samples import Replicate
from mlp_overlap.measures.estimates import log_losses

TREES, LINEAR, COMMONEST = "boosted trees", "linear model", "commonest class"

_MOST_ROUNDS = 300
_PENALTIES = (0.01, 0.1, 1, 10, 100)  # scikit-learn's C, from the strongest penalty.
_WORTH_THREADS = 5_000_000  # Among fewer values, threads mostly wait for each other.


def baseline_outputs(split: Replicate, seed: int) -> dict[str, FloatArray]:
    """Return each baseline's probabilities for the test rows, as (n_classes, n_rows)."""
    # Late, as only tables need it, and yet in time for its threads to be found and limited.
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression

    trees = HistGradientBoostingClassifier(
        max_iter=_MOST_ROUNDS, early_stopping=True, tol=1e-4, random_state=seed % 2**32
    )
    linear = LogisticRegression(warm_start=True)
    threads = None if split.train.x.size > _WORTH_THREADS else 1
    with warnings.catch_warnings(action="ignore"), threadpool_limits(threads, "openmp"):
        return {
            TREES: _trees(trees, split),
            LINEAR: _linear(linear, split),
            COMMONEST: _priors(split),
        }


def _trees(model: Any, split: Replicate) -> Any:
    train, val, test = split
    _fit(model, train.x, train.y, X_val=val.x, y_val=val.y)
    return model.predict_proba(test.x).T


def _linear(model: Any, split: Replicate) -> Any:
    """Weaken the penalty for as long as the validation loss falls."""
    train, val, test = split
    lowest = math.inf
    for penalty in _PENALTIES:
        _fit(model.set_params(C=penalty), train.x, train.y)
        loss = log_losses(model.predict_proba(val.x).T, val.y).mean()
        if loss >= lowest:
            break
        lowest, outputs = loss, model.predict_proba(test.x).T
    return outputs


def _priors(split: Replicate) -> FloatArray:
    shares = np.bincount(split.train.y) / len(split.train.y)
    return np.broadcast_to(shares[:, None], (len(shares), len(split.test.y)))


def _fit(model: Any, *rows: Any, **options: Any) -> None:
    """Fit unwrapped, so that MLflow's autologging does not take it for the user's own fit."""
    inspect.unwrap(type(model).fit)(model, *rows, **options)
