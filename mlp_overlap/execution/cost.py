"""What a task costs, and how it is best cut into populations."""

import math
from collections.abc import Sequence

from mlp_overlap.engine.task import Task
from mlp_overlap.execution.workers import default_threads

# Seconds of one core, between what a processor with AVX-512 and one with AVX2 takes.
_PER_PRODUCT = 3.5e-11  # One weight and one sample, forward and backward.
_PER_ACTIVATION = 7e-10  # Each class of the loss costs about as much as three.
_PER_UPDATE = 1.5e-9  # One weight, in one step of the optimizer.
_PER_STEP = 1e-6
_PER_SHAPE = 0.8  # Compiling.
_BUILDER_FACTOR = 2.5

_MEMORY_BUDGET = 256 * 2**20
_MOST_SECONDS = 5.0
_WORTH_TWO_CORES = 0.01
_LEAST_STEP = 1e5  # In a smaller step, starting each operation costs more than its arithmetic.
_MOST_ACTIVATIONS = 2**20  # In a larger step, they no longer stay in the processor's cache.


def work_of(task: Task) -> float:
    """Estimate the seconds that one core takes to train and measure a task, once it is compiled."""
    shape, sizes = task.architecture, task.setting.source.sizes
    values = shape.n_activations + 3 * shape.n_classes
    sample = _PER_PRODUCT * shape.n_weights + _PER_ACTIVATION * values
    steps = math.ceil(sizes.train / task.batch_size)
    epoch = sizes.train * sample + steps * (_PER_STEP + _PER_UPDATE * shape.n_weights)
    measuring = (len(task.checkpoints) + len(task.patiences)) * sum(sizes) * sample
    return len(task.replicates) * (task.checkpoints[-1] * epoch + measuring) * _slowness(task)


def seconds_for(tasks: Sequence[Task], workers: int | None = None) -> float:
    """Estimate how long these tasks take to train, to within a factor of about two."""
    shapes = {(task.architecture, task.batch_size): _slowness(task) for task in tasks}
    work = sum(map(work_of, tasks)) + _PER_SHAPE * sum(shapes.values())
    return work / (workers or default_threads())


def parts_of(task: Task, alone: bool = False) -> list[Task]:
    """Split a task into populations that fit in memory and are soon done.

    A task that has the machine to itself is at least halved. The number of workers plays no
    part, so it cannot change the results.
    """
    if task.inspector:  # Bias and variance need every replicate's outputs at once.
        return [task]
    shape, count, work = task.architecture, len(task.replicates), work_of(task)
    wanted = max(math.ceil(work / _MOST_SECONDS), 2 if alone and work > _WORTH_TWO_CORES else 1)
    efficient = math.ceil(_LEAST_STEP / (shape.n_weights * task.batch_size))
    cached = max(_MOST_ACTIVATIONS // (task.batch_size * max(shape.n_activations, 1)), 1)
    parts = max(
        min(wanted, max(count // efficient, 2)),
        math.ceil(count * task.bytes_per_member / _MEMORY_BUDGET),
        math.ceil(count / cached),
    )
    # Equal parts share a compiled loop, which is worth a few more of them.
    even = next((more for more in range(parts, 2 * parts) if count % more == 0), parts)
    return task.split(math.ceil(count / even))


def _slowness(task: Task) -> float:
    return _BUILDER_FACTOR if task.candidate.model else 1.0
