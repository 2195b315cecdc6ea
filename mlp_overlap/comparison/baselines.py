"""The simpler models that networks on a user's table should beat.

Like a network, each learns from a split's training rows and is tuned on its validation rows.
"""

import inspect
import math
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.overrides import shared
from mlp_overlap._core.samples import Replicate
from mlp_overlap.measures.estimates import log_losses
from mlp_overlap.tables.preparing.sources import TableSplits

TREES, LINEAR, COMMONEST = "boosted trees", "linear model", "commonest class"

MOST_ROWS = 200_000  # To learn from. On more, the trees would cost more than all the networks.
_MANY_ROWS = 20_000
_PENALTIES = (0.01, 0.1, 1, 10, 100)  # scikit-learn's C, from the strongest penalty.

# A fit that stops short of converging is still a fair baseline.
_no_warnings = shared(lambda: warnings.catch_warnings(action="ignore", category=UserWarning))


def baseline_outputs(splits: TableSplits) -> Iterator[dict[str, FloatArray]]:
    """Yield for each split each baseline's probabilities, as (n_classes, n_test_rows)."""
    # Large splits are fitted two at a time. OpenMP's own threads crawl on a busy machine.
    threads = ThreadPoolExecutor(2 if splits.sizes.train > _MANY_ROWS else 1)
    try:
        with _no_warnings():
            yield from threads.map(
                partial(_outputs, replace(splits, ramps=0)), range(splits.replicates)
            )
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _outputs(splits: TableSplits, index: int) -> dict[str, FloatArray]:
    # Late, as only tables need it, and yet in time for its threads to be found and limited.
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression

    rows = splits.split(index)
    one_of_each = np.unique(splits.table.labels[rows.train], return_index=True)[1]
    train = rows.train[np.union1d(np.arange(min(len(rows.train), MOST_ROWS)), one_of_each)]
    parts = train, rows.val[: MOST_ROWS // 4], rows.test
    split = Replicate(*(splits.encoded(index, part) for part in parts))
    rate, rounds = (0.3, 60) if len(train) > _MANY_ROWS else (0.1, 300)
    trees = HistGradientBoostingClassifier(
        learning_rate=rate, max_iter=rounds, early_stopping=True, tol=1e-4, random_state=index
    )
    with threadpool_limits(1, "openmp"):
        return {
            TREES: _trees(trees, split),
            LINEAR: _linear(LogisticRegression(warm_start=True), split),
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
