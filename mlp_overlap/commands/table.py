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
from mlp_overlap.commands.call import Call, OpenStudy
from mlp_overlap.commands.checks import check_comparable, design_of
from mlp_overlap.commands.delivering import deliver, members_of, register, shrunk
from mlp_overlap.commands.options import Reading, TableOptions
from mlp_overlap.commands.preview import Preview
from mlp_overlap.commands.results import SweepResult
from mlp_overlap.commands.searching import likely_tasks, publish, search
from mlp_overlap.comparison.held_out import held_out
from mlp_overlap.plans import PlanLike, load_plan
from mlp_overlap.plans.for_tables import table_plan
from mlp_overlap.report.table import table_report
from mlp_overlap.tables.preparing.encoding import ramps_for
from mlp_overlap.tables.preparing.sources import TableSplits
from mlp_overlap.tables.reading.arrays import frame_of_arrays
from mlp_overlap.tables.reading.loading import load_table
from mlp_overlap.tables.table import Table
from mlp_overlap.tracking.client.records import Record
from mlp_overlap.tracking.publish.datasets import dataset_of
from mlp_overlap.tracking.publish.serving import how_to_serve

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
        name = rows.target if frame is not None else f"{rows.target[:50]} in {rows.name}"
        resolved = call.grown(table_plan(keys, call.overrides, name, len(rows.labels)))
        check_comparable(resolved)
        # A user's model gets one input for each number, as its author expects, and so no ramps.
        ramps = 0 if resolved.model else ramps_for(rows)
        splits = TableSplits(rows, resolved.seed, resolved.replicates, ramps)
        design = design_of(load_plan(resolved, **splits.sizes.as_keys()), call.progress, splits)
        tasks = likely_tasks(design)
        for task in tasks if asked.get("shrink") else ():
            check_shrinkable(task.candidate, splits.n_features, splits.n_classes)
        if dry_run:
            return call.preview(design, tasks)
        with call.open(design, len(tasks)) as study:
            study.datasets.adopt(splits, _track(study, rows, asked, in_file=frame is None))
            return _study(study, splits, asked)


def _study(study: OpenStudy, splits: TableSplits, asked: dict[str, Any]) -> SweepResult:
    log = study.log
    comparison, searched = search(study)
    with study.progress.bar("Scoring"):
        members = members_of(searched, comparison)
        members = shrunk(splits, members) if asked.get("shrink") else members
        tested = held_out(splits, members, study.progress.update)
    settings = pd.DataFrame({"setting": [setting.index for setting in comparison.settings]})
    baselines = settings.merge(tested.baselines, how="cross")
    comparison = replace(comparison, shared_rows=splits.shared_rows, baselines=baselines)
    if not members:
        notes = ["There is no model: the networks diverged. Lower learning_rate."]
        return log.finish(publish(searched, comparison, notes))

    model = deliver(log, comparison, splits, members, tested, asked)
    card, opening = model.scorecard, model.opening
    report = partial(table_report, card=card, opening=opening, target=splits.table.target)
    result = publish(searched, comparison, [model.note], opening, report)
    registration = register(log, asked["register"], model) if "register" in asked else None
    result = log.finish(replace(result, model_uri=model.uri, scores=card.scores))
    registered = registration.uri if registration else None  # Known only now that all is sent.
    serving = how_to_serve(log.store.uri, log.run_id, model.uri, registered, model.request)
    return replace(result, registered_uri=registered, serving=serving)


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


def _track(study: OpenStudy, rows: Table, asked: dict[str, Any], in_file: bool) -> Dataset:
    frame = rows.features.assign(**{rows.target: pd.Series(rows.classes).to_numpy()[rows.labels]})
    if asked.get("upload_rows"):
        with study.log.artifact("datasets/table.parquet") as file:
            frame.to_parquet(file, index=False)
    study.log.log_text("table.txt", rows.summary())
    study.log.log(Record(params={"table.target": rows.target}))
    kind, source = ("local", {"uri": asked["data"]}) if in_file else ("code", {"tags": {}})
    profile = {"num_rows": len(frame)}
    return dataset_of(rows.name, rows.digest[:32], kind, json.dumps(source), frame, profile)
