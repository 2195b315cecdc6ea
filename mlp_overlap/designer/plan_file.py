"""The one file that the editor reads and writes."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from mlp_overlap._core.decoding import encoding_of
from mlp_overlap._core.errors import InputError
from mlp_overlap._core.storage import atomic_write
from mlp_overlap.designer.draft import Draft, Keys, draft_of, with_draft
from mlp_overlap.designer.examples import EXAMPLES
from mlp_overlap.designer.splicing import splice
from mlp_overlap.plans import settings_of
from mlp_overlap.plans.files import parse_plan, read_text
from mlp_overlap.plans.loading import SHIPPED, validate

_NEW_PLAN = """\
# Drawn with `mlp-overlap design`. In the layout, x0 runs right, x1 runs up, and . is empty.
problem: grid
"""


@dataclass(frozen=True)
class PlanFile:
    """Read afresh at every use, so that what a text editor changed meanwhile is not undone."""

    path: Path

    @property
    def commands(self) -> list[str]:
        """What to type to use the saved plan."""
        name = str(self.path)
        if name.lower() in SHIPPED or name.startswith("-"):
            name = f"./{name}"  # Or it would be taken for a shipped plan, or for an option.
        return [f"mlp-overlap {verb} --plan {shlex.quote(name)}" for verb in ("sweep", "generate")]

    def keys(self) -> Keys:
        return parse_plan(self._text(), str(self.path))

    def draft(self) -> Draft:
        return draft_of(self.keys()) if self.path.exists() else EXAMPLES["easy"]

    def save(self, draft: Draft) -> None:
        """Write the draft into the plan, unless a sweep would refuse the result."""
        text = self._text()
        old = parse_plan(text, str(self.path))
        new = with_draft(old, draft)
        if new == old and self.path.exists():
            return
        text = splice(text, old, new)
        settings_of(validate(parse_plan(text, str(self.path))))
        self.require_writable()
        try:
            self._write(text)
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}.") from None

    def require_writable(self) -> None:
        target = Path(os.path.realpath(self.path))
        if not (os.access(target.parent, os.W_OK | os.X_OK) and target.parent.is_dir()):
            raise InputError(f"{self.path} cannot be written: its folder is missing or read-only.")
        if os.access(target, os.F_OK) and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"{self.path} cannot be written: it is read-only, or not a file.")

    def _text(self) -> str:
        try:
            return read_text(self.path)
        except FileNotFoundError:
            return _NEW_PLAN
        except OSError as error:
            raise InputError(f"{self.path} cannot be read: {error.strerror}.") from None

    def _write(self, text: str) -> None:
        """Keep the old file's encoding and permissions, and any link that leads to it."""
        target = self.path.resolve()
        encoding = encoding_of(target.read_bytes()) if target.exists() else None
        with atomic_write(target) as file:
            file.write(text.encode(encoding or "utf-8", "backslashreplace"))  # As YAML escapes.
            if target.exists():
                shutil.copymode(target, file.name)
