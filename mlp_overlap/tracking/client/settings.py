"""The little that a study changes in the process that runs it, undone when it ends."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from mlp_overlap._core.overrides import shared

THREAD_NAME = "mlp-overlap-logging"

# MLflow takes these from the environment alone. Each applies only if the user has not set it.
_DEFAULTS = {
    # MLflow's own retries block for minutes, and can create a run twice. The outbox has its own.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    # These lines would break into the progress bar, and show the credentials in a server's URI.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_TALKATIVE = ("mlflow", "alembic", "optuna")


@contextmanager
def client_settings() -> Iterator[None]:
    """Call this once MLflow and Optuna are imported, since they set up their logging then."""
    with _default_variables(), _own_work_unlogged():
        yield


@shared
@contextmanager
def _default_variables() -> Iterator[None]:
    added = {name: value for name, value in _DEFAULTS.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name, value in added.items():
            if os.environ.get(name) == value:
                del os.environ[name]


@contextmanager
def _own_work_unlogged() -> Iterator[None]:
    """Hide what the libraries say about our requests. The user's other threads log as before."""
    caller = threading.get_ident()

    def is_anothers(record: logging.LogRecord) -> bool:
        return record.thread != caller and record.threadName != THREAD_NAME

    with ExitStack() as undo:
        for logger in map(logging.getLogger, _TALKATIVE):
            if logger.level != logging.DEBUG:  # Whoever asked for that wants to see everything.
                for handler in logger.handlers:
                    handler.addFilter(is_anothers)
                    undo.callback(handler.removeFilter, is_anothers)
        yield
