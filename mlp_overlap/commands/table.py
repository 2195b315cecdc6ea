"""The sweep on a user's own table, ending in a model that is ready to serve."""

import json
import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias, Unpack, overload

import numpy as np
import pandas as pd
from mlflow.entities import Dataset
from numpy.typing import ArrayLike

from mlp_overlap._core.errors import InputError
from mlp_overlap.analysis.eligibility import check_shrinkable
from mlp_overlap.analysis.shrinking import shrink as shrink_network
from mlp_overlap.commands.call import Call, OpenStudy
from mlp_overlap.commands.checks import check_comparable, design_of
from mlp_overlap.commands.options import Reading, TableOptions
from mlp_overlap.commands.preview import Preview
from mlp_overlap.commands.results import SweepResult
from mlp_overlap.commands.searching import Searched, likely_tasks, publish, search
from mlp_overlap.comparison.baselines import baselines_of, best_on_average
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.engine.task import Task
from mlp_overlap.plans import PlanLike, load_plan
from mlp_overlap.plans.for_tables import table_plan
from mlp_overlap.tables.preparing.sources import TableSplits, WholeTable
from mlp_overlap.tables.reading.arrays import frame_of_arrays
from mlp_overlap.tables.reading.loading import load_table
from mlp_overlap.tables.table import Table
from mlp_overlap.tracking.client.records import Record, points
from mlp_overlap.tracking.client.registry import register_model
from mlp_overlap.tracking.publish.datasets import dataset_of

Data: TypeAlias = str | os.PathLike[str] | pd.DataFrame | ArrayLike | None
Target: TypeAlias = str | int | pd.Series | ArrayLike | None

_OWN = ["data", "target", "extend", "register", "shrink", "upload_rows", *Reading.__annotations__]


@overload
def table(
    data: Data = None,
    target: Target = None,
    plan: PlanLike | None = None,
    *,
    dry_run: Literal[False] = False,
    **options: Unpack[TableOptions],
) -> SweepResult: ...
@overload
def table(
    data: Data = None,
    target: Target = None,
    plan: PlanLike | None = None,
    *,
    dry_run: Literal[True],
    **options: Unpack[TableOptions],
) -> Preview: ...
def table(
    data: Data = None,
    target: Target = None,
    plan: PlanLike | None = None,
    *,
    dry_run: bool = False,
    **options: Unpack[TableOptions],
) -> SweepResult | Preview:
    """Compare the strategies on repeated splits of your own rows, and log a model to serve.

    `data` is a file or a frame, and `target` names its column of classes. Or `data` holds only
    the features, and `target` the classes. The rows reach MLflow only with `upload_rows`.
    """
    frame, place = _locate(data, target)
    lists = {key: _names(options.get(key)) for key in ("drop", "keep", "categories")}
    with Call("table", {**options, **lists, **place}, _OWN) as call:
        asked = call.arguments
        if not re.fullmatch(r"[^/:]*[^/:\s][^/:]*", name := asked.get("register", "none")):
            raise InputError(f"register must be a name without / or :, not {name!r}.")
        if "target" not in asked or (frame is None and "data" not in asked):
            raise InputError("table needs data, a file of rows, and target, its column of classes.")
        reading = {key: asked[key] for key in Reading.__annotations__ if key in asked}
        rows = load_table(
            Path(asked["data"]) if frame is None else frame, asked["target"], **reading
        )
        asked["digest"] = rows.digest
        call.progress.note(rows.summary() + "\n")

        keys = call.keys(plan, default={})
        resolved = call.grown(table_plan(keys, call.overrides, rows.name, len(rows.labels)))
        check_comparable(resolved)
        splits = TableSplits(rows, resolved.seed, resolved.replicates)
        design = design_of(load_plan(resolved, **splits.sizes.as_keys()), call.progress, splits)
        tasks = likely_tasks(design)
        for task in tasks if asked.get("shrink") else ():
            check_shrinkable(task.candidate, splits.n_features, splits.n_classes)
        if dry_run:
            return Preview(design, tasks, options.get("workers"))
        with call.open(design, len(tasks)) as study:
            study.datasets.adopt(splits, _track(study, rows, asked))
            comparison, searched = search(study)
            baselines = baselines_of(splits, resolved.replicates, design.settings)
            comparison = replace(comparison, shared_rows=splits.shared_rows, baselines=baselines)
            model_uri, notes = _refit(searched, comparison, rows, asked)
            result = publish(searched, comparison, model_uri, notes)
            if model_uri and "register" in asked:
                register_model(study.log, asked["register"])
                study.log.send(lambda: study.progress.note(f"Registered as {asked['register']}."))
            return study.log.finish(result)


def _locate(data: Data, target: Target) -> tuple[pd.DataFrame | None, dict[str, Any]]:
    """Return the rows if they are in memory, and the path and target that can be saved."""
    is_named = isinstance(target, str | int | np.integer | None)
    column = int(target) if isinstance(target, np.integer) else target
    if isinstance(data, str | os.PathLike | None):
        if not is_named:
            raise InputError("With a file as data, target must name or number one of its columns.")
        path = None if data is None else str(Path(data).expanduser().resolve())
        return None, {"data": path, "target": column}
    if is_named and isinstance(data, pd.DataFrame):
        return data, {"target": column}
    if is_named:
        raise InputError("With an array as data, target must hold the classes: table(x, y).")
    frame, name = frame_of_arrays(data, target)
    return frame, {"target": name}


def _names(columns: Any) -> list[str] | None:
    if isinstance(columns, str):
        return [name for name in columns.split(",") if name.strip()]
    return None if columns is None else list(columns)


def _track(study: OpenStudy, rows: Table, asked: dict[str, Any]) -> Dataset:
    frame = rows.features.assign(**{rows.target: pd.Series(rows.classes).to_numpy()[rows.labels]})
    if asked.get("upload_rows"):
        with study.log.artifact("datasets/table.parquet") as file:
            frame.to_parquet(file, index=False)
    study.log.log_text("table.txt", rows.summary())
    study.log.log(Record(params={"table.target": rows.target}))
    kind, source = ("local", {"uri": asked["data"]}) if "data" in asked else ("code", {"tags": {}})
    profile = {"num_rows": len(frame)}
    return dataset_of(rows.name, rows.digest[:32], kind, json.dumps(source), frame, profile)


def _refit(
    searched: Searched, comparison: Comparison, rows: Table, asked: dict[str, Any]
) -> tuple[str | None, tuple[str, ...]]:
    """Train and log the final model. Return its URI, and what to tell the user about it."""
    from mlp_overlap.tracking.publish import table_models  # Imports TensorFlow.

    study, plan = searched.study, comparison.plan
    no_model = None, ("There is no model: the networks diverged. Lower learning_rate.",)
    if not (best := best_on_average(comparison.measures, plan.chosen_knobs)):
        return no_model
    task, width, epoch = (
        searched.curve(best["setting"], best).task,
        best["hidden_units"],
        best["epoch"],
    )
    whole = WholeTable(rows, plan.seed, replicates=1)
    setting = replace(task.setting, index=len(comparison.settings), source=whole)
    study.trainer.request(Task(setting, task.candidate, range(1), (epoch,), plan.seed))
    (curve,) = study.trainer.finished()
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
    uri = study.log.log_model(save)
    study.log.log(Record(metrics=points(facts)))
    return uri, (f"{told}.", f"To serve it: mlflow models serve -m {uri} --env-manager local")
