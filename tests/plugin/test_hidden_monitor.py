import keras
import numpy as np
import pytest

from mlp_overlap import HiddenUnitMonitor, InputError

X = np.random.default_rng(0).normal(size=(300, 2)).astype("f4")


def planted_layer():
    """A binary unit, a graded one and its copy, and a constant one."""
    layer = keras.layers.Dense(4, "tanh", name="hidden", trainable=False)
    layer.build((None, 2))
    layer.set_weights([np.array([[100, 0, 0, 0], [0, 0.5, 0.5, 0]]), np.array([0, 0, 0, 1])])
    return layer


def sequential():
    return keras.Sequential([keras.Input((2,)), planted_layer(), keras.layers.Dense(1)])


def nested():
    inputs = keras.Input((2,))
    return keras.Model(inputs, sequential()(keras.layers.Dropout(0.5)(inputs)))


class Subclassed(keras.Model):
    def __init__(self):
        super().__init__()
        self.hidden, self.top = planted_layer(), keras.layers.Dense(1)

    def call(self, x):
        return self.top(self.hidden(x))


def fit(model, monitor, epochs=1):
    model.compile("sgd", "mse")
    return model.fit(X, X[:, 0], batch_size=300, epochs=epochs, callbacks=[monitor], verbose=0)


@pytest.mark.parametrize("build", [sequential, nested, Subclassed])
def test_a_planted_layer_in_any_kind_of_model(build):
    monitor = HiddenUnitMonitor("hidden", X, every=3)
    logs = fit(build(), monitor, epochs=4).history
    assert monitor.history["epoch"].tolist() == [1, 3, 4]
    assert logs["effective_units_60"] == [2, 2, 2]
    units = monitor.units.query("epoch == 4")
    assert units["kind"].tolist() == ["binary", "graded", "graded", "constant"]
    assert units["variance"].iloc[1] == pytest.approx(np.tanh(X[:, 1] / 2).var(), rel=1e-4)
    assert units["histogram"].map(sum).tolist() == [300] * 4


def test_the_model_is_left_as_it_was():
    watched, alone = sequential(), sequential()
    alone.set_weights(watched.get_weights())
    for model in (watched, alone):
        model.get_layer("hidden").activity_regularizer = penalty = keras.regularizers.L2(0.1)
    expected = fit(alone, keras.callbacks.Callback(), 2).history["loss"]
    logs = fit(watched, HiddenUnitMonitor("hidden", X), 2).history
    assert logs["loss"] == pytest.approx(expected, rel=1e-5)
    assert watched.get_layer("hidden").activity_regularizer.get_config() == penalty.get_config()


def test_a_diverged_layer_gives_no_row():
    model, monitor = sequential(), HiddenUnitMonitor("hidden", X)
    model.get_layer("hidden").bias.assign([np.nan] * 4)
    assert list(fit(model, monitor).history) == ["loss"]
    assert monitor.history.empty


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"layer": "hiden", "x": X}, "no layer hiden. It has hidden"),
        ({"layer": "hidden", "x": np.ones((9, 3))}, "cannot take x"),
        ({"layer": "hidden", "x": X[:1]}, "at least 2 rows"),
        ({"layer": "hidden", "x": X, "every": 0}, "every must be"),
        ({"layer": "hidden", "x": X, "bounds": (1, 0)}, "bounds must be"),
    ],
)
def test_bad_input_is_refused_before_training(arguments, message):
    model = sequential()
    with pytest.raises(InputError, match=message):
        fit(model, HiddenUnitMonitor(**arguments))
    assert int(model.optimizer.iterations if model.compiled else 0) == 0
