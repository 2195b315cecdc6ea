"""The MLflow store that a study logs to, checked quickly before any training."""

import os
import shlex
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from pathlib import Path
from typing import TypeVar

import mlflow
from filelock import FileLock
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException

from mlp_overlap._core.credentials import redact
from mlp_overlap._core.errors import InputError, TrackingError, UserError
from mlp_overlap.tracking.client.failures import explain, is_transient
from mlp_overlap.tracking.client.folder import home

T = TypeVar("T")

_ANSWER_SECONDS = 8
_RETRY_SECONDS = 3
_LOCAL_UI = "http://127.0.0.1:5000"


class Store:
    """MLflow's current tracking store. Its methods raise only errors that say what to do."""

    def __init__(self) -> None:
        self.uri: str = mlflow.get_tracking_uri()
        self.client: mlflow.MlflowClient = self.ask(self._connect)

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def ui_url(self) -> str:
        """Where the UI is, or will be once `ui_command` has been run."""
        return redact(self.uri).rstrip("/") if self.is_server else _LOCAL_UI

    @property
    def ui_command(self) -> str | None:
        if self.is_server:
            return None
        uri = f"sqlite:///{self._database}" if self._database else redact(self.uri)
        return shlex.join(["mlflow", "ui", "--backend-store-uri", uri])

    def ask(self, question: Callable[[], T]) -> T:
        """Make requests that the user is waiting for: a few tries, and a short deadline."""
        answer: Future[T] = Future()
        give_up = time.monotonic() + _RETRY_SECONDS

        def try_to_answer() -> None:
            while not answer.done():
                try:
                    answer.set_result(question())
                except Exception as error:
                    if is_transient(error) and time.monotonic() < give_up:
                        time.sleep(0.3)
                    else:
                        answer.set_exception(error)

        threading.Thread(target=try_to_answer, daemon=True).start()
        try:
            # A file on this machine may be slow to create, but cannot be unreachable.
            return answer.result(None if self._database else _ANSWER_SECONDS)
        except UserError:
            raise
        except TimeoutError:
            silence = TimeoutError(f"no answer in {_ANSWER_SECONDS} seconds")
            raise TrackingError(explain(silence, self.uri)) from None
        except Exception as error:
            raise TrackingError(explain(error, self.uri)) from None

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
        found = _or_none(lambda: self.client.get_experiment(identifier or "0"))
        if found is None:
            raise TrackingError(
                f"There is no experiment with the id {identifier or 0} at {redact(self.uri)}. "
                "Name one with --experiment-name."
            )
        return found

    @property
    def _database(self) -> Path | None:
        path = self.uri.removeprefix("sqlite:///")
        return Path(path).resolve() if path != self.uri else None

    def _connect(self) -> mlflow.MlflowClient:
        """Two processes that create the tables of one SQLite file at once would corrupt it."""
        with FileLock(home() / "sqlite.lock") if self._database else nullcontext():
            return mlflow.MlflowClient(self.uri)


def _or_none(get: Callable[[], T]) -> T | None:
    try:
        return get()
    except MlflowException as error:
        if error.error_code in {"RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"}:
            return None
        raise
