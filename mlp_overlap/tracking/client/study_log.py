"""One command's parent run, its other runs and its artifacts, from start to any kind of end."""

import json
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

from mlflow.entities import Run

from mlp_overlap._core.credentials import redact
from mlp_overlap._core.errors import TrackingError, UnfinishedError, UserError
from mlp_overlap._core.progress import Progress
from mlp_overlap.plans.files import dump_plan
from mlp_overlap.tracking.client import models, records
from mlp_overlap.tracking.client.destination import Destination
from mlp_overlap.tracking.client.folder import Folder, Invocation
from mlp_overlap.tracking.client.outbox import Job, Outbox, Parcel
from mlp_overlap.tracking.client.records import DESCRIPTION, KEY, PARENT, ROLE, SWEEP, Record
from mlp_overlap.tracking.client.runs import Runs
from mlp_overlap.tracking.client.store import Store
from mlp_overlap.tracking.client.ui import run_link

T = TypeVar("T")

_ROLES = {"generate": "dataset", "table": "sweep", "analyze": "analysis"}
_PLAN = "plan.yaml"
_FIRST_UPLOAD_SECONDS = 30  # A cloud's client library is slow to load and to find its credentials.


class StudyLog:
    """Queues what is to be logged. Nothing here waits for the server but `finish`."""

    def __init__(
        self, destination: Destination, folder: Folder, runs: Runs, run: Run, outbox: Outbox
    ) -> None:
        self.store = destination.store
        self.folder, self.run, self._runs, self._outbox = folder, run, runs, outbox
        self.run_id: str = run.info.run_id
        self.model: models.SentModel | None = None
        self.delivered = self.ended = False
        self._user_tags = _user_tags(destination)

    @property
    def url(self) -> str | None:
        return self.store.ui.run_url(self.run)

    def send(self, job: Job, what: str = "some of the results", optional: bool = False) -> None:
        """Queue any requests. They are repeated through an outage.

        If they are refused, the rest goes on, and `finish` raises an error that names `what`.
        The refusal of something `optional` earns only a note.
        """
        self._outbox.put(Parcel(job, what, "optional" if optional else "wanted"))

    def log(self, record: Record) -> None:
        # Some servers take less of a description than others, so it travels alone.
        tags = dict(record.tags)
        description = Record(tags={DESCRIPTION: tags.pop(DESCRIPTION, None)})
        rest = replace(record, tags=tags)
        self.send(lambda: self._runs.write(self.run, rest), "values of the main run")
        if DESCRIPTION in record.tags:
            self.send(lambda: self._runs.write(self.run, description), "the description", True)

    def log_run(self, key: str, name: str, role: str, record: Record) -> None:
        """Add a finished run to the study. `key` tells it from the study's others."""
        tags = self._user_tags | {ROLE: role, SWEEP: self.run_id, PARENT: self.run_id}

        def create() -> None:
            run = self._runs.ensure(f"{self.folder.key}/{key}", name, tags)
            if run.info.status != "FINISHED":
                self._runs.write(run, record)
                self.store.client.set_terminated(run.info.run_id)

        self.send(create, f"the run {key}")

    def add_to_run(self, key: str, record: Record) -> None:
        whole_key = f"{self.folder.key}/{key}"
        self.send(lambda: self._runs.write(self._runs[whole_key], record), f"the run {key}")

    def discard_runs(self) -> None:
        """Delete the other runs that an earlier attempt made. Call it before any `log_run`."""
        self._outbox.put(Parcel(lambda: self._runs.discard(SWEEP, self.run_id), "", "vital"))

    @contextmanager
    def artifact(self, name: str) -> Iterator[BinaryIO]:
        """Write a file to the local disk, and then have it sent."""
        with self.folder.artifact(name) as file:
            yield file
        path, place = self.folder.artifacts / name, name.rpartition("/")[0] or None
        self.send(lambda: self.store.client.log_artifact(self.run_id, str(path), place), name)

    def log_text(self, name: str, text: str) -> None:
        with self.artifact(name) as file:
            file.write(text.encode())

    def log_model(
        self, save: Callable[[Path], None], metrics: Mapping[str, float | None] | None = None
    ) -> str:
        """Log the model that `save` writes to a folder, and return its URI.

        Its `metrics` go on the main run too.
        """
        path, uri = self.folder.artifacts / models.NAME, f"runs:/{self.run_id}/{models.NAME}"
        shutil.rmtree(path, ignore_errors=True)
        save(path)
        self.log(Record(tags={records.MODEL_URI: uri}, metrics=records.points(metrics or {})))

        def send_model() -> None:
            self.model = models.send_model(self.store.client, self.run, path, metrics or {})

        self.send(send_model, "the model")
        return uri

    def finish(self, result: T) -> T:
        """Wait until the server has all that it will take. If that is all, drop the local copy."""
        end = Parcel(lambda: self.store.client.set_terminated(self.run_id), "", "vital")
        self._outbox.put(end)
        if not (problem := self._outbox.flush()):
            self.ended = True
            if refusals := self._outbox.refusals():
                problem = f"{refusals}\nEverything else is in MLflow."
        if problem:
            raise UnfinishedError(f"{problem}\nThe results are in {self.folder.artifacts}", result)
        self.delivered = True
        self.folder.remove()
        return result


