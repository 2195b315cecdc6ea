"""Shrink each replicate of a curve, and measure what that costs on its test sample."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.samples import Replicate
from mlp_overlap.analysis.eligibility import plain_network
from mlp_overlap.analysis.shrinking import Shrinker
from mlp_overlap.engine.task import Curve
from mlp_overlap.measures.scores import Scorer, one_hot, winners
from mlp_overlap.models.network import Network

_COLUMNS = {
    **dict.fromkeys(("setting", "replicate", "hidden_units", "epoch", "hidden_units_kept"), int),
    "chosen": bool,
    **dict.fromkeys(("test_error", "excess_error", "cost"), float),
}
_METRICS = {
    "hidden_units_kept": "hidden_units_kept",
    "test_error": "shrunk_test_error",
    "excess_error": "shrunk_excess_error",
    "cost": "shrinking_cost",
}


def seen_inputs(sample: Replicate) -> FloatArray:
    """Return the inputs that shrinking may look at."""
    return np.vstack([sample.train.x, sample.val.x])


def shrinking_table(curve: Curve, sizes: Collection[int] = ()) -> pd.DataFrame:
    """Return rows for each replicate, taken at its lowest `val_loss`.

    There is one for the size that `shrink` would keep, which is `chosen`, one for the whole
    network, and one for each of `sizes`. `cost` is the `excess_error` above the whole network's.
    """
    rows = [row for replicate in curve.task.replicates for row in _rows(curve, replicate, sizes)]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def shrinking_metrics(table: pd.DataFrame) -> dict[str, float]:
    """Average a `shrinking_table`'s chosen rows. There are none if every network diverged."""
    chosen = table[table["chosen"]]
    return {name: float(chosen[column].mean()) for column, name in _METRICS.items() if len(chosen)}


def _rows(curve: Curve, replicate: int, sizes: Collection[int]) -> Iterator[dict[str, Any]]:
    task, network = curve.task, plain_network(curve.best_network(replicate))
    if not network.is_finite:
        return
    sample, width = task.setting.source.replicate(replicate), network.architecture.hidden_units
    networks, fewest = {width: network}, width
    if width > 1:
        shrinker = Shrinker(network, seen_inputs(sample))
        fewest = shrinker.fewest()
        networks = {units: shrinker.keep(units) for units in sorted({*sizes, fewest, width})}
    scores = _scores(networks, sample)
    for units, score in scores.items():
        yield score | {
            "setting": task.setting.index,
            "replicate": replicate,
            "hidden_units": width,
            "epoch": task.checkpoints[np.nanargmin(curve.arrays["val_loss"][replicate])],
            "hidden_units_kept": units,
            "chosen": units == fewest,
            "cost": score["excess_error"] - scores[width]["excess_error"],
        }


def _scores(networks: dict[int, Network], sample: Replicate) -> dict[int, dict[str, Any]]:
    """Score networks that share their scaling."""
    test, whole = sample.test, networks[max(networks)]
    assert test.posterior is not None
    scorer = Scorer(one_hot(test.y, whole.architecture.n_classes), test.posterior.T.copy())
    x = whole.scaling.inputs(test.x)
    return {
        units: scorer.score_classes(winners(net.architecture.logits(net.weights, x)))
        for units, net in networks.items()
    }
