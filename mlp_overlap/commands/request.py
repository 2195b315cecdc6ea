"""What every command does first: settle its plan, check the store, and open its study."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

from mlflow.entities import Run

from mlp_overlap._core.errors import AlreadyFinishedError, InputError
from mlp_overlap._core.interpreter import tuned_interpreter
from mlp_overlap._core.progress import Progress
from mlp_overlap.commands.options import RunOptions
from mlp_overlap.commands.preview import DryRun
from mlp_overlap.execution.trainer import Trainer
from mlp_overlap.execution.workers import workers_for
from mlp_overlap.plans import Plan, PlanLike, Setting, load_plan
from mlp_overlap.plans.files import dump_plan
from mlp_overlap.tracking.client.folder import Folder, Invocation
from mlp_overlap.tracking.client.records import KEY, ROLE, Record
from mlp_overlap.tracking.client.settings import client_settings
from mlp_overlap.tracking.client.store import Store
from mlp_overlap.tracking.client.study_log import Destination, StudyLog, open_study
from mlp_overlap.tracking.publish.datasets import Datasets


@dataclass(frozen=True)
class Workbench:
    """What a command works with once its study is open."""

    study: StudyLog
    trainer: Trainer
    datasets: Datasets
    progress: Progress


class Request:
    """One call of a command, new or resumed. Use it as a context manager.

    `options` are the `RunOptions` and the keys that override the plan. `arguments` are the
    command's own, None if not given. A resumed study takes what is not given from its saved
    order, and refuses what differs.
    """

    def __init__(self, command: str, options: Mapping[str, Any], **arguments: Any) -> None:
        own = {field.name for field in fields(RunOptions)}
        self.command = command
        self.options = RunOptions(**{key: options[key] for key in own & options.keys()})
        self.overrides = {k: v for k, v in options.items() if k not in own and v is not None}
        self.progress = Progress(self.options.quiet)
        self._workers = workers_for(self.options.workers, self.options.scheduler)
        self._given = {key: value for key, value in arguments.items() if value is not None}
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(tuned_interpreter())
        self._stack.enter_context(client_settings())
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    @cached_property
    def store(self) -> Store:
        return Store()

    @cached_property
    def arguments(self) -> dict[str, Any]:
        return (self._saved.arguments if self._saved else {}) | self._given

    def plan(self, plan: PlanLike | None, default: PlanLike = "default") -> Plan:
        return load_plan(self.base_plan(plan, default), **self.overrides)

    def base_plan(self, plan: PlanLike | None, default: PlanLike) -> PlanLike:
        if plan is not None:
            return plan
        return self._saved.plan if self._saved else default

    @contextmanager
    def open(self, plan: Plan, settings: Sequence[Setting], curves: int) -> Iterator[Workbench]:
        """Open the study of a valid plan that will train about this many `curves`."""
        if self.options.dry_run:
            raise DryRun(plan, settings, curves)
        order = Invocation(self.command, plan.to_dict(), json.loads(json.dumps(self.arguments)))
        self._refuse_changes(order)
        order = replace(order, plan=self._saved.plan) if self._saved else order
        destination = self._destination(plan)
        with self._workers as submit, open_study(destination, order, self.progress) as study:
            self.progress.note(f"Run {study.run_id}")
            # `mlflow run` has logged its -P values as typed, and a key can be logged only once.
            study.log(Record(params={f"plan.{key}": value for key, value in order.plan.items()}))
            study.log_text("plan.yaml", dump_plan(order.plan))
            trainer = Trainer(submit, study.folder.curves, self.progress, curves)
            yield Workbench(study, trainer, Datasets(study, settings), self.progress)

    @cached_property
    def _resumed(self) -> Run | None:
        return self.store.run(self.options.resume, "resume") if self.options.resume else None

    @cached_property
    def _saved(self) -> Invocation | None:
        if not (run := self._resumed):
            return None
        run_id, key = run.info.run_id, run.data.tags.get(KEY, "")
        if not key.isalnum():
            raise InputError(f"resume: run {run_id} is not the main run of an mlp-overlap study.")
        if not (order := Folder(key).order()):
            if run.info.status == "FINISHED":
                raise AlreadyFinishedError(
                    f"Run {run_id} has finished. There is nothing to resume."
                )
            raise InputError(
                f"resume: there is no saved progress for run {run_id} in {Folder(key).path}. "
                "Resume it on the machine, and as the user, that started it."
            )
        if order.command != self.command:
            raise InputError(f"resume: run {run_id} belongs to the command {order.command}.")
        return order

    def _refuse_changes(self, order: Invocation) -> None:
        if not self._saved:
            return
        before, now = (o.plan | o.arguments for o in (self._saved, order))
        for key in sorted(before.keys() | now.keys()):
            if key == "digest" and before.get(key) != now.get(key):
                raise InputError("resume: the data has changed since the study was started.")
            if key not in {"data", "name", "register"} and before.get(key) != now.get(key):
                raise InputError(
                    f"resume: the plan has changed. The study was started with {key} "
                    f"{before.get(key)}, not {now.get(key)}."
                )

    def _destination(self, plan: Plan) -> Destination:
        options, store, offered = self.options, self.store, self._offered()
        if run := self._resumed or offered:
            experiment = store.experiment(identifier=run.info.experiment_id)
            wanted = options.experiment_name or options.experiment_id
            if wanted and wanted not in {experiment.name, experiment.experiment_id}:
                raise InputError(
                    f"The run is in the experiment {experiment.name}, and cannot move to {wanted}. "
                    "Under `mlflow run`, choose it with MLflow's own --experiment-name."
                )
        else:
            experiment = store.experiment(options.experiment_name, options.experiment_id)
        name = options.run_name or (offered.info.run_name if offered else None)
        return Destination(
            store, experiment, name or f"{self.command} {plan.name}", self._resumed, offered
        )

    def _offered(self) -> Run | None:
        """Return the run that `mlflow run` made for one of our entry points, if it is unused."""
        if not (run_id := os.environ.get("MLFLOW_RUN_ID")):
            return None
        run = self.store.run(run_id, "MLFLOW_RUN_ID")
        # A user's own project that calls us keeps its run. Ours is known by its one parameter.
        return run if "workdir" in run.data.params and ROLE not in run.data.tags else None
