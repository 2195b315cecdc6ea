"""The local folder that holds a study's work until the server has all of it."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO

import platformdirs
from filelock import FileLock, Timeout

from mlp_overlap._core.errors import InputError
from mlp_overlap._core.storage import atomic_write

FORMAT = 2
READ_ANEW = "read_anew"  # Among the arguments of a table whose study was begun in format 1.


def home() -> Path:
    """A place that outlives the temporary clone in which `mlflow run` may start us."""
    path = Path(os.environ.get("MLP_OVERLAP_HOME") or platformdirs.user_state_dir("mlp-overlap"))
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path.resolve()


@dataclass(frozen=True)
class Invocation:
    """All that a study was asked to do: enough to repeat it, and to notice a change."""

    command: str
    plan: dict[str, Any]
    arguments: dict[str, Any]


class Folder:
    """Holds `study.json`, the trained `curves`, and the `artifacts` to be sent."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.path = home() / "studies" / key
        self.curves, self.artifacts = self.path / "curves", self.path / "artifacts"
        self._invocation = self.path / "study.json"

    def invocation(self) -> Invocation | None:
        if not self.key.isalnum() or not self._invocation.exists():
            return None
        saved = json.loads(self._invocation.read_bytes())
        if (version := saved.pop("format")) > FORMAT:
            raise InputError(
                f"resume: the progress in {self.path} has format {version}, and this release "
                f"reads format {FORMAT}. Upgrade mlp-overlap."
            )
        return self._upgraded(Invocation(**saved)) if version == 1 else Invocation(**saved)

    @contextmanager
    def locked(self, invocation: Invocation) -> Iterator[None]:
        """Claim the folder. The system frees the lock however the process ends."""
        self.artifacts.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / "lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise InputError("resume: that study is still running. Stop it first.") from None
        try:
            with atomic_write(self._invocation) as file:
                file.write(json.dumps({"format": FORMAT, **asdict(invocation)}).encode())
            yield
        finally:
            lock.release()

    @contextmanager
    def artifact(self, name: str) -> Iterator[BinaryIO]:
        path = self.artifacts / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            yield file

    def _upgraded(self, saved: Invocation) -> Invocation:
        """Read format 1. Its tables were encoded in another way, so their curves are of no use."""
        if saved.command != "table":
            return saved
        arguments = {key: value for key, value in saved.arguments.items() if key != "digest"}
        plan = saved.plan | {"metric": "test_error"}
        return Invocation(saved.command, plan, arguments | {READ_ANEW: True})

    def remove(self) -> None:
        self._invocation.unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)
