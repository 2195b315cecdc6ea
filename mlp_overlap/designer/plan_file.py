"""The one file that the editor reads and writes."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mlp_overlap._core.decoding import encoding_of
from mlp_overlap._core.errors import InputError
from mlp_overlap._core.storage import atomic_write
from mlp_overlap.designer.draft import Draft, Keys, draft_of, plan_of, with_draft
from mlp_overlap.designer.examples import EXAMPLES
from mlp_overlap.designer.merging import Side, Version, merge
from mlp_overlap.designer.splicing import splice
from mlp_overlap.plans.files import is_empty, parse_plan, read_text
from mlp_overlap.plans.loading import SHIPPED
from mlp_overlap.plans.settings import cells_of, problem_of

_NEW_PLAN = """\
# Drawn with `mlp-overlap design`. In the layout, x0 runs right, x1 runs up, and . is empty.
problem: grid
"""


class _Contents(NamedTuple):
    text: str
    keys: Keys
    version: Version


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

    @property
    def target(self) -> Path:
        """The file itself, whatever folder or link it was named from."""
        return Path(os.path.realpath(self.path))

    def keys(self) -> Keys:
        return self._read().keys

    def version(self) -> Version:
        return self._read().version

    def draft(self) -> Draft:
        return self.version().draft or EXAMPLES["easy"]

    def save(self, draft: Draft, base: Version, prefer: Side | None = None) -> Version:
        """Write what `draft` changed since `base`, unless the problem could not then be built."""
        text, old, current = self._read()
        draft = merge(draft, base, current, prefer)
        new = with_draft(old, draft)
        if new != old or current.draft is None:
            text = splice(text, old, new)
            plan = plan_of(parse_plan(text, str(self.path)))
            if plan != plan_of(new):
                raise InputError(f"{self.path} is laid out in a way that the editor cannot keep.")
            for cell in cells_of(plan):
                problem_of(plan, cell)
            self._write(text)
        return Version(draft=draft, recipe=_recipe(new))

    def require_writable(self) -> None:
        target = self.target
        if not (os.access(target.parent, os.W_OK | os.X_OK) and target.parent.is_dir()):
            raise InputError(f"{self.path} cannot be written: its folder is missing or read-only.")
        if os.access(target, os.F_OK) and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"{self.path} cannot be written: it is read-only, or not a file.")

    def _read(self) -> _Contents:
        try:
            text = read_text(self.path)
        except FileNotFoundError:
            text = ""
        except OSError as error:
            raise InputError(f"{self.path} cannot be read: {error.strerror}.") from None
        if empty := is_empty(text, str(self.path)):
            text = f"{text.rstrip()}\n{_NEW_PLAN}".lstrip()
        keys = parse_plan(text, str(self.path))
        version = Version() if empty else Version(draft=draft_of(keys), recipe=_recipe(keys))
        return _Contents(text, keys, version)

    def _write(self, text: str) -> None:
        """Keep the old file's encoding and permissions, and any link that leads to it."""
        self.require_writable()
        target = self.target
        try:
            encoding = encoding_of(target.read_bytes()) if target.exists() else None
            with atomic_write(target) as file:
                file.write(text.encode(encoding or "utf-8", "backslashreplace"))  # As YAML escapes.
                if target.exists():
                    shutil.copymode(target, file.name)
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}.") from None


def _recipe(keys: Keys) -> str:
    plan = plan_of(keys)
    if plan.layout_seed is None:
        return ""
    return repr((plan.cells, plan.classes, plan.empty_cells, plan.layout_seed))
