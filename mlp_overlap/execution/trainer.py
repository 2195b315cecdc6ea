"""Turn requests for curves into tasks, and never train the same thing twice."""

import queue
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.progress import Progress
from mlp_overlap.engine.task import Arrays, Curve, Task
from mlp_overlap.execution.cache import Cache
from mlp_overlap.execution.cost import parts_of, work_of
from mlp_overlap.execution.workers import Submit
from mlp_overlap.models.candidate import Candidate

# Hears a part of a task reach a checkpoint, on the thread that trains it.
Watcher = Callable[[Task, int, Mapping[str, FloatArray]], None]


class Trainer:
    """`request` curves, and take them from `finished`. More may be requested meanwhile.

    Each population is written to `folder` as it finishes, and read from there ever after:
    resuming a study is asking for the same curves again. `expected` is how many will be asked for.
    """

    def __init__(self, submit: Submit, folder: Path, progress: Progress, expected: int) -> None:
        self._submit, self._cache, self._progress = submit, Cache(folder), progress
        self._expected = expected
        self._requested: dict[tuple[int, Candidate], Task] = {}
        self._awaited: dict[Task, int] = {}
        self._arrivals: queue.SimpleQueue[tuple[Task, Task, Future[Arrays] | None]]
        self._arrivals = queue.SimpleQueue()
        self._requested_work = 0.0
        self._work_done: dict[Task, float] = {}

    def request(self, task: Task, watcher: Watcher | None = None) -> None:
        """Train the task's replicates that no file holds. A task still in hand is not repeated."""
        if task in self._awaited:
            return
        alone = self._expected == 1
        parts = [part for run in self._cache.missing(task) for part in parts_of(run, alone)]
        self._requested[task.setting.index, task.candidate] = task
        self._requested_work += sum(map(work_of, parts))
        self._awaited[task] = len(parts) or 1
        if not parts:
            self._arrive(task, task, None)
        for part in parts:
            future = self._submit(part, partial(self._hear, part, watcher))
            future.add_done_callback(partial(self._arrive, task, part))

    def finished(self) -> Iterator[Curve]:
        while self._awaited:
            task, part, future = self._arrivals.get()
            if future:
                self._cache.write(part, future.result())
                self._advance(part, part.checkpoints[-1])
            self._awaited[task] -= 1
            if not self._awaited[task]:
                del self._awaited[task]
                yield self._cache.read(task)

    def curve(self, setting: int, candidate: Candidate) -> Curve:
        """Read a finished curve again."""
        return self._cache.read(self._requested[setting, candidate])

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
        self._work_done[part] = work_of(part) * epoch / part.checkpoints[-1]
        total = self._requested_work * max(self._expected / len(self._requested), 1)
        self._progress.update(sum(self._work_done.copy().values()) / total)
