"""What a task costs, and how it is best cut into populations."""

import math
from collections.abc import Sequence

from mlp_overlap.engine.task import Task
from mlp_overlap.execution.workers import default_threads

_MEMORY_BUDGET = 256 * 2**20
# Work is counted in weights × samples, of which a core does about 10¹⁰ a second.
_WORK_PER_SECOND = 1e10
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
    count, work = len(task.replicates), work_of(task)
    wanted = max(math.ceil(work / _MOST_WORK), 2 if alone and work > _WORTH_TWO_CORES else 1)
    efficient = math.ceil(_LEAST_STEP / (task.architecture.n_weights * task.batch_size))
    parts = max(
        min(wanted, max(count // efficient, 2)),
        math.ceil(count * task.bytes_per_member / _MEMORY_BUDGET),
    )
    cached = max(
        _MOST_ACTIVATIONS // (task.batch_size * max(task.architecture.n_activations, 1)), 1
    )
    return task.split(math.ceil(count / max(parts, math.ceil(count / cached))))


def work_of(task: Task) -> float:
    samples = len(task.replicates) * task.setting.source.sizes.train * task.checkpoints[-1]
    return float(samples * (task.architecture.n_weights + _FIXED_WEIGHTS))


def seconds_for(tasks: Sequence[Task], workers: int | None = None) -> float:
    """Estimate roughly how long these tasks take to train."""
    return sum(map(work_of, tasks)) / _WORK_PER_SECOND / (workers or default_threads())
