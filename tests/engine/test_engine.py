import gc
from dataclasses import dataclass, replace

import numpy as np
import psutil
import pytest

from mlp_overlap._core.samples import Rows
from mlp_overlap.engine.population import epoch_order
from mlp_overlap.engine.task import Curve, Task
from mlp_overlap.engine.training import train
from mlp_overlap.models.backend import keras, tf
from mlp_overlap.models.export import to_keras
from mlp_overlap.models.network import Network, Scaling
from mlp_overlap.plans import load_plan, settings_of

SMALL = {"bayes_error": 0.2, "classes": 3, "replicates": 3, "train_size": 50, "test_size": 300}


def task_of(hidden_units=4, **options):
    plan = load_plan(**SMALL | {"epochs": 6, "checkpoints": [2]} | options)
    return Task.of(plan, settings_of(plan)[0], hidden_units=hidden_units)


def curve_of(task):
    return Curve(task, train(task))


def plain_keras(task, replicate):
    """Train one member the obvious way, from the same weights and on the same batches."""
    recipe, shape = task.candidate, task.architecture
    rows = task.setting.source.replicate(replicate).train
    weights = shape.initial_weights(recipe.init_scale, task.seed, replicate)
    model = to_keras(Network(shape, weights, Scaling.of(rows.x)))
    common = {"learning_rate": recipe.learning_rate, "weight_decay": recipe.weight_decay or None}
    optimizers = {
        "adam": keras.optimizers.Adam(**common),
        "momentum": keras.optimizers.SGD(momentum=0.9, **common),
        "sgd": keras.optimizers.SGD(**common),
    }
    loss = "mse" if recipe.loss == "squared_error" else "categorical_crossentropy"
    model.compile(optimizers[recipe.optimizer], loss, jit_compile=False)
    shuffle = tf.function(epoch_order, jit_compile=True)
    for epoch in range(task.checkpoints[-1]):
        order = shuffle(tf.constant(task.seed), tf.constant(epoch), len(rows.y)).numpy()
        for batch in np.split(order, range(task.batch_size, len(order), task.batch_size)):
            model.train_on_batch(rows.x[batch], np.eye(3)[rows.y[batch]])
    model.reset_metrics()
    return model


@pytest.mark.parametrize(
    "recipe",
    [
        {"optimizer": "adam", "loss": "cross_entropy"},
        {"optimizer": "adam", "loss": "squared_error", "batch_size": 16, "weight_decay": 0.5},
        {"optimizer": "momentum", "loss": "cross_entropy", "activation": "relu", "batch_size": 25},
        {"optimizer": "momentum", "loss": "squared_error", "activation": "tanh", "init_scale": 1},
        {"optimizer": "sgd", "loss": "cross_entropy", "hidden_units": 0, "weight_decay": 0.1},
        {"optimizer": "sgd", "loss": "squared_error", "batch_size": 49, "init_scale": 0.5},
        {"optimizer": "momentum", "loss": "cross_entropy", "hidden_units": 40, "batch_size": 16},
        {"optimizer": "adam", "hidden_layers": 2, "activation": "tanh", "weight_decay": 0.1},
        {"optimizer": "sgd", "hidden_layers": 3, "hidden_units": 40, "batch_size": 16},
    ],
    ids=str,
)
def test_a_member_follows_a_plain_sequential(recipe):
    task = task_of(learning_rate=0.1, **recipe)
    curve, first, last = curve_of(task), plain_keras(task, 0), plain_keras(task, 2)
    # Single precision, summed in another order, over at most 24 steps.
    expected = task.architecture.flatten(first.get_weights())
    assert curve.network_at(6).weights == pytest.approx(expected, abs=2e-5)
    val = task.setting.source.replicate(2).val
    loss = last.test_on_batch(val.x, np.eye(3)[val.y])
    assert curve.measures["val_loss"][2, -1] == pytest.approx(float(loss), abs=1e-5)


def test_each_epoch_has_its_own_order_of_all_the_rows():
    orders = [epoch_order(0, epoch, 50).numpy().tolist() for epoch in range(2)]
    assert orders[0] != orders[1]
    assert sorted(orders[0]) == sorted(orders[1]) == list(range(50))


def test_a_reused_population_starts_fresh_and_neighbours_do_not_matter():
    task = task_of()
    first, again = train(task), train(task)
    alone = train(replace(task, replicates=range(1, 2)))
    assert np.array_equal(first["val_loss"], again["val_loss"])
    assert alone["val_loss"][0] == pytest.approx(first["val_loss"][1], abs=1e-6)


@dataclass(frozen=True, eq=False)
class Altered:
    """A source whose replicate 1 has other training rows."""

    source: object
    alter: object
    ragged: bool = False

    def __getattr__(self, name):
        return getattr(self.source, name)

    def replicate(self, index):
        replicate = self.source.replicate(index)
        return replicate._replace(train=self.alter(replicate.train)) if index == 1 else replicate


def altered(task, alter, ragged=False):
    source = Altered(task.setting.source, alter, ragged)
    return replace(task, setting=replace(task.setting, source=source))


def test_a_diverged_member_is_marked_and_leaves_its_neighbours_alone():
    task = task_of()
    poisoned = train(altered(task, lambda rows: replace(rows, x=rows.x * np.nan)))
    assert np.isnan(poisoned["test_error"][1]).all()
    assert np.array_equal(poisoned["val_loss"][[0, 2]], train(task)["val_loss"][[0, 2]])


def test_a_member_with_fewer_rows_learns_nothing_from_its_padding():
    task = altered(task_of(), lambda rows: Rows(rows.x[:30], rows.y[:30]), ragged=True)
    val = task.setting.source.replicate(1).val
    loss = plain_keras(task, 1).test_on_batch(val.x, np.eye(3)[val.y])
    assert train(task)["val_loss"][1, -1] == pytest.approx(float(loss), abs=1e-5)


def test_results_do_not_depend_on_the_units_of_the_bounds(tmp_path):
    unit, shifted = curve_of(task_of()), curve_of(task_of(bounds=[1e6, 1e6 + 0.001]))
    assert shifted.measures["val_loss"] == pytest.approx(unit.measures["val_loss"], abs=1e-4)
    network, x = shifted.best_network(), shifted.task.setting.source.replicate(0).test.x
    to_keras(network).save(tmp_path / "model.keras")
    reloaded = keras.saving.load_model(tmp_path / "model.keras")
    assert reloaded.predict_on_batch(x) == pytest.approx(network.outputs(x).T, abs=1e-5)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_populations_trained():
    tasks = [task_of(width) for width in range(1, 11)]

    def memory_after(rounds):
        for task in tasks * rounds:
            train(task)
        gc.collect()
        return psutil.Process().memory_info().rss

    after_20 = memory_after(2)
    assert memory_after(18) < 1.25 * after_20
