"""Turn requests for curves into tasks, and never train the same thing twice."""

import math
import queue
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.progress import Progress
from mlp_overlap._core.storage import atomic_write
from mlp_overlap.engine.task import Arrays, Curve, Task
from mlp_overlap.execution.workers import Submit
from mlp_overlap.models.candidate import Candidate

# Hears a part of a task reach a checkpoint, on the thread that trains it.
Watcher = Callable[[Task, int, Mapping[str, FloatArray]], None]

_MEMORY_BUDGET = 256 * 2**20
# Work is counted in weights × samples, of which a core does about 10¹⁰ a second.
_MOST_WORK = 5e10
_WORTH_TWO_CORES = 1e8
_LEAST_STEP = 1e5  # In a smaller step, starting each operation costs more than its arithmetic.
_MOST_ACTIVATIONS = 2**20  # In a larger step, they no longer stay in the processor's cache.
_FIXED_WEIGHTS = 35  # The loss costs each sample about as much as this many weights.


def parts_of(task: Task, alone: bool = False) -> list[Task]:
    """Split a task into populations that fit in memory and are soon done.

    A task that has the machine to itself is at least halved. The number of workers plays no
    part, so it cannot change the results.
    """
    if task.inspector:  # Bias and variance need every replicate's outputs at once.
        return [task]
    count, work = len(task.replicates), _work(task)
    wanted = max(math.ceil(work / _MOST_WORK), 2 if alone and work > _WORTH_TWO_CORES else 1)
    efficient = math.ceil(_LEAST_STEP / (task.architecture.n_weights * task.batch_size))
    parts = max(
        min(wanted, max(count // efficient, 2)),
        math.ceil(count * task.bytes_per_member / _MEMORY_BUDGET),
    )
    cached = max(_MOST_ACTIVATIONS // (task.batch_size * max(task.candidate.hidden_units, 1)), 1)
    return task.split(math.ceil(count / max(parts, math.ceil(count / cached))))


class Trainer:
    """`request` curves, and take them from `finished`. More may be requested meanwhile.

    Each population is written to `folder` as it finishes, and read from there ever after:
    resuming a study is asking for the same curves again. `expected` is how many will be asked for.
    """

    def __init__(self, submit: Submit, folder: Path, progress: Progress, expected: int) -> None:
        self._submit, self._folder, self._progress = submit, folder, progress
        self._expected = expected
        self._parts: dict[Task, list[Task]] = {}
        self._missing: dict[Task, int] = {}
        self._arrivals: queue.SimpleQueue[tuple[Task, Task, Future[Arrays] | None]]
        self._arrivals = queue.SimpleQueue()
        self._requested_work = 0.0
        self._work_done: dict[Task, float] = {}
        folder.mkdir(exist_ok=True)

    def request(self, task: Task, watcher: Watcher | None = None) -> None:
        self._parts[task] = parts_of(task, alone=self._expected == 1)
        self._missing[task] = len(self._parts[task])
        self._requested_work += _work(task)
        for part in self._parts[task]:
            if self._path(part).exists():
                self._arrive(task, part, None)
            else:
                future = self._submit(part, partial(self._hear, part, watcher))
                future.add_done_callback(partial(self._arrive, task, part))

    def finished(self) -> Iterator[Curve]:
        while self._missing:
            task, part, future = self._arrivals.get()
            if future:
                with atomic_write(self._path(part)) as file:
                    np.savez(file, allow_pickle=False, **future.result())
            self._advance(part, part.checkpoints[-1])
            self._missing[task] -= 1
            if not self._missing[task]:
                del self._missing[task]
                yield self._read(task)

    def curve(self, setting: int, candidate: Candidate) -> Curve:
        """Read a finished curve again."""
        wanted = setting, candidate
        return self._read(next(t for t in self._parts if (t.setting.index, t.candidate) == wanted))

    def _read(self, task: Task) -> Curve:
        parts = []
        for part in self._parts[task]:
            with np.load(self._path(part)) as arrays:
                parts.append(dict(arrays))
        return Curve.join(task, parts)

    def _path(self, part: Task) -> Path:
        members = f"{part.replicates.start}-{part.replicates.stop}"
        width = part.candidate.hidden_units
        return self._folder / f"setting{part.setting.index}-width{width}-{members}.npz"

    def _arrive(self, task: Task, part: Task, future: Future[Arrays] | None) -> None:
        self._arrivals.put((task, part, future))

    def _hear(
        self, part: Task, watcher: Watcher | None, epoch: int, measures: Mapping[str, FloatArray]
    ) -> None:
        self._advance(part, epoch)
        if watcher:
            watcher(part, epoch, measures)

    def _advance(self, part: Task, epoch: int) -> None:
        """Curves that a search has yet to propose are taken to be as costly as the average."""
        self._work_done[part] = _work(part) * epoch / part.checkpoints[-1]
        total = self._requested_work * max(self._expected / len(self._parts), 1)
        self._progress.update(sum(self._work_done.copy().values()) / total)


def _work(task: Task) -> float:
    samples = len(task.replicates) * task.setting.source.sizes.train * task.checkpoints[-1]
    return float(samples * (task.architecture.n_weights + _FIXED_WEIGHTS))
