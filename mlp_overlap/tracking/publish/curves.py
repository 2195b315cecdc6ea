"""A trained curve as the params and metrics of a run."""

import threading
import time
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.comparison.choices import lowest
from mlp_overlap.engine.task import Curve, Task
from mlp_overlap.tracking.client.records import Point, Record, points
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.publish.datasets import Datasets

LIVE_SECONDS = 3


def curve_key(setting: int, hidden_units: int) -> str:
    return f"curve/{setting}/{hidden_units}"


def log_curve(study: StudyLog, datasets: Datasets, curve: Curve) -> None:
    """Log a curve as a nested run of its own."""
    task, setting = curve.task, curve.task.setting
    params = {
        "setting": setting.index,
        "replicates": len(task.replicates),
        "train_size": setting.source.sizes.train,
        "epochs": task.checkpoints[-1],
        **task.candidate.knobs,
        **setting.factors,
    }
    metrics = mean_curves(curve) + points(best_of(curve) | {"bayes_error": setting.bayes_error})
    study.log_run(
        curve_key(setting.index, task.candidate.hidden_units),
        ", ".join(filter(None, [f"{task.candidate.hidden_units} units", setting.label])),
        "curve",
        Record(params=params, metrics=metrics, datasets=(datasets.link(setting.source),)),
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
    means = frame.groupby("epoch", as_index=False).mean(skipna=False).assign(replicate=0)
    best = lowest(means)[["epoch", *curve.measures]].add_prefix("best_").to_dict("records")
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


def _mean_points(measures: Mapping[str, FloatArray], epoch: int) -> tuple[Point, ...]:
    finite = np.isfinite(measures["val_loss"])
    return points({n: v[finite].mean() for n, v in measures.items()} if finite.any() else {}, epoch)
