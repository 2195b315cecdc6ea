"""A trained curve as the params and metrics of a run."""

import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.comparison.choices import lowest
from mlp_overlap.engine.task import Curve, Task
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.plans.knobs import PERCEPTRON_KNOBS
from mlp_overlap.tracking.client.records import DESCRIPTION, Point, Record, points
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.publish.datasets import Datasets
from mlp_overlap.tracking.publish.descriptions import curve_description

LIVE_SECONDS = 3
COLOUR = "mlflow.runColor"


def curve_key(setting: int, *knobs: object) -> str:
    """Tell a curve's run from the study's others, by the values of the plan's chosen knobs."""
    width, *others = knobs
    digest = [f"{zlib.crc32(repr(list(map(str, others))).encode()):x}"] if others else []
    return "/".join(map(str, ["curve", setting, width, *digest]))


def log_curve(
    study: StudyLog, datasets: Datasets, curve: Curve, chosen: Mapping[str, object] | None = None
) -> None:
    """Log a curve as a nested run of its own. `chosen` are its knobs other than the width."""
    task, setting, chosen = curve.task, curve.task.setting, chosen or {}
    width = task.candidate.hidden_units
    params = {
        "setting": setting.index,
        "replicates": len(task.replicates),
        "train_size": setting.source.sizes.train,
        "epochs": task.checkpoints[-1],
        **_knobs(task.candidate),
        **setting.factors,
    }
    metrics = mean_curves(curve) + points(best_of(curve) | {"bayes_error": setting.bayes_error})
    metrics += points({"hidden_units": width})  # As a param, it would sort as text.
    tags = {DESCRIPTION: curve_description(study.run)}
    study.log_run(
        curve_key(setting.index, width, *chosen.values()),
        ", ".join(
            filter(
                None, [f"{width} units", *(f"{k} {v}" for k, v in chosen.items()), setting.label]
            )
        ),
        "curve",
        Record(tags, params, metrics, (datasets.link(setting.source),)),
    )


def mean_curves(curve: Curve) -> tuple[Point, ...]:
    """Each measure's mean over the replicates, with the epoch as the step."""
    measures = curve.measures
    return tuple(
        point
        for at, epoch in enumerate(curve.task.checkpoints)
        for point in _mean_points({name: values[:, at] for name, values in measures.items()}, epoch)
    )


def best_of(curve: Curve) -> dict[str, float]:
    """The mean curves' values where the mean `val_loss` is lowest, and how many diverged."""
    frame = curve.frame()
    diverged = frame.loc[frame["val_loss"].isna(), "replicate"].nunique()
    # A mean over survivors would flatter a curve, so only whole checkpoints compete.
    lost = frame.loc[frame["val_loss"].isna(), "epoch"]
    means = frame[~frame["epoch"].isin(lost)].groupby("epoch", as_index=False).mean()
    best = (
        lowest(means.assign(replicate=0))[["epoch", *curve.measures]]
        .add_prefix("best_")
        .to_dict("records")
    )
    return (best[0] if best else {}) | {"diverged": diverged}


class LiveCurve:
    """Logs the mean curves while a task trains, every few seconds at most."""

    def __init__(self, study: StudyLog, task: Task) -> None:
        self._study, self._members = study, len(task.replicates)
        self._heard: dict[int, dict[range, Mapping[str, FloatArray]]] = defaultdict(dict)
        self._unsent: list[Point] = []
        self._sent_at = time.monotonic()
        self._lock = threading.Lock()

    def __call__(self, part: Task, epoch: int, measures: Mapping[str, FloatArray]) -> None:
        with self._lock:
            heard = self._heard[epoch]
            heard[part.replicates] = measures
            if sum(map(len, heard)) < self._members:
                return
            parts = [heard[members] for members in sorted(heard, key=min)]
            del self._heard[epoch]
            joined = {name: np.concatenate([part[name] for part in parts]) for name in measures}
            self._unsent += _mean_points(joined, epoch)
            if time.monotonic() - self._sent_at > LIVE_SECONDS:
                self._study.log(Record(metrics=tuple(self._unsent)))
                self._unsent, self._sent_at = [], time.monotonic()


def _knobs(candidate: Candidate) -> dict[str, object]:
    """Leave out what a user's model decides for itself."""
    unused = set(PERCEPTRON_KNOBS if candidate.model else ()) - dict(candidate.arguments).keys()
    return {k: v for k, v in candidate.knobs.items() if k not in unused and v is not None}


def _mean_points(measures: Mapping[str, FloatArray], epoch: int) -> tuple[Point, ...]:
    finite = np.isfinite(measures["val_loss"])
    return points({n: v[finite].mean() for n, v in measures.items()} if finite.any() else {}, epoch)
