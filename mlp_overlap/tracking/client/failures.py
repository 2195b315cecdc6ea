"""What a failed request to MLflow means, said without the credentials in its address."""

import re

import requests
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import OperationalError

from mlp_overlap._core.credentials import redact
from mlp_overlap._core.errors import UserError

_CAUSES = re.compile(r"(?i)connection refused|timed out|failed to resolve|(429|50\d) error")


def status_of(error: BaseException) -> int | None:
    """Return the HTTP status that an error stands for, whichever library raised it."""
    if isinstance(error, MlflowException):
        return int(error.get_http_status_code())
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return int(error.response.status_code)
    return 503 if isinstance(error, requests.RequestException | OperationalError) else None


def is_transient(error: BaseException) -> bool:
    status = status_of(error) or 0
    return status in {408, 429} or status >= 500


def explain(error: BaseException, uri: str) -> str:
    """Name the cause of a failed request, and what to do about it."""
    if isinstance(error, UserError):
        return str(error)
    where, status = redact(uri), status_of(error)
    detail = redact(str(error)).strip().partition("\n")[0][:300].rstrip(".")
    if status == 401:
        return (
            f"The MLflow server at {where} did not accept the credentials. Set "
            "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN."
        )
    if status == 403:
        return (
            f"The MLflow server at {where} denied permission. Ask for EDIT permission on the "
            "experiment, or name one of your own with --experiment-name."
        )
    if isinstance(error, TimeoutError) or (is_transient(error) and not uri.startswith("sqlite")):
        cause = _CAUSES.search(str(error))
        return (
            f"MLflow at {where} is unreachable ({cause[0].lower() if cause else detail}). "
            "Check that it is running, and that MLFLOW_TRACKING_URI is right."
        )
    return f"MLflow at {where} refused a request: {detail}."
