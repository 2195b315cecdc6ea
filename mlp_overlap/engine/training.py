"""Run a task on a population, compiling each shape only once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from mlp_overlap.engine.callbacks import Collector, KeepWeights, Measure, MeasureRestored
from mlp_overlap.engine.inputs import inputs_of
from mlp_overlap.engine.population import Population, PopulationShape
from mlp_overlap.engine.task import Arrays, Listener, Task
from mlp_overlap.models.architecture import State

MOST_IDLE = 32  # A search meets about half as many shapes, and each holds several megabytes.

_idle: list[tuple[PopulationShape, Population]] = []  # The last used comes last.
_lending = threading.Lock()


def train(task: Task, listener: Listener | None = None) -> Arrays:
    """Return the arrays of the task's `Curve`. It has no side effects, so it may be run again."""
    inputs, architecture = inputs_of(task.setting.source, task.replicates), task.architecture
    members = [architecture.start(task.candidate, task.seed, index) for index in task.replicates]
    start = State(*map(np.stack, zip(*members, strict=True)))
    collectors: list[Collector] = [Measure(task, inputs, listener), KeepWeights(task, inputs)]
    if task.patiences:
        collectors.append(MeasureRestored(task, inputs))
    if task.inspector:
        collectors.append(task.inspector(task, inputs))
    with _borrowed(PopulationShape.of(task), start) as population:
        population.fit(task, start, inputs, collectors)
    return {
        "mean": np.stack([scaling.mean for scaling in inputs.scalings]),
        "scale": np.stack([scaling.scale for scaling in inputs.scalings]),
    } | {name: array for collector in collectors for name, array in collector.result().items()}


@contextmanager
def _borrowed(shape: PopulationShape, like: State) -> Iterator[Population]:
    """Lend a compiled population to one thread. Another is built only if all are in use."""
    with _lending:
        places = [place for place, (other, _) in enumerate(_idle) if other == shape]
        population = _idle.pop(places[-1])[1] if places else None
    population = population or Population(shape, like)
    yield population
    with _lending:
        _idle.append((shape, population))
        del _idle[:-MOST_IDLE]
