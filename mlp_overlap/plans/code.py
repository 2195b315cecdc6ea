"""A user's own function or class, as a plan names it."""

import importlib
import runpy
import sys
import uuid
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from mlp_overlap._core.errors import InputError


@dataclass(frozen=True)
class Code:
    """`reference` is `FILE.py:NAME` or `module:NAME`. Nothing runs until `value` is asked for.

    `given` is the object itself, where a Python program handed it over. A reference may come to
    mean other code, as when a notebook's cell is run again, so what is made from the code is kept
    by `token`, which only copies of this very object share.
    """

    reference: str
    given: Any = field(default=None, compare=False, repr=False)
    token: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False, repr=False)

    @classmethod
    def of(cls, given: Any) -> Self:
        named = given if hasattr(given, "__qualname__") else type(given)
        return cls(f"{named.__module__}:{named.__qualname__}", given)

    @cached_property
    def value(self) -> Any:
        if self.given is not None:
            return self.given
        place, _, name = self.reference.rpartition(":")
        if place.endswith(".py") and not Path(place).expanduser().is_file():
            raise InputError(f"There is no file {place}.")
        try:
            if place.endswith(".py"):
                names = _run(Path(place).expanduser().absolute())
            else:
                names = vars(importlib.import_module(place))
        except (Exception, SystemExit) as error:
            raise InputError(f"{place} cannot be run: {type(error).__name__}: {error}") from error
        if name not in names:
            raise InputError(f"{place} does not define {name}.")
        return names[name]


def _run(path: Path) -> dict[str, Any]:
    # Like a script, it may import the files beside it. Its folder stays at the end of the search
    # path, because its functions may import them later, and so must workers on this machine.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    return runpy.run_path(str(path))
