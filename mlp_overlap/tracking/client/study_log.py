"""One command's parent run, its other runs and its artifacts, from start to any kind of end."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeVar

from mlflow.entities import Experiment, Run

from mlp_overlap._core.errors import TrackingError, UnfinishedError, UserError
from mlp_overlap._core.progress import Progress
from mlp_overlap.tracking.client import records
from mlp_overlap.tracking.client.folder import Folder, Invocation
from mlp_overlap.tracking.client.outbox import Job, Outbox
from mlp_overlap.tracking.client.records import KEY, ROLE, SWEEP, Record
from mlp_overlap.tracking.client.runs import Runs
from mlp_overlap.tracking.client.store import Store

T = TypeVar("T")

_ROLES = {"generate": "dataset", "table": "sweep", "analyze": "analysis"}


@dataclass(frozen=True)
class Destination:
    """Where a study goes. `resumed` is its own earlier run, and `offered` that of `mlflow run`."""

    store: Store
    experiment: Experiment
    run_name: str
    resumed: Run | None = None
    offered: Run | None = None


class StudyLog:
    """Queues what is to be logged. Nothing here waits for the server but `finish`."""

    def __init__(
        self, destination: Destination, folder: Folder, runs: Runs, run: Run, outbox: Outbox
    ) -> None:
        self.store, self.experiment = destination.store, destination.experiment
        self.folder, self._runs, self._run, self._outbox = folder, runs, run, outbox
        self.run_id: str = run.info.run_id
        self.delivered = False

    @property
    def url(self) -> str:
        return f"{self.store.ui_url}/{run_link(self._run)}"

    def send(self, job: Job) -> None:
        """Queue any requests. They are repeated until they succeed."""
        self._outbox.put(job)

    def log(self, record: Record) -> None:
        self.send(lambda: self._runs.write(self._run, record))

    def log_run(self, key: str, name: str, role: str, record: Record, nested: bool = True) -> None:
        """Add a finished run to the study. `key` tells it from the study's others."""
        tags = {ROLE: role, SWEEP: self.run_id}
        tags |= {"mlflow.parentRunId": self.run_id} if nested else {}

        def create() -> None:
            run = self._runs.ensure(f"{self.folder.key}/{key}", name, tags)
            if run.info.status != "FINISHED":
                self._runs.write(run, record)
                self.store.client.set_terminated(run.info.run_id)

        self.send(create)

    def add_to_run(self, key: str, record: Record) -> None:
        self.send(lambda: self._runs.write(self._runs[f"{self.folder.key}/{key}"], record))

    @contextmanager
    def artifact(self, name: str) -> Iterator[BinaryIO]:
        """Write a file to the local disk, and then have it sent."""
        with self.folder.artifact(name) as file:
            yield file
        path, place = self.folder.artifacts / name, name.rpartition("/")[0] or None
        self.send(lambda: self.store.client.log_artifact(self.run_id, str(path), place))

    def log_text(self, name: str, text: str) -> None:
        with self.artifact(name) as file:
            file.write(text.encode())

    def log_model(self, save: Callable[[Path], None]) -> str:
        """Log a model as plain artifacts, which servers of every version take. Return its URI."""
        path, uri = self.folder.artifacts / "model", f"runs:/{self.run_id}/model"
        shutil.rmtree(path, ignore_errors=True)
        save(path)
        self.send(lambda: self.store.client.log_artifacts(self.run_id, str(path), "model"))
        self.log(Record(tags={records.MODEL_URI: uri}))
        return uri

    def finish(self, result: T) -> T:
        """Wait until the server has everything, then drop the local copy."""
        self.send(lambda: self.store.client.set_terminated(self.run_id))
        if problem := self._outbox.flush():
            raise UnfinishedError(f"{problem}\nThe results are in {self.folder.artifacts}", result)
        self.delivered = True
        self.folder.remove()
        return result


@contextmanager
def open_study(
    destination: Destination, order: Invocation, progress: Progress
) -> Iterator[StudyLog]:
    """Start or reopen the parent run. If the block fails, end it and say how to go on."""
    store, resumed = destination.store, destination.resumed
    folder = Folder(resumed.data.tags[KEY] if resumed else uuid.uuid4().hex)
    runs = Runs(store.client, destination.experiment.experiment_id)
    with folder.locked(order):
        try:
            run = store.ask(lambda: _open_parent(destination, order.command, folder.key, runs))
        except TrackingError:
            if not resumed:
                folder.remove()
            raise
        outbox = Outbox(store.uri, progress)
        if resumed:
            outbox.put(lambda: runs.recall(SWEEP, run.info.run_id))
        study = StudyLog(destination, folder, runs, run, outbox)
        try:
            yield study
        except BaseException as error:
            outbox.close()
            if study.delivered:  # Interrupted while tidying up: the run is whole, and stays so.
                folder.remove()
                raise
            status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
            with suppress(TrackingError):  # The first error is the one to report.
                store.ask(lambda: store.client.set_terminated(run.info.run_id, status))
            advice = f"To finish, run: mlp-overlap {order.command} --resume {run.info.run_id}"
            if isinstance(error, UnfinishedError | OSError):
                raise UnfinishedError(
                    f"{error}\n{advice}", getattr(error, "result", None)
                ) from None
            if not isinstance(error, UserError):
                error.add_note(advice)
            raise
        outbox.close()


def run_link(run: Run) -> str:
    """A link that works from any page of the UI, under any prefix."""
    return f"#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}"


def _open_parent(destination: Destination, command: str, key: str, runs: Runs) -> Run:
    resumed, offered = destination.resumed, destination.offered
    if resumed:
        destination.store.client.update_run(resumed.info.run_id, status="RUNNING")
        if offered:
            link = f"Resumes [{resumed.info.run_id}]({run_link(resumed)}), which has the results."
            tags = {ROLE: "resume", "mlp_overlap.resumes": resumed.info.run_id}
            runs.write(offered, Record(tags=tags | {records.DESCRIPTION: link}))
        return resumed
    tags = {ROLE: _ROLES.get(command, command), records.FORMAT: str(records.RESULTS_FORMAT)}
    if offered:
        runs.write(offered, Record(tags=tags | {KEY: key, "mlflow.runName": destination.run_name}))
        return offered
    return runs.ensure(key, destination.run_name, tags)
