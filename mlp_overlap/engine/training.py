"""Run a task on a population, compiling each shape only once."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from mlp_overlap._core.errors import InputError
from mlp_overlap.engine.callbacks import Collector, KeepWeights, Measure
from mlp_overlap.engine.inputs import inputs_of
from mlp_overlap.engine.population import Population, PopulationShape
from mlp_overlap.engine.task import Arrays, Listener, Task
from mlp_overlap.models.backend import keras

if keras.backend.backend() != "tensorflow":
    raise InputError(
        f"Keras was imported with the backend {keras.backend.backend()}, and training needs "
        "TensorFlow. Set KERAS_BACKEND=tensorflow before importing Keras."
    )

_idle: dict[PopulationShape, list[Population]] = defaultdict(list)


def train(task: Task, listener: Listener | None = None) -> Arrays:
    """Return the arrays of the task's `Curve`. It has no side effects, so it may be run again."""
    source, recipe, shape = task.setting.source, task.candidate, task.architecture
    inputs = inputs_of(source, task.replicates)
    weights = [shape.initial_weights(recipe.init_scale, task.seed, r) for r in task.replicates]
    collectors: list[Collector] = [Measure(task, inputs, listener), KeepWeights(task, inputs)]
    if task.inspector:
        collectors.append(task.inspector(task, inputs))
    with borrowed(shape_of(task)) as population:
        population.restart(np.stack(weights), recipe.learning_rate)
        x, targets = inputs.training_rows(source.sizes.train)
        population.fit_checkpoints(x, targets, task.checkpoints, task.seed, collectors)
    return {
        "mean": np.stack([scaling.mean for scaling in inputs.scalings]),
        "scale": np.stack([scaling.scale for scaling in inputs.scalings]),
    } | {name: array for collector in collectors for name, array in collector.result().items()}


def shape_of(task: Task) -> PopulationShape:
    source, recipe = task.setting.source, task.candidate
    return PopulationShape(
        task.architecture,
        members=len(task.replicates),
        n_samples=source.sizes.train,
        batch_size=task.batch_size,
        padded=source.ragged,
        optimizer=recipe.optimizer,
        momentum=recipe.momentum,
        weight_decay=recipe.weight_decay,
    )


@contextmanager
def borrowed(blueprint: PopulationShape) -> Iterator[Population]:
    """Lend a compiled population to one thread. Another is built only if all are in use."""
    try:
        population = _idle[blueprint].pop()
    except IndexError:
        population = Population(blueprint)
    yield population
    population.history = None  # Keras's record of the last fit holds every measure.
    _idle[blueprint].append(population)
