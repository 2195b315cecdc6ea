"""The MLflow store that a study logs to, checked quickly before any training."""

import os
import posixpath
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TypeVar

import mlflow
from filelock import FileLock
from mlflow import artifacts
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException
from mlflow.tracking.default_experiment import registry as default_experiments

from mlp_overlap._core.credentials import password_in, redact
from mlp_overlap._core.errors import InputError, TrackingError, UserError
from mlp_overlap.tracking.client.failures import explain
from mlp_overlap.tracking.client.folder import home
from mlp_overlap.tracking.client.retrying import persist
from mlp_overlap.tracking.client.settings import THREAD_NAME
from mlp_overlap.tracking.client.ui import Ui, sqlite_file

T = TypeVar("T")

_ANSWER_SECONDS = 8
_RETRY_SECONDS = 3


class Store:
    """MLflow's current tracking store. Its methods raise only errors that say what to do."""

    def __init__(self) -> None:
        self.uri: str = mlflow.get_tracking_uri()
        _check_password(self.uri)
        self.ui, self._database = Ui(self.uri), sqlite_file(self.uri)
        self.client: mlflow.MlflowClient = self.ask(self._connect)

    def ask(self, question: Callable[[], T], seconds: float | None = _ANSWER_SECONDS) -> T:
        """Make requests that the user is waiting for: a few tries, and `seconds` at most."""
        answer: Future[T] = Future()

        def try_to_answer() -> None:
            try:
                answer.set_result(persist(question, lambda _, tried: tried < _RETRY_SECONDS))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=try_to_answer, name=THREAD_NAME, daemon=True).start()
        try:
            # A file on this machine may be slow to create, but cannot be unreachable.
            return answer.result(None if self._database else seconds)
        except UserError:
            raise
        except Exception as error:
            cause = error if answer.done() else TimeoutError(f"no answer in {seconds} seconds")
            raise TrackingError(explain(cause, self.uri)) from None

    def download(self, run_id: str, name: str, folder: Path) -> Path | None:
        """Fetch a run's artifact into `folder`, however long it takes. None if there is none."""
        # By address: asked by run id, MLflow 3 also looks for logged models, which a server of
        # version 2 refuses, and it reports any failure as a missing file.
        root = self.ask(lambda: self.client.get_run(run_id)).info.artifact_uri
        place, file = posixpath.split(name)
        address, target = posixpath.join(root, place).rstrip("/"), folder / place
        look = partial(artifacts.list_artifacts, address, tracking_uri=self.uri)
        fetch = partial(artifacts.download_artifacts, f"{address}/{file}", tracking_uri=self.uri)
        try:
            if file not in {posixpath.basename(found.path) for found in self.ask(look, None)}:
                return None
            target.mkdir(parents=True, exist_ok=True)
            path = self.ask(lambda: fetch(dst_path=str(target)), None)
        except TrackingError as error:
            raise TrackingError(f"Could not fetch {name} from run {run_id}. {error}") from None
        return Path(path)

    def run(self, run_id: str, option: str) -> Run:
        run = self.ask(lambda: _or_none(lambda: self.client.get_run(run_id)))
        if run is None or run.info.lifecycle_stage != "active":
            raise InputError(f"{option}: there is no run {run_id} at {redact(self.uri)}.")
        return run

    def experiment(self, name: str | None = None, identifier: str | None = None) -> Experiment:
        """Find the experiment that the options name, else MLflow's variables, else the default."""
        if name and identifier:
            raise InputError("Give experiment_name or experiment_id, not both.")
        if not (name or identifier):
            # `mlflow run` and `set_experiment` set the id, and outrank a name left in the shell.
            identifier = os.environ.get("MLFLOW_EXPERIMENT_ID")
            name = None if identifier else os.environ.get("MLFLOW_EXPERIMENT_NAME")
        if not (name or identifier):
            identifier = default_experiments.get_experiment_id()  # A notebook's own, or "0".
        experiment = self.ask(lambda: self._named(name) if name else self._numbered(identifier))
        if experiment.lifecycle_stage != "active":
            raise TrackingError(
                f"The experiment {experiment.name} is deleted. Name another with "
                "--experiment-name, or run: "
                f"mlflow experiments restore -x {experiment.experiment_id}"
            )
        return experiment

    def _named(self, name: str) -> Experiment:
        if found := self.client.get_experiment_by_name(name):
            return found
        try:
            return self.client.get_experiment(self.client.create_experiment(name))
        except MlflowException:
            if found := self.client.get_experiment_by_name(name):  # Another process was quicker.
                return found
            raise

    def _numbered(self, identifier: str | None) -> Experiment:
        found = _or_none(lambda: self.client.get_experiment(identifier)) if identifier else None
        if found is None:
            which = f"experiment with the id {identifier}" if identifier else "default experiment"
            raise TrackingError(
                f"There is no {which} at {redact(self.uri)}. Name one with --experiment-name."
            )
        return found

    def _connect(self) -> mlflow.MlflowClient:
        """Two processes that create the tables of one SQLite file at once would corrupt it."""
        with FileLock(home() / "sqlite.lock") if self._database else nullcontext():
            return mlflow.MlflowClient(self.uri)


def _check_password(uri: str) -> None:
    """Refuse a password that would be misread, for parts of it would then show up as a host."""
    is_http = uri.lower().startswith("http")
    if re.search(r"[^ -~]|[][/?#\\]" if is_http else r"[][@\n]", password_in(uri)):
        raise InputError(
            "The password in MLflow's tracking URI holds a character that has another meaning in "
            "an address. Percent-encode it, as %2F for / and %40 for @"
            + (", or put the password in MLFLOW_TRACKING_PASSWORD." if is_http else ".")
        )


def _or_none(get: Callable[[], T]) -> T | None:
    try:
        return get()
    except MlflowException as error:
        if error.error_code in {"RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"}:
            return None
        raise