@contextmanager
def open_study(
    destination: Destination, invocation: Invocation, progress: Progress
) -> Iterator[StudyLog]:
    """Start or reopen the main run, with its plan. If the block fails, say how to go on."""
    store, resumed = destination.store, destination.resumed
    folder = Folder(resumed.data.tags[KEY] if resumed else uuid.uuid4().hex)
    runs = Runs(store.client, destination.experiment.experiment_id)
    with folder.locked(invocation):
        try:
            run = store.ask(lambda: _open_parent(destination, invocation.command, folder.key, runs))
            _send_plan(store, run, folder, invocation)
        except TrackingError:
            if not resumed:
                folder.remove()
            raise
        outbox = Outbox(store.uri, progress, ping=lambda: store.client.get_run(run.info.run_id))
        if resumed:
            outbox.put(Parcel(lambda: runs.recall(SWEEP, run.info.run_id), "", "vital"))
        study = StudyLog(destination, folder, runs, run, outbox)
        try:
            yield study
        except BaseException as error:
            outbox.close()
            if study.delivered:  # Interrupted while tidying up: the run is whole, and stays so.
                folder.remove()
                raise
            if not study.ended:
                _end(store, run, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            advice = f"To finish, run: mlp-overlap {invocation.command} --resume {run.info.run_id}"
            if invocation.command == "table" and "data" not in invocation.arguments:
                advice = (
                    f"To finish, call table with the same rows, and as resume {run.info.run_id}"
                )
            if isinstance(error, UnfinishedError | OSError):
                raise UnfinishedError(
                    f"{error}\n{advice}", getattr(error, "result", None)
                ) from None
            if not isinstance(error, UserError):
                error.add_note(advice)
            raise
        outbox.close()


def _send_plan(store: Store, run: Run, folder: Folder, invocation: Invocation) -> None:
    """Wait for this one artifact, to learn before any training whether artifacts can be stored."""
    with folder.artifact(_PLAN) as file:
        file.write(dump_plan(invocation.plan).encode())
    send = partial(store.client.log_artifact, run.info.run_id, str(folder.artifacts / _PLAN))
    try:
        store.ask(send, _FIRST_UPLOAD_SECONDS)
    except TrackingError as error:
        _end(store, run, "FAILED")
        place = redact(run.info.artifact_uri)
        raise TrackingError(f"Artifacts cannot be stored at {place}. {error}") from None


def _end(store: Store, run: Run, status: str) -> None:
    with suppress(TrackingError):  # The first error is the one to report.
        store.ask(lambda: store.client.set_terminated(run.info.run_id, status))


def _open_parent(destination: Destination, command: str, key: str, runs: Runs) -> Run:
    resumed, offered = destination.resumed, destination.offered
    tags = _user_tags(destination)
    tags |= {records.USER_TAGS: json.dumps(list(tags))} if tags else {}
    tags |= {PARENT: destination.parent_run_id} if destination.parent_run_id else {}
    if resumed:
        destination.store.client.update_run(resumed.info.run_id, status="RUNNING")
        runs.write(resumed, Record(tags=tags))
        if offered:
            link = f"Resumes [{resumed.info.run_id}]({run_link(resumed)}), which has the results."
            pointer = {ROLE: "resume", records.RESUMES: resumed.info.run_id}
            runs.write(offered, Record(tags=pointer | {DESCRIPTION: link}))
        return resumed
    tags |= {ROLE: _ROLES.get(command, command), records.FORMAT: str(records.RESULTS_FORMAT)}
    if offered:
        runs.write(offered, Record(tags=tags | {KEY: key, records.RUN_NAME: destination.run_name}))
        return offered
    return runs.ensure(key, destination.run_name, tags)


def _user_tags(destination: Destination) -> dict[str, str]:
    """The tags given now, over those that a resumed study was started with."""
    earlier = destination.resumed.data.tags if destination.resumed else {}
    names = json.loads(earlier.get(records.USER_TAGS, "[]"))
    return {name: earlier[name] for name in names if name in earlier} | dict(destination.tags)
