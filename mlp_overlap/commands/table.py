"""The sweep on a user's own table, ending in a model that is ready to serve."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities import Dataset

from mlp_overlap._core.errors import InputError
from mlp_overlap.analysis.shrinking import shrink as shrink_network
from mlp_overlap.commands.request import Request, Workbench
from mlp_overlap.commands.results import SweepResult
from mlp_overlap.commands.searching import check_comparable, publish, run_search
from mlp_overlap.comparison.baselines import baselines_of, best_on_average, commonest_class
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.engine.task import Task
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.plans import Plan, PlanLike, Setting, load_plan, settings_of
from mlp_overlap.plans.for_tables import table_plan
from mlp_overlap.tables.preparing.sources import TableSplits, WholeTable
from mlp_overlap.tables.reading.loading import load_table
from mlp_overlap.tables.table import Table
from mlp_overlap.tracking.client.records import Record, points
from mlp_overlap.tracking.client.registry import register_model
from mlp_overlap.tracking.publish.datasets import dataset_of


def table(
    data: str | os.PathLike[str] | pd.DataFrame | None = None,
    target: str | int | None = None,
    plan: PlanLike | None = None,
    *,
    group: str | None = None,
    drop: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    categories: str | Sequence[str] | None = None,
    decimal: str | None = None,
    register: str | None = None,
    shrink: bool | None = None,
    upload_rows: bool | None = None,
    **options: Any,
) -> SweepResult:
    """Compare the strategies on repeated splits of a file or a frame, beside two baselines.

    The width and epoch with the lowest mean validation loss are refitted on all rows, and
    logged as `model_uri`. The rows themselves reach MLflow only with `upload_rows`.
    """
    frame = data if isinstance(data, pd.DataFrame) else None
    path = None if data is None or frame is not None else str(Path(data).expanduser().resolve())
    reading = {"group": group, "drop": _names(drop), "keep": _names(keep), "decimal": decimal}
    reading["categories"] = _names(categories)
    output = {"register": register, "shrink": shrink, "upload_rows": upload_rows}
    with Request("table", options, data=path, target=target, **reading, **output) as request:
        asked = request.arguments
        if register is not None and not re.fullmatch(r"[^/:]*[^/:\s][^/:]*", register):
            raise InputError(f"register must be a name without / or :, not {register!r}.")
        if "target" not in asked or (frame is None and "data" not in asked):
            raise InputError(
                "table needs data, a CSV or Parquet file, and target, its column of classes."
            )
        rows = load_table(
            Path(asked["data"]) if frame is None else frame,
            asked["target"],
            **{key: asked[key] for key in reading if key in asked},
        )
        asked["digest"] = rows.digest
        request.progress.note(rows.summary() + "\n")

        base = request.base_plan(plan, default={})
        resolved = table_plan(base, request.overrides, rows.name, len(rows.labels))
        check_comparable(resolved)
        splits = TableSplits(rows, resolved.seed, resolved.replicates)
        resolved = load_plan(resolved, **splits.sizes.as_keys())
        settings = settings_of(resolved, splits)
        linear = [] if 0 in resolved.ladder() else [0]
        curves = len(settings) * (resolved.n_widths + len(linear))
        with request.open(resolved, settings, curves) as bench:
            bench.datasets.adopt(splits, _track(bench, rows, asked))
            measures, trials = run_search(bench, resolved, settings, also=linear)
            comparison = Comparison(
                resolved,
                settings,
                measures[~measures["hidden_units"].isin(linear)].reset_index(drop=True),
                trials,
                splits.shared_rows,
                baselines_of(measures, _commonest(splits)),
            )
            model_uri, notes = _refit(bench, resolved, settings, rows, measures, asked)
            result = publish(bench, comparison, model_uri, notes)
            if model_uri and "register" in asked:  # Last, so that a refusal holds nothing back.
                register_model(bench.study, asked["register"])
                bench.study.send(lambda: bench.progress.note(f"Registered as {asked['register']}."))
            return bench.study.finish(result)


def _names(columns: str | Sequence[str] | None) -> list[str] | None:
    if isinstance(columns, str):
        return [name for name in columns.split(",") if name.strip()]
    return None if columns is None else list(columns)


def _track(bench: Workbench, rows: Table, asked: dict[str, Any]) -> Dataset:
    frame = rows.features.assign(**{rows.target: pd.Series(rows.classes).to_numpy()[rows.labels]})
    if asked.get("upload_rows"):
        with bench.study.artifact("datasets/table.parquet") as file:
            frame.to_parquet(file, index=False)
    bench.study.log_text("table.txt", rows.summary())
    bench.study.log(Record(params={"table.target": rows.target}))
    kind, source = ("local", {"uri": asked["data"]}) if "data" in asked else ("code", {"tags": {}})
    profile = {"num_rows": len(frame)}
    return dataset_of(rows.name, rows.digest[:32], kind, json.dumps(source), frame, profile)


def _commonest(splits: TableSplits) -> list[dict[str, float]]:
    labels = splits.table.labels
    return [
        commonest_class(labels[split.train], labels[split.test], splits.n_classes)
        for split in map(splits.split, range(splits.replicates))
    ]


def _refit(
    bench: Workbench,
    plan: Plan,
    settings: Sequence[Setting],
    rows: Table,
    measures: pd.DataFrame,
    asked: dict[str, Any],
) -> tuple[str | None, tuple[str, ...]]:
    """Train and log the final model. Return its URI, and what to tell the user about it."""
    from mlp_overlap.tracking.publish import table_models  # Imports TensorFlow.

    no_model = None, ("There is no model: the networks diverged. Lower learning_rate.",)
    if not (best := best_on_average(measures)):
        return no_model
    index, width, epoch = best
    whole = WholeTable(rows, plan.seed, replicates=1)
    setting = replace(settings[index], index=len(settings), source=whole)
    bench.trainer.request(
        Task(
            setting, Candidate.of(plan, setting, hidden_units=width), range(1), (epoch,), plan.seed
        )
    )
    (curve,) = bench.trainer.finished()
    if not (network := curve.best_network()).is_finite:
        return no_model

    kind = f"{width} hidden units" if width else "the linear model"
    facts = {"model_hidden_units": width, "model_epochs": epoch}
    told = f"Refitted on all rows: {kind}, trained for {epoch:,} epochs"
    if asked.get("shrink") and width:
        network = shrink_network(network, whole.replicate(0).train.x)
        facts["hidden_units_kept"] = network.architecture.hidden_units
        told += f", then shrunk to {facts['hidden_units_kept']}"
    save = partial(
        table_models.save_classifier,
        rows,
        whole.encoder(0),
        network,
        asked.get("upload_rows", False),
    )
    uri = bench.study.log_model(save)
    bench.study.log(Record(metrics=points(facts)))
    return uri, (f"{told}.", f"To serve it: mlflow models serve -m {uri} --env-manager local")
