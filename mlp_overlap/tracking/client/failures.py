"""What a failed request to MLflow means, said without the credentials in its address."""

import re
import traceback
from collections.abc import Iterator

import requests
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import DBAPIError, OperationalError

from mlp_overlap._core.credentials import redact
from mlp_overlap._core.errors import UserError

_NO_ANSWER = re.compile(r"(?i)connection refused|timed out|failed to resolve|(429|50[234]) error")
_FULL_DISK = re.compile(r"(?i)disk is full|no space left on device")
_HUNG_UP = re.compile(r"(?i)connection (aborted|reset)|closed connection|broken pipe")
_SERVER_ERROR = re.compile("too many 500 error")
_UNTRUSTED = re.compile("CERTIFICATE_VERIFY_FAILED")
# All that MLflow keeps of the error of a download is its text.
_STATUS_IN_TEXT = re.compile(r"\b(4\d\d) Client Error")


def status_of(error: BaseException) -> int | None:
    """Return the HTTP status that an error stands for, whichever library raised it."""
    if (response := _response_of(error)) is not None:
        return int(response.status_code)
    if isinstance(error, MlflowException):
        quoted = _STATUS_IN_TEXT.search(str(error))
        return int(quoted[1] if quoted else error.get_http_status_code())
    return 503 if isinstance(error, requests.RequestException | OperationalError) else None


def is_transient(error: BaseException) -> bool:
    """Whether waiting may cure the failure."""
    status = status_of(error) or 0
    busy = status in {408, 429} or (status >= 500 and status != 501)
    return busy and not (stops_everything(error) or _missing_package(error))


def stops_everything(error: BaseException) -> bool:
    """Whether any other request would fail in the same way, until a person acts."""
    said = _said(error, _FULL_DISK) or _said(error, _UNTRUSTED)
    return bool(said) or status_of(error) in {200, 401}


def explain(error: BaseException, uri: str) -> str:
    """Name the cause of a failed request, and what to do about it."""
    if isinstance(error, UserError):
        return str(error)
    where, status = redact(uri), status_of(error)
    sign_in = "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"
    by_status = {
        200: "answered with a web page in place of data, as a sign-in page does. Check "
        f"MLFLOW_TRACKING_URI, and set {sign_in}.",
        401: f"did not accept the credentials. Set {sign_in}.",
        403: f"denied permission ({_detail(error)}). Check the credentials, and ask for EDIT "
        "permission on the experiment or name one of your own with --experiment-name.",
        413: "refused the upload as too large (413). Ask its owner to raise the limit, which in "
        "nginx is client_max_body_size.",
    }
    if status in by_status:
        return f"The MLflow server at {where} {by_status[status]}"
    if package := _missing_package(error):
        return f"MLflow needs the package {package} for this store. Install it."
    if _said(error, _FULL_DISK):
        return f"MLflow at {where} cannot write, because the disk is full. Free some space."
    if _said(error, _UNTRUSTED):
        return (
            f"The certificate of {where} is not trusted. Set MLFLOW_TRACKING_SERVER_CERT_PATH "
            "to the certificate of the authority that signed it."
        )
    if _said(error, _HUNG_UP):
        return (
            f"The MLflow server at {where} hung up without an answer. It may be restarting, or a "
            "proxy before it may limit the size of an upload."
        )
    if _said(error, _SERVER_ERROR):
        return f"The MLflow server at {where} failed with an error of its own (500). See its log."
    if isinstance(error, TimeoutError) or (is_transient(error) and not uri.startswith("sqlite")):
        cause = _said(error, _NO_ANSWER) or _detail(error)
        return (
            f"MLflow at {where} is unreachable ({cause}). "
            "Check that it is running, and that MLFLOW_TRACKING_URI is right."
        )
    return f"MLflow at {where} refused a request: {_detail(error)}."


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _response_of(error: BaseException) -> requests.Response | None:
    """Find the reply that an error is about.

    MLflow calls any reply that it did not write an internal error, and drops its status. A
    gateway's 401 would then pass for an outage, so look in the frame that raised the error.
    """
    if isinstance(error, requests.HTTPError):
        return error.response
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    values = frames[-1].f_locals.values() if frames and isinstance(error, MlflowException) else ()
    replies = (value for value in values if isinstance(value, requests.Response))
    return next((reply for reply in replies if not reply.ok or "JSON" in str(error)), None)


def _said(error: BaseException, words: re.Pattern[str]) -> str | None:
    matches = (words.search(str(cause)) for cause in _chain(error))
    return next((match[0].lower() for match in matches if match), None)


def _missing_package(error: BaseException) -> str | None:
    return next((e.name for e in _chain(error) if isinstance(e, ModuleNotFoundError)), None)


def _detail(error: BaseException) -> str:
    """One line. A database's own words say more than those that SQLAlchemy wraps them in."""
    cause = next((e.orig for e in _chain(error) if isinstance(e, DBAPIError)), error)
    return redact(str(cause)).strip().partition("\n")[0][:300].rstrip(".")
