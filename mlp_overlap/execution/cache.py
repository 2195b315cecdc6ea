"""Trained replicates on disk, so that none is trained twice.

The folder is flat. A file is named `settingS-KEY-FIRST-STOP.npz`, and holds the arrays of a
`Curve` for the replicates from FIRST up to STOP. KEY is a digest of what else decides them.
"""

import hashlib
import inspect
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from mlp_overlap._core.storage import atomic_write
from mlp_overlap.engine.task import Arrays, Curve, Task
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.plans import Plan, Setting

_NAME = re.compile(r"(setting\d+-[0-9a-f]+)-(\d+)-(\d+)\.npz")
_FORMAT_1_NAME = re.compile(r"setting(\d+)-width(\d+)-(\d+)-(\d+)\.npz")


class Cache:
    """It finds a replicate whichever others it was trained with."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def missing(self, task: Task) -> list[Task]:
        """Return a task for each run of neighbouring replicates that no file holds."""
        return [replace(task, replicates=run) for run, file in self._runs(task) if file is None]

    def write(self, task: Task, arrays: Arrays) -> None:
        path = self._folder / _name(_stem(task), task.replicates)
        with atomic_write(path) as file:
            np.savez(file, allow_pickle=False, patiences=task.patiences, **arrays)
        self._files[_stem(task)].append(task.replicates)

    def read(self, task: Task) -> Curve:
        parts = []
        for run, file in self._runs(task):
            assert file is not None
            rows = slice(run.start - file.start, run.stop - file.start)
            with np.load(self._folder / _name(_stem(task), file)) as arrays:
                followed = tuple(arrays.get("patiences", ())) == task.patiences
                names = [name for name in arrays if followed or not name.startswith("patience_")]
                parts.append({name: arrays[name][rows] for name in names if name != "patiences"})
        return Curve.join(task, parts)

    @cached_property
    def _files(self) -> dict[str, list[range]]:
        files = defaultdict(list)
        for path in sorted(self._folder.iterdir()):
            if parts := _NAME.fullmatch(path.name):
                files[parts[1]].append(range(int(parts[2]), int(parts[3])))
        return files

    def _runs(self, task: Task) -> list[tuple[range, range | None]]:
        """Cut a task's replicates into runs, each with the range of the file that holds it."""
        holders = {replicate: file for file in self._files[_stem(task)] for replicate in file}
        runs = ((list(run), file) for file, run in itertools.groupby(task.replicates, holders.get))
        return [(range(run[0], run[-1] + 1), file) for run, file in runs]


def upgrade(folder: Path, plan: Plan, settings: Sequence[Setting]) -> None:
    """Give the curves that format 1 saved in `folder` the names by which `Cache` finds them."""
    for path in list(folder.glob("setting*-width*.npz")):
        parts = _FORMAT_1_NAME.fullmatch(path.name)
        if not parts or int(parts[1]) >= len(settings):
            continue
        setting, width, first, stop = map(int, parts.groups())
        task = Task.of(plan, settings[setting], hidden_units=width)
        with np.load(path) as arrays:
            stem = _stem(task, inspected="decomposition" in arrays)
        path.replace(folder / _name(stem, range(first, stop)))


def _stem(task: Task, inspected: bool = False) -> str:
    candidate = _without_defaults(task.candidate)
    # 1 and 1.0 are the same value of a knob. A study has one builder, wherever its file now lies.
    knobs = {name: float(v) if type(v) is int else v for name, v in candidate.knobs.items()}
    # Bias and variance are those of all the replicates together.
    together = len(task.replicates) if inspected or task.inspector else None
    facts = task.setting.factors, knobs, bool(candidate.model), task.seed, task.checkpoints
    text = json.dumps([*facts, together], sort_keys=True, default=repr)
    return f"setting{task.setting.index}-{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def _without_defaults(candidate: Candidate) -> Candidate:
    """A builder's argument at its default value builds what leaving it out does."""
    if not candidate.model:
        return candidate
    parameters = inspect.signature(candidate.model.value).parameters
    defaults = [(name, parameter.default) for name, parameter in parameters.items()]
    return replace(candidate, arguments=tuple(a for a in candidate.arguments if a not in defaults))


def _name(stem: str, replicates: range) -> str:
    return f"{stem}-{replicates.start}-{replicates.stop}.npz"
