"""The commands on a user's own Keras model, arrays and problem."""

import runpy

import mlflow
import numpy as np
import pytest

from mlp_overlap import InputError, MixtureProblem, Problem, generate, load, sweep, table, train
from mlp_overlap.cli.main import run
from tests.studies import PROJECT, TINY, artifact, as_options, python
from tests.tracking.test_resume import stop

SMALL = TINY | {"bayes_error": 0.2}
BUILDER = """
import keras

def build(n_features, n_classes, hidden_units, dropout=0.0, activation="relu"):
    layers = [keras.layers.Dense(hidden_units, activation), keras.layers.Dropout(dropout)]
    return keras.Sequential([keras.Input((n_features,)), *layers, keras.layers.Dense(n_classes)])

def compiled(n_features, n_classes, hidden_units, learning_rate=0.01):
    layers = [keras.layers.Dense(hidden_units, "tanh"), keras.layers.Dense(1, "sigmoid")]
    model = keras.Sequential([keras.Input((n_features,)), *layers])
    model.compile(keras.optimizers.RMSprop(learning_rate), "binary_crossentropy")
    return model
"""


class Apart(Problem):
    priors, n_features = (0.5, 0.5), 1

    def __init__(self, gap=2.0):
        self.gap = gap

    def draw(self, n_samples, rng):
        y = rng.integers(2, size=n_samples)
        return rng.normal(self.gap * y)[:, None], y

    def log_density(self, x):
        return -((x - [0, self.gap]) ** 2 + np.log(2 * np.pi)) / 2


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(BUILDER)
    return tmp_path / "mine.py"


def fitted_by_the_advice(result):
    names = {}
    exec(result.advice.replace("epochs=40", "epochs=1"), names)
    x, y = np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 2
    return names["fit"](x, y, x, y)


def test_a_builder_s_argument_is_a_strategy_on_the_command_line(mine, capsys):
    options = {"model": f"{mine}:build", "arguments": "activation: gelu"}
    options["strategies"] = "size,duration,{dropout: [0.2, 0.4]}"
    assert run(["sweep", *as_options(SMALL | options)]) == 0
    result = load(capsys.readouterr().err.split()[1])
    assert result.choices.groupby("strategy")["dropout"].agg(set)["duration"] == {0}
    assert set(result.measures["dropout"]) == {0, 0.2, 0.4}
    assert "your model at size 6" in result.verdict
    assert "Adam, no weight decay" in result.verdict
    assert "def build(" in artifact(result.run_id, "builder.py").read_text()
    assert mlflow.get_run(result.run_id).data.tags["mlp_overlap.builder_digest"]
    assert fitted_by_the_advice(result).layers[-1].layers[0].activation.__name__ == "gelu"


def test_a_compiled_model_keeps_its_optimizer_and_may_own_a_knob_s_name(mine):
    build = runpy.run_path(str(mine))["compiled"]
    result = sweep(**SMALL, model=build, learning_rate=[0.001, 0.05])
    assert result.plan.arguments == {"learning_rate": (0.001, 0.05)}
    assert (result.plan.optimizer, result.plan.learning_rate) == (None, None)
    assert "ith learning_rate 0.05, which had the lowest validation loss" in result.verdict
    optimizer = fitted_by_the_advice(result).layers[-1].optimizer
    assert (type(optimizer).__name__, float(optimizer.learning_rate)) == (
        "RMSprop",
        pytest.approx(0.05),
    )


def test_a_changed_builder_is_refused_on_resume(mine):
    run_id = stop(lambda: sweep(**SMALL, model=f"{mine}:build"), after=1)
    mine.write_text(BUILDER.replace('"relu"', '"tanh"'))
    with pytest.raises(InputError, match="model's code has changed"):
        sweep(resume=run_id)
    mine.write_text(BUILDER)
    assert sweep(resume=run_id).run_id == run_id


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dropot": 0.1}, "dropot is not an argument.*Did you mean dropout"),
        ({"epocs": 3}, "Did you mean epochs"),
        ({"hidden_layers": 2}, "hidden_layers is not an argument"),
        ({"strategies": ["size", {"l2": [0.1]}]}, "l2 is not an argument"),
        ({"model": "nowhere.py:build"}, "nowhere.py"),
        ({"model": 3}, "give a function"),
    ],
)
def test_what_a_builder_cannot_take_is_named(mine, options, message):
    with pytest.raises(InputError, match=message):
        sweep(**SMALL | {"model": f"{mine}:build"} | options)


def test_arrays_are_a_table_and_what_they_cannot_be_is_named():
    x, y = np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) % 2
    assert "train_size" in repr(sweep(x, y, dry_run=True))
    for arguments, message in (((x, y[1:]), "60"), ((x, "y"), "table\\(x, y\\)"), ((x,), "target")):
        with pytest.raises(InputError, match=message):
            table(*arguments)


def test_a_problem_of_one_s_own_serves_every_command_and_its_rows_load_without_it():
    options = {key: value for key, value in TINY.items() if key != "bayes_error"}
    run_id = stop(lambda: sweep(**options, problem=Apart(gap=1.0)), after=1)
    with pytest.raises(InputError, match="the problem has changed"):
        sweep(resume=run_id, problem=Apart(gap=3.0))
    result = sweep(resume=run_id, problem=Apart(gap=1.0))
    assert result.verdicts["bayes_error"].item() == pytest.approx(0.3085, abs=0.001)
    assert "Apart" in load(run_id).verdict

    tracked = generate(problem=f"{__file__}:Apart", replicates=1, test_size=200).run_id
    trained = train(dataset=tracked, hidden_units=2, epochs=100)
    assert trained.metrics["model_excess_error"] < 0.02


def test_a_subclass_s_own_methods_are_what_runs():
    class Broken(MixtureProblem):
        def draw(self, n_samples, rng):
            raise RuntimeError("my own draw")

    with pytest.raises(InputError, match="my own draw"):
        sweep(problem=Broken([[0], [1]], [0, 1], 1.0))


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted((PROJECT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_the_examples_run(path, tmp_path):
    done = python(path, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "95% interval" in done.stdout
