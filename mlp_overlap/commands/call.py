"""What every command does first: settle its plan, check the store, and open its study."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import mlflow
from mlflow.entities import Run
from mlflow.utils import name_utils

from mlp_overlap._core.errors import InputError
from mlp_overlap._core.progress import Progress
from mlp_overlap.commands.checks import Design
from mlp_overlap.commands.earlier import Extended, Resumed
from mlp_overlap.commands.options import RunOptions
from mlp_overlap.commands.preview import Preview
from mlp_overlap.engine.task import Task
from mlp_overlap.execution import cache
from mlp_overlap.execution.trainer import Trainer
from mlp_overlap.execution.workers import workers_for
from mlp_overlap.plans import Plan, PlanLike, load_plan
from mlp_overlap.plans.loading import keys_of, override
from mlp_overlap.tracking.client.destination import Destination, checked_tags
from mlp_overlap.tracking.client.folder import READ_ANEW, Invocation
from mlp_overlap.tracking.client.records import ROLE, Record
from mlp_overlap.tracking.client.settings import client_settings
from mlp_overlap.tracking.client.store import Store
from mlp_overlap.tracking.client.study_log import StudyLog, open_study
from mlp_overlap.tracking.publish.datasets import Datasets
from mlp_overlap.tracking.publish.stored import log_builder, log_extension, log_result


@dataclass(frozen=True)
class OpenStudy:
    """A study whose run exists: what it is to do, what trains it, and what records it."""

    design: Design
    invocation: Invocation
    trainer: Trainer
    log: StudyLog
    datasets: Datasets
    progress: Progress

    @property
    def address(self) -> tuple[str, Plan, str | None, str | None]:
        """The fields that every result begins with."""
        return self.log.run_id, self.design.plan, self.log.url, self.log.store.ui.command

    def log_result(self, **facts: Any) -> None:
        """Log what `load` needs beside the tables."""
        log_result(self.log, self.invocation, self.design.settings, facts)


class Call:
    """One call of a command: new, resumed, or extending a finished study. It is a context manager.

    Of the `options`, those named in `own` are the command's `arguments`, and those that are
    not `RunOptions` override the plan. What is not given is taken from the earlier study.
    """

    def __init__(self, command: str, options: Mapping[str, Any], own: Iterable[str] = ()) -> None:
        given = {key: value for key, value in options.items() if value is not None}
        self.command = command
        self.options = {key: given.pop(key) for key in given.keys() & RunOptions.__optional_keys__}
        self._own = {key: given.pop(key) for key in given.keys() & set(own)}
        self.overrides = given
        self.progress = Progress(bool(self.options.get("quiet")))
        self._tags = checked_tags(_as_tags(self.options.get("tags", {})))
        self._workers = workers_for(self.options.get("workers"), self.options.get("scheduler"))
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(client_settings())
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    @cached_property
    def store(self) -> Store:
        return Store()

    @cached_property
    def earlier(self) -> Resumed | Extended | None:
        if run_id := self.options.get("resume"):
            return Resumed.find(self.store, run_id, self.command)
        if run_id := self._own.get("extend"):
            return Extended.find(self.store, run_id, self.command)
        return None

    @cached_property
    def arguments(self) -> dict[str, Any]:
        return (self.earlier.invocation.arguments if self.earlier else {}) | self._own

    def keys(self, plan: PlanLike | None, default: PlanLike = "default") -> dict[str, Any]:
        """Return what the plan and the options say, unvalidated and without defaults."""
        if isinstance(self.earlier, Extended):
            named = keys_of(plan) if plan is not None else {}
            self.earlier.check_code(named | self.overrides)
        if plan is None:
            plan = self.earlier.invocation.plan if self.earlier else default
        return override(keys_of(plan), self.overrides)

    def plan(self, plan: PlanLike | None, default: PlanLike = "default") -> Plan:
        return self.grown(load_plan(self.keys(plan, default)))

    def grown(self, plan: Plan) -> Plan:
        """Add to a plan what the study that it extends already had."""
        return self.earlier.grown(plan) if isinstance(self.earlier, Extended) else plan

    def preview(self, design: Design, tasks: Sequence[Task]) -> Preview:
        """Show the work, unless it would be refused as a change to the earlier study."""
        self._invocation(design)
        return Preview(design, tasks, self.options.get("workers"))

    @contextmanager
    def open(self, design: Design, curves: int) -> Iterator[OpenStudy]:
        """Open the study of a design that will train about this many `curves`."""
        invocation, destination = self._invocation(design), self._destination(design.plan)
        with self._workers as submit, open_study(destination, invocation, self.progress) as log:
            self.progress.note(f"Run {log.run_id}")
            # `mlflow run` has logged its -P values as typed, and a key can be logged only once.
            log.log(Record(params={f"plan.{key}": value for key, value in invocation.plan.items()}))
            if design.builder:
                log_builder(log, design.builder.source, design.builder.digest)
            if isinstance(self.earlier, Extended):
                log_extension(log, self.earlier.stored.run)
                self.earlier.unpack_curves(log.folder, self.progress)
            if invocation.arguments.get(READ_ANEW):
                log.discard_runs()
            else:
                cache.upgrade(log.folder.curves, design.plan, design.settings)
            trainer = Trainer(submit, log.folder.curves, self.progress, curves)
            datasets = Datasets(log, design.settings)
            yield OpenStudy(design, invocation, trainer, log, datasets, self.progress)

    def _invocation(self, design: Design) -> Invocation:
        digests = {f"{key}_digest": digest for key, digest in design.digests.items()}
        arguments = json.loads(json.dumps(self.arguments | digests))
        invocation = Invocation(self.command, design.plan.to_dict(), arguments)
        return self.earlier.continued(invocation) if self.earlier else invocation

    def _destination(self, plan: Plan) -> Destination:
        options, store = self.options, self.store
        resumed = self.earlier.run if isinstance(self.earlier, Resumed) else None
        parent = self._parent()
        offered = None if parent else self._offered()
        named = options.get("experiment_name"), options.get("experiment_id")
        if run := resumed or parent or offered:
            experiment = store.experiment(identifier=run.info.experiment_id)
            wanted = named[0] or named[1]
            if wanted and wanted not in {experiment.name, experiment.experiment_id}:
                hint = " Under `mlflow run`, choose it with MLflow's own --experiment-name."
                raise InputError(
                    f"The run is in the experiment {experiment.name}, and cannot move to {wanted}."
                    + (hint if run is offered else "")
                )
        elif isinstance(self.earlier, Extended) and not any(named):
            experiment = store.experiment(identifier=self.earlier.stored.run.info.experiment_id)
        else:
            experiment = store.experiment(*named)
        name = options.get("run_name") or (offered and _chosen_name(offered))
        parent_id = parent.info.run_id if parent else None
        name = name or f"{self.command} {plan.name}"
        return Destination(store, experiment, name, resumed, offered, parent_id, self._tags)

    def _parent(self) -> Run | None:
        if not self.options.get("nested"):
            return None
        if not (run := mlflow.active_run()):
            raise InputError("nested needs an active run: call this inside mlflow.start_run().")
        return run

    def _offered(self) -> Run | None:
        """Return the run that `mlflow run` made for one of our entry points, if it is unused."""
        if not (run_id := os.environ.get("MLFLOW_RUN_ID")):
            return None
        run = self.store.run(run_id, "MLFLOW_RUN_ID")
        # A user's own project that calls us keeps its run. Ours is known by its one parameter.
        return run if "workdir" in run.data.params and ROLE not in run.data.tags else None


def _chosen_name(run: Run) -> str | None:
    """Return a run's name, unless MLflow made it up. Only its lists of words can tell."""
    words = re.fullmatch(r"([a-z]+)-([a-z]+)-\d+", name := run.info.run_name or "")
    first, second = (getattr(name_utils, f"_GENERATOR_{n}", ()) for n in ("PREDICATES", "NOUNS"))
    return None if words and words[1] in first and words[2] in second else name


def _as_tags(tags: object) -> object:
    """Read the command line's `team=risk,try=2`."""
    if not isinstance(tags, str):
        return tags
    pairs = [item.partition("=") for item in tags.split(",")]
    if not all(equals for _, equals, _ in pairs):
        raise InputError(f"tags must be written as team=risk,try=2, not as {tags!r}.")
    return {key.strip(): value.strip() for key, _, value in pairs}
