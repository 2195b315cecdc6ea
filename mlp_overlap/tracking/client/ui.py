"""Where a store's UI is, and the addresses of its pages."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from mlflow.entities import Run
from mlflow.utils.databricks_utils import get_databricks_run_url

from mlp_overlap._core.credentials import redact

_LOCAL_UI = "http://127.0.0.1:5000"
# A database or a folder, which has no UI until `mlflow ui` serves it. `C:` starts a folder too.
_UNSERVED = re.compile(r"(?i)(sqlite|postgresql|mysql|mssql|file)\b|[a-z]:|(?!databricks$)[^:]*$")


@dataclass(frozen=True)
class Ui:
    """The UI of the store at `uri`. Where it is unknown, as on Azure ML, addresses are None."""

    uri: str

    @property
    def command(self) -> str | None:
        """What starts the UI, if the store has no server."""
        if not _UNSERVED.match(self.uri):
            return None
        database = sqlite_file(self.uri)
        uri = f"sqlite:///{database}" if database else redact(self.uri)
        return shlex.join(["mlflow", "ui", "--backend-store-uri", uri])

    def link(self, fragment: str) -> str | None:
        """Turn `#/experiments/…` into a full address."""
        if self.uri.startswith(("http://", "https://")):
            return f"{redact(self.uri).rstrip('/')}/{in_workspace(fragment)}"
        return f"{_LOCAL_UI}/{in_workspace(fragment)}" if self.command else None

    def run_url(self, run: Run, artifact: str | None = None) -> str | None:
        """Return the address of a run's page, or of one of its artifacts."""
        if self.uri.partition(":")[0] == "databricks":
            return get_databricks_run_url(self.uri, run.info.run_id, artifact)
        return self.link(run_link(run, artifact))


def run_link(run: Run, artifact: str | None = None) -> str:
    """A link that works from any page of the UI, under any prefix."""
    page = f"#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
    page += f"/artifacts/{artifact}" if artifact else ""
    # Without the workflow type, MLflow 3 opens in its GenAI mode, which hides runs.
    return in_workspace(f"{page}?workflowType=machine_learning")


def in_workspace(fragment: str) -> str:
    """Name MLflow's current workspace in a link, or the UI would look in the default one."""
    workspace = os.environ.get("MLFLOW_WORKSPACE", "").strip()  # `set_workspace` sets it too.
    if not workspace or re.search(r"[?&]workspace=", fragment):
        return fragment
    return f"{fragment}{'&' if '?' in fragment else '?'}workspace={quote(workspace, safe='')}"


def sqlite_file(uri: str) -> Path | None:
    path = uri.removeprefix("sqlite:///")
    return Path(path).resolve() if path != uri else None
