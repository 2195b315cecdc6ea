"""What the delivered model and the baselines say of rows that they never saw.

The delivered model is the mean of one network from each split. Each row has trained some of those,
so a row is judged by the mean of only those networks for which it was a test row. The baselines
are averaged over the same splits in the same way.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import FloatArray, IntArray
from mlp_overlap._core.samples import Rows
from mlp_overlap.comparison.baselines import baseline_outputs
from mlp_overlap.measures.estimates import log_losses
from mlp_overlap.measures.scores import Scorer, one_hot
from mlp_overlap.models.network import Network
from mlp_overlap.tables.cells import Encoder
from mlp_overlap.tables.preparing.sources import TableSplits

DELIVERED = "delivered"

MOST_SHUFFLED_COLUMNS = 500
_SHUFFLED_ROWS = 5_000  # Over all the splits.
_VALUES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows that were tested: their `labels`, their `groups`, and how many `judges` each had.

    `probabilities` are (n_classes, n_rows), by model. `baselines` has those models' scores in
    each split. `rises` has a row for each split, with the rise in its network's log loss when
    each of the table's columns is shuffled.
    """

    labels: IntArray
    groups: IntArray
    judges: IntArray
    probabilities: dict[str, FloatArray]
    baselines: pd.DataFrame
    rises: pd.DataFrame


def held_out(
    splits: TableSplits, members: Mapping[int, Network], on_progress: Callable[[float], None]
) -> HeldOut:
    """Fit the baselines on every split, and test them beside the `members`, which are by split."""
    table, n_rows = splits.table, len(splits.table.labels)
    sums: dict[str, FloatArray] = defaultdict(lambda: np.zeros((splits.n_classes, n_rows)))
    judges, baselines, rises = np.zeros(n_rows, int), [], []
    for index, outputs in enumerate(baseline_outputs(splits)):
        rows = splits.split(index).test
        scorer = Scorer(one_hot(table.labels[rows], splits.n_classes))
        baselines += [
            {"replicate": index, "baseline": name} | scorer.score(values)
            for name, values in outputs.items()
        ]
        if network := members.get(index):
            test = splits.encoded(index, rows)
            for name, values in {DELIVERED: network.outputs(test.x), **outputs}.items():
                sums[name][:, rows] += values
            judges[rows] += 1
            if table.features.shape[1] <= MOST_SHUFFLED_COLUMNS:
                count = max(_SHUFFLED_ROWS // len(members), 50)
                rises.append(_rises(network, splits.encoder(index), test, count))
        on_progress((index + 1) / splits.replicates)
    tested = np.flatnonzero(judges)
    return HeldOut(
        table.labels[tested],
        tested if table.groups is None else table.groups[tested],
        judges[tested],
        {name: _normalised(total[:, tested]) for name, total in sums.items()},
        pd.DataFrame(baselines),
        pd.DataFrame(rises),
    )


def _normalised(sums: FloatArray) -> FloatArray:
    """Rounded, so that rows with equal answers tie however many judges they had."""
    shares: FloatArray = (sums / np.maximum(sums.sum(axis=0), 1e-30)).round(12)
    return shares


def _rises(network: Network, encoder: Encoder, test: Rows, count: int) -> dict[str, float]:
    """Give each row its neighbour's value of one column at a time. The rows come shuffled."""
    x, y = test.x[:count], test.y[:count]
    ends = np.cumsum([0, *(column.width for column in encoder.columns)])
    inputs = [slice(0), *map(slice, ends, ends[1:])]  # The first changes nothing.
    losses, at_once = [], max(_VALUES_AT_ONCE // x.size, 1)
    for start in range(0, len(inputs), at_once):
        batch = inputs[start : start + at_once]
        copies = np.repeat(x[None], len(batch), axis=0)
        for copy, own in zip(copies, batch, strict=True):
            copy[:, own] = np.roll(x[:, own], 1, axis=0)
        outputs = network.outputs(copies.reshape(-1, x.shape[1]))
        losses += log_losses(outputs, np.tile(y, len(batch))).reshape(-1, len(y)).mean(1).tolist()
    names = (column.name for column in encoder.columns)
    return {name: loss - losses[0] for name, loss in zip(names, losses[1:], strict=True)}
