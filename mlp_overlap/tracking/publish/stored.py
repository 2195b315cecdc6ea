"""What a run keeps so that it can be read back and extended, and the reading of it."""

import json
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities import Run

from mlp_overlap._core.errors import InputError
from mlp_overlap.plans import Cell, Plan, load_plan
from mlp_overlap.plans.knobs import plain_value
from mlp_overlap.tracking.client.folder import Invocation
from mlp_overlap.tracking.client.records import FORMAT, RESULTS_FORMAT, RESUMES, ROLE, SWEEP, Record
from mlp_overlap.tracking.client.store import Store
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.publish import format_1

ADVICE = "advice.py"
CURVES = "curves.zip"
EXTENDS = "mlp_overlap.extends"

_RESULT = "result.json"


def log_result(
    log: StudyLog, invocation: Invocation, settings: Sequence[Cell], facts: Mapping[str, Any]
) -> None:
    """Log what a result needs beside its plan and its tables."""
    cells = [{field.name: getattr(s, field.name) for field in fields(Cell)} for s in settings]
    call = {"command": invocation.command, "arguments": invocation.arguments, "settings": cells}
    log.log_text(_RESULT, json.dumps({"format": RESULTS_FORMAT, **call, **facts}, default=float))
    log.log(Record(tags={FORMAT: RESULTS_FORMAT}))  # An older release may have begun the run.


def log_curves(log: StudyLog) -> None:
    """Log the trained networks, so that an extension trains none of them again."""
    with log.artifact(CURVES) as file, zipfile.ZipFile(file, "w") as archive:
        for path in sorted(log.folder.curves.glob("*.npz")):
            archive.write(path, path.name)


def log_builder(log: StudyLog, source: str, digest: str) -> None:
    log.log_text("builder.py", source)
    log.log(Record(tags={"mlp_overlap.builder_digest": digest}))


def log_extension(log: StudyLog, earlier: Run) -> None:
    log.log(Record(tags={EXTENDS: earlier.info.run_id}))
    point_forward = partial(
        log.store.client.set_tag, earlier.info.run_id, "mlp_overlap.extended_by", log.run_id
    )
    log.send(point_forward, "the earlier run's link to this one", optional=True)


class StoredStudy:
    """A finished study on the server. `option` opens the messages about it."""

    def __init__(self, store: Store, run_id: str, option: str) -> None:
        if not isinstance(run_id, str):
            raise InputError(f"{option} needs a run's id, such as result.run_id.")
        run = store.run(run_id, option)
        # The run that `mlflow run` made to resume a study stands for that study.
        run = store.run(resumed, option) if (resumed := run.data.tags.get(RESUMES)) else run
        self.store, self.run, self._option = store, run, option
        self._folder = tempfile.TemporaryDirectory()
        tags = run.data.tags
        if SWEEP in tags:
            raise self._error(f"is a part of the study {tags[SWEEP]}. Give that id")
        if ROLE not in tags:
            raise self._error("is not a study of mlp-overlap")
        if run.info.status != "FINISHED":
            raise self._error("has not finished. Wait for it, or finish it with --resume")
        if (version := tags.get(FORMAT, "1")) not in {"1", str(RESULTS_FORMAT)}:
            raise self._error(f"has format {version}, which is newer than this release. Upgrade it")
        self.plan: Plan = load_plan(self._needed("plan.yaml"))
        if version == "1":
            self.plan, self.facts = format_1.upgraded(run, self.plan, self.table)
        else:
            self.facts = json.loads(self._needed(_RESULT).read_bytes())
        self.command: str = self.facts["command"]
        self.arguments: dict[str, Any] = self.facts["arguments"]

    @cached_property
    def settings(self) -> list[Cell]:
        return [
            Cell(**cell | {"factors": {k: plain_value(v) for k, v in cell["factors"].items()}})
            for cell in self.facts["settings"]
        ]

    def file(self, name: str) -> Path | None:
        """Fetch an artifact, if the run has it."""
        path = Path(self._folder.name, name)
        return (
            path if path.exists() else self.store.download(self.run.info.run_id, name, path.parent)
        )

    def table(self, name: str, types: Mapping[str, Any] | None = None) -> pd.DataFrame:
        path = self._needed(name)
        if path.suffix == ".parquet":
            return pd.read_parquet(path)
        # Arrow reads back every digit of a number. Only an empty cell is a gap: None is a word.
        only_empty = {"keep_default_na": False, "na_values": [""]}
        return pd.read_csv(path, dtype=types, engine="pyarrow", **only_empty)

    def optional_table(
        self, name: str, types: Mapping[str, Any] | None = None
    ) -> pd.DataFrame | None:
        return self.table(name, types) if self.file(name) else None

    def _needed(self, name: str) -> Path:
        if not (path := self.file(name)):
            raise self._error(f"lacks its artifact {name}")
        return path

    def _error(self, fault: str) -> InputError:
        return InputError(f"{self._option}: run {self.run.info.run_id} {fault}.")
