"""Users' models in the engine, against stock Keras from the same weights."""

from dataclasses import replace
from functools import partial

import mlflow
import numpy as np
import pytest

import mlp_overlap as commands
from mlp_overlap.analysis.eligibility import check_inspectable, check_shrinkable
from mlp_overlap.analysis.shrinking import shrink
from mlp_overlap.engine.population import epoch_order
from mlp_overlap.engine.task import Curve
from mlp_overlap.engine.training import train
from mlp_overlap.models.backend import keras, tf
from mlp_overlap.models.builder import examine
from mlp_overlap.models.export import is_portable, to_keras
from mlp_overlap.models.isolation import isolated
from mlp_overlap.models.network import Scaling
from mlp_overlap.plans import settings_of
from tests.engine.test_engine import task_of

layers, optimizers = keras.layers, keras.optimizers


class Jitter(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.seed = keras.random.SeedGenerator()
        self.gain = self.add_weight(shape=(), initializer="ones")

    def call(self, x, training=False):
        self.add_loss(0.01 * keras.ops.mean(x**2))
        if training:
            x += keras.random.normal(keras.ops.shape(x), stddev=0.1, seed=self.seed)
        return self.gain * x


class Halving(keras.optimizers.schedules.LearningRateSchedule):
    def __call__(self, step):
        return 0.2 * 0.5 ** (keras.ops.cast(step, "float32") / 4)


def everything(n_features, n_classes, hidden_units):
    rows = keras.Input((n_features,))
    first = layers.Dense(hidden_units, trainable=False, kernel_initializer="he_normal")(rows)
    hidden = layers.Dropout(0.3)(layers.ReLU()(layers.BatchNormalization(momentum=0.7)(first)))
    hidden = layers.Dense(
        hidden_units,
        "tanh",
        kernel_regularizer=keras.regularizers.L2(0.05),
        kernel_constraint=keras.constraints.MaxNorm(0.7),
    )(hidden)
    model = keras.Model(rows, layers.Dense(n_classes, "softmax")(hidden + first))
    optimizer = optimizers.AdamW(0.05, weight_decay=0.5, clipnorm=0.05)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma"])
    model.compile(optimizer, "sparse_categorical_crossentropy", jit_compile=True)
    return model


class Subclassed(keras.Model):
    def __init__(self, n_features, n_classes, hidden_units):
        super().__init__()
        self.hidden, self.jitter = layers.Dense(hidden_units, "relu"), Jitter()
        self.top = layers.Dense(n_classes)
        loss = keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.1)
        self.compile(optimizers.SGD(Halving(), 0.5, global_clipnorm=0.2), loss, jit_compile=True)

    def call(self, x, training=False):
        return self.top(self.jitter(self.hidden(x), training=training))


def subclassed(**sizes):
    return Subclassed(**sizes)


def one_sigmoid(n_features, n_classes, hidden_units):
    def brier(labels, probabilities):
        return keras.ops.mean((labels - probabilities) ** 2)

    hidden = [layers.Dense(hidden_units, "tanh"), layers.Dense(hidden_units, "tanh")]
    model = keras.Sequential([*hidden, layers.Dense(1, "sigmoid")])
    model.compile(optimizers.Adagrad(0.3, clipvalue=0.02), brier)
    return model


def beyond_xla(n_features, n_classes, hidden_units):
    def outside(x):
        return tf.ensure_shape(tf.numpy_function(np.sin, [x], tf.float32), x.shape)

    wave = layers.Lambda(outside, output_shape=(n_features,))
    return keras.Sequential([wave, layers.Dense(hidden_units, "relu"), layers.Dense(n_classes)])


def batches(x, y, size):
    """Yield the engine's batches, in the engine's order."""
    shuffle = tf.function(epoch_order, jit_compile=True)
    for epoch in range(6):
        order = (
            shuffle(tf.constant(0), tf.constant(epoch), len(x)) if size < len(x) else range(size)
        )
        yield from ((x[rows], y[rows]) for rows in np.reshape(order, (-1, size)))


def stock(task, replicate, labels, compiled=None):
    """Fit one replicate with Keras alone. Return the model, its history and its test inputs."""
    shape, sample = task.architecture, task.setting.source.replicate(replicate)
    model = isolated(shape.build, (task.seed, replicate, shape.hidden_units))
    if compiled:
        model.compile(*compiled, jit_compile=False)
    scaling = Scaling.of(sample.train.x)
    (x, y), val, (x_test, _) = ((scaling.inputs(r.x)[:-1].T, labels(r.y)) for r in sample)
    history = model.fit(
        batches(x, y, task.batch_size),
        steps_per_epoch=len(x) // task.batch_size,
        epochs=6,
        validation_data=val,
        validation_batch_size=250,
        shuffle=False,
        verbose=0,
    )
    return model, history.history, x_test


