"""How good a table's delivered model is, as tables that hold none of the table's rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlp_overlap.comparison.baselines import LINEAR
from mlp_overlap.comparison.held_out import DELIVERED, HeldOut
from mlp_overlap.measures.estimates import SCORES, contributions, estimates, grouped_interval
from mlp_overlap.measures.intervals import Interval, t_interval
from mlp_overlap.tables.table import Table

_BINS = 10


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Each field is logged as a CSV file of its name.

    `scores` has a row for each model. Its `difference` is that model's `metric` less the delivered
    model's, on the same rows. `confusion` counts rows by their `actual` and `predicted` class.
    `calibration` sorts them by the probability given to `class`, or to the predicted class if that
    is empty. `importance` has the rise in log loss when a `column` is shuffled, the largest first.
    """

    scores: pd.DataFrame
    confusion: pd.DataFrame
    calibration: pd.DataFrame
    importance: pd.DataFrame

    @property
    def metrics(self) -> dict[str, float]:
        """The delivered model's scores and the ends of their intervals."""
        own = self.scores.set_index("model").loc[DELIVERED]
        return {f"model_{key}": own[key] for name in SCORES for key in columns_of(name)}


def columns_of(score: str) -> list[str]:
    return [score, f"{score}_ci_low", f"{score}_ci_high"]


def interval_of(row: pd.Series, score: str) -> Interval:
    return Interval._make(row[columns_of(score)])


def scorecard_of(tested: HeldOut, table: Table, metric: str, shared_rows: float) -> Scorecard:
    """Score every model. They are compared on `metric` if it is a test score, else on log loss."""
    classes = [str(label) for label in table.classes]
    return Scorecard(
        _scores(tested, metric if metric in SCORES else "log_loss"),
        _confusion(tested, classes),
        _calibration(tested, classes),
        _importance(tested, shared_rows),
    )


def _scores(tested: HeldOut, metric: str) -> pd.DataFrame:
    labels, groups = tested.labels, tested.groups
    ours = contributions(tested.probabilities[DELIVERED], labels)[metric]
    rows = []
    for name, probabilities in tested.probabilities.items():
        each = contributions(probabilities, labels)
        gap = grouped_interval(each[metric] - ours, groups)
        row: dict[str, Any] = {"model": "linear" if name == LINEAR else name}
        for score, interval in (estimates(each, labels, groups) | {"difference": gap}).items():
            row |= dict(zip(columns_of(score), interval, strict=True))
        rows.append(row | {"metric": metric, "rows": len(labels)})
    return pd.DataFrame(rows).assign(judges=int(np.median(tested.judges)))


def _confusion(tested: HeldOut, classes: list[str]) -> pd.DataFrame:
    n, predicted = len(classes), tested.probabilities[DELIVERED].argmax(axis=0)
    counts = np.bincount(tested.labels * n + predicted, minlength=n * n)
    pairs = pd.MultiIndex.from_product([classes, classes], names=["actual", "predicted"])
    return pairs.to_frame(index=False).assign(rows=counts)


def _calibration(tested: HeldOut, classes: list[str]) -> pd.DataFrame:
    """Of two classes, follow the rarer. Of more, follow whichever was predicted."""
    probabilities = tested.probabilities[DELIVERED]
    rarer = np.bincount(tested.labels, minlength=2).argmin()
    followed = rarer if len(classes) == 2 else probabilities.argmax(axis=0)
    said = probabilities[followed, np.arange(len(tested.labels))]
    rows = pd.DataFrame({"probability": said, "observed": tested.labels == followed})
    bins = rows.groupby(np.minimum(said * _BINS, _BINS - 1).astype(int))
    means = bins.mean().round(3).assign(rows=bins.size()).reset_index(drop=True)
    return means.assign(**{"class": classes[rarer] if len(classes) == 2 else ""})


def _importance(tested: HeldOut, shared_rows: float) -> pd.DataFrame:
    rows = [(name, *t_interval(rises, shared_rows)) for name, rises in tested.rises.items()]
    table = pd.DataFrame(rows, columns=["column", *columns_of("rise")])
    return table.sort_values("rise", ascending=False, kind="stable", ignore_index=True)
