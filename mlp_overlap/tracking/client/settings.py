"""How the libraries should behave while a study runs, undone when it ends."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_ENVIRONMENT = {
    # MLflow's own retries block for minutes, and can create a run twice. The outbox has its own.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    # These lines would break into the progress bar, and show the credentials in a server's URI.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_UNLESS_SET = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
_LOGGERS = ("mlflow", "alembic", "optuna", "urllib3", "distributed")


@contextmanager
def client_settings() -> Iterator[None]:
    """Call this once MLflow and Optuna are imported, since they set their log levels then."""
    with ExitStack() as undo:
        defaults = {name: os.environ.get(name, value) for name, value in _UNLESS_SET.items()}
        for name, value in (defaults | _ENVIRONMENT).items():
            if name in os.environ:
                undo.callback(os.environ.update, {name: os.environ[name]})
            else:
                undo.callback(os.environ.pop, name, None)
            os.environ[name] = value
        for logger in map(logging.getLogger, _LOGGERS):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield
