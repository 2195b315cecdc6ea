"""What inspected curves hold, as tidy tables."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mlp_overlap.analysis.decomposition import Decomposition
from mlp_overlap.analysis.hidden import CORRELATION_EDGES, HISTOGRAM_BINS, KINDS, Summary
from mlp_overlap.analysis.shrinking_trials import shrinking_table
from mlp_overlap.engine.task import Curve, Task
from mlp_overlap.plans import Cell, Plan
from mlp_overlap.plans.fields import log_spaced

Tables = Mapping[str, pd.DataFrame]

CORRELATION_BINS = tuple(f"correlation_{a:g}_{b:g}" for a, b in pairwise(CORRELATION_EDGES))
HISTOGRAM_COLUMNS = tuple(f"bin_{index}" for index in range(HISTOGRAM_BINS))

_SNAPSHOT_SHARES = (0.005, 0.05, 0.2, 1)  # Of the paper's 1,000 epochs: 5, 50, 200 and the last.
_SHRUNK_SIZES = 20


@dataclass(frozen=True, eq=False)
class Analysis:
    """The tables of `analyze`. `docs/analyze.md` lists their columns."""

    plan: Plan
    settings: Sequence[Cell]
    curves: pd.DataFrame
    measures: pd.DataFrame
    units: pd.DataFrame
    histograms: pd.DataFrame
    shrinking: pd.DataFrame

    @classmethod
    def join(cls, plan: Plan, settings: Sequence[Cell], parts: Mapping[Task, Tables]) -> "Analysis":
        tasks = sorted(parts, key=lambda task: (task.setting.index, task.candidate.hidden_units))
        tables = {
            name: pd.concat([parts[t][name] for t in tasks if name in parts[t]], ignore_index=True)
            for name in parts[tasks[-1]]
        }
        if "glorot" in plan.init_scale:  # A column holds words or numbers, not both.
            tables["curves"] = tables["curves"].astype({"init_scale": str})
        return cls(plan, settings, **tables)

    @property
    def final(self) -> pd.DataFrame:
        """The rows of `curves` at the last epoch."""
        return self.curves[self.curves["epoch"] == self.plan.epochs]

    @property
    def at_minimum(self) -> pd.DataFrame:
        """The row of each setting and width whose held-out squared error is lowest."""
        ranked = self.curves.dropna(subset="paper_error").sort_values(["paper_error", "epoch"])
        return ranked.drop_duplicates(["setting", "hidden_units"]).sort_index()

    @property
    def shrunk(self) -> pd.DataFrame:
        """The rows of `shrinking` that `shrink` chooses, one for each replicate."""
        return self.shrinking[self.shrinking["chosen"]]


def snapshots(checkpoints: Sequence[int]) -> list[int]:
    """Return the checkpoints at which histograms are kept: four, or fewer if they coincide."""
    gaps = np.log(np.array(checkpoints) / checkpoints[-1] / np.array(_SNAPSHOT_SHARES)[:, None])
    return sorted({checkpoints[index] for index in np.abs(gaps).argmin(axis=1)})


def inspector(task: Task, inputs: Any) -> Any:
    """Make the callback that fills an inspected curve, where it trains: it imports Keras."""
    return importlib.import_module("mlp_overlap.analysis.inspection").Inspect(task, inputs)


def tables_of(curve: Curve, plan: Plan) -> Tables:
    """Return an inspected curve's share of each table. Only the largest width is shrunk."""
    tables = {
        "curves": _curve_table(curve),
        "measures": curve.frame(),
        "units": _unit_table(curve),
        "histograms": _histogram_table(curve),
    }
    if (width := curve.task.candidate.hidden_units) == plan.largest_width:
        tables["shrinking"] = shrinking_table(curve, log_spaced(1, width, _SHRUNK_SIZES))
    return tables


def _curve_table(curve: Curve) -> pd.DataFrame:
    """Return a row for each checkpoint, of means over the `networks` that have not diverged."""
    task, arrays, setting = curve.task, curve.arrays, curve.task.setting
    alive = np.isfinite(arrays["val_loss"])
    networks = alive.sum(axis=0)
    layers = dict(zip(Summary._fields, np.moveaxis(arrays["layer"], -1, 0), strict=True))
    means = {
        name: np.where(alive, values, 0).sum(axis=0) / np.where(networks, networks, np.nan)
        for name, values in (layers | curve.measures).items()
    }
    counts = arrays["correlation_counts"].sum(axis=0)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    return pd.DataFrame(
        {
            "setting": setting.index,
            "hidden_units": task.candidate.hidden_units,
            "epoch": task.checkpoints,
        }
        | {**setting.factors, "init_scale": task.candidate.init_scale, "networks": networks}
        | dict(zip(Decomposition._fields, arrays["decomposition"][0].T, strict=True))
        | means
        | dict(zip(CORRELATION_BINS, shares.T, strict=True))
    )


def _unit_table(curve: Curve) -> pd.DataFrame:
    """Return a row for each unit at each checkpoint. `eigenvalue` is the `unit`th largest."""
    arrays = curve.arrays
    return _by_unit(
        curve,
        curve.task.checkpoints,
        variance=arrays["variances"].ravel(),
        kind=pd.Categorical.from_codes(arrays["kinds"].ravel(), KINDS),
        eigenvalue=arrays["eigenvalues"].ravel(),
    )


def _histogram_table(curve: Curve) -> pd.DataFrame:
    """Return a row for each unit at each snapshot: counts in equal bins from `low` to `high`."""
    low, high = curve.arrays["ranges"].reshape(-1, 2).T
    counts = curve.arrays["histograms"].reshape(-1, HISTOGRAM_BINS).T
    bins = dict(zip(HISTOGRAM_COLUMNS, counts, strict=True))
    return _by_unit(curve, snapshots(curve.task.checkpoints), low=low, high=high, **bins)


def _by_unit(curve: Curve, epochs: Sequence[int], **columns: Any) -> pd.DataFrame:
    """Label flattened (replicates, epochs, units) arrays, leaving out what has diverged."""
    task = curve.task
    axes = np.meshgrid(
        task.replicates, epochs, np.arange(task.candidate.hidden_units), indexing="ij"
    )
    keys = dict(zip(("replicate", "epoch", "unit"), map(np.ravel, axes), strict=True))
    table = pd.DataFrame(
        {"setting": task.setting.index, "hidden_units": task.candidate.hidden_units}
        | keys
        | columns
    )
    alive = np.isfinite(curve.arrays["val_loss"])[:, np.isin(task.checkpoints, epochs)]
    return table[np.repeat(alive.ravel(), task.candidate.hidden_units)]