slow = partial(pytest.param, marks=pytest.mark.servers)
LOGITS = keras.losses.SparseCategoricalCrossentropy(from_logits=True)


@pytest.mark.parametrize(
    ("builder", "options", "labels", "compiled"),
    [
        (everything, {}, lambda y: y, None),
        (subclassed, {"batch_size": 25}, lambda y: np.eye(3)[y], None),
        slow(one_sigmoid, {"classes": 2}, lambda y: y[:, None] * 1.0, None),
        slow(beyond_xla, {}, lambda y: y, (optimizers.Adam(0.02), LOGITS)),
        slow(
            one_sigmoid,
            {"classes": 2, "loss": "cross_entropy", "optimizer": "sgd", "learning_rate": 0.5},
            lambda y: y[:, None] * 1.0,
            (optimizers.SGD(0.5, clipvalue=0.02), "binary_crossentropy"),
        ),
    ],
    ids=["everything", "subclassed", "one sigmoid", "beyond XLA", "overridden"],
)
def test_a_member_follows_stock_fit(builder, options, labels, compiled, tmp_path):
    task = replace(task_of(model=builder, checkpoints=[6], **options), patiences=(5,))
    source = task.setting.source
    facts = examine(task.candidate.model, 2, source.n_classes, [4], {}, task.candidate.loss)
    assert any("XLA" in note for note in facts.notes) == (builder is beyond_xla)
    curve = Curve(task, train(task))
    model, history, x_test = stock(task, 2, labels, compiled)
    network = curve.best_network(2)
    # Single precision, summed in another order, over at most 12 steps.
    for ours, theirs in zip(task.architecture.arrays(network.weights), model.weights, strict=True):
        assert ours == pytest.approx(theirs.numpy(), abs=5e-5)
    penalty = history["val_loss"][-1] - curve.measures["val_loss"][2, -1]
    assert penalty > 1e-3 if builder in (everything, subclassed) else abs(penalty) < 1e-5
    assert curve.patience_frame()["epoch"][2] == np.argmin(history["val_loss"]) + 1

    test, values = source.replicate(2).test, model(x_test).numpy()
    predicted = values[:, 0] > 0.5 if values.shape[1] == 1 else values.argmax(axis=1)
    assert curve.measures["test_error"][2, -1] == pytest.approx(np.mean(predicted != test.y))
    exported = to_keras(network)
    assert is_portable(exported) == (builder in (everything, one_sigmoid))
    if is_portable(exported):
        exported.save(tmp_path / "model.keras")
        exported = keras.saving.load_model(tmp_path / "model.keras")
    assert exported(test.x).numpy() == pytest.approx(network.outputs(test.x).T, abs=1e-5)
    assert np.array_equal(train(task)["val_loss"], curve.arrays["val_loss"])


def test_a_stack_of_dense_layers_is_shrunk_and_others_are_refused():
    task = task_of(12, model=one_sigmoid, classes=2)
    check_inspectable(task.candidate, 2, 2)
    network, x = Curve(task, train(task)).best_network(), task.setting.source.replicate(0).test.x
    small = shrink(network, x)
    assert small.architecture.widths[0] == 12 > small.architecture.widths[1]
    assert np.sqrt(np.mean((small.outputs(x) - network.outputs(x)) ** 2)) < 0.025
    with pytest.raises(ValueError, match=r"shrink cannot take the model .*:everything"):
        check_shrinkable(task_of(model=everything).candidate, 2, 3)


def test_a_logged_model_loads_and_answers_as_it_was_measured():
    sizes = {"replicates": 1, "hidden_units": 4, "train_size": 50, "test_size": 300, "epochs": 6}
    result = commands.train(model=one_sigmoid, bayes_error=0.2, quiet=True, **sizes)
    test = settings_of(result.plan)[0].source.replicate(0).test
    outputs = mlflow.pyfunc.load_model(result.model_uri).predict(test.x)
    error = np.mean(outputs.argmax(axis=1) != test.y)
    assert error == pytest.approx(result.metrics["best_test_error"])
