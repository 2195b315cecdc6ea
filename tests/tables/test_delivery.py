"""What a table's study hands over works elsewhere: its model, its advice and its commands."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import keras
import mlflow
import numpy as np
import pandas as pd
import pytest

from mlp_overlap import GridProblem, load, predict, table
from mlp_overlap.tables.preparing.encoding import ramps_for
from mlp_overlap.tables.preparing.sources import TableSplits
from mlp_overlap.tables.reading.arrays import frame_of_arrays
from mlp_overlap.tables.reading.loading import load_table
from tests.studies import PROJECT, artifact, python

SMALL = {"replicates": 10, "hidden_units": "2,16", "epochs": 100, "batch_size": "full"}
WITHOUT_US = "import sys; sys.modules['mlp_overlap'] = None\n"


def drawn(n, seed):
    """Overlapping classes. One column lies far from zero, and the other has gaps."""
    rng = np.random.default_rng(seed)
    sample = GridProblem([[0, 1], [1, 0]], sigma=0.2).sample(n, rng)
    x = sample.x * [1, 1e-3] + [1e3, 0]
    x[rng.random(n) < 0.05, 1] = np.nan
    return x, sample.y


@pytest.fixture(scope="module")
def result(module_store):
    return table(*drawn(600, seed=0), register="grid", **SMALL)


def test_the_claimed_score_is_what_fresh_rows_get(result, client):
    x, y = drawn(20_000, seed=1)
    answers = mlflow.pyfunc.load_model(result.model_uri).predict(x)
    own = np.where(y, answers["probability_1"], answers["probability_0"])
    fresh = {"test_error": (answers["prediction"] != y).mean(), "log_loss": -np.log(own).mean()}
    said, logged = result.scores.iloc[0], client.get_run(result.run_id).data.metrics
    for name, value in fresh.items():
        assert said[f"{name}_ci_low"] < value < said[f"{name}_ci_high"]
        assert logged[f"model_{name}"] == said[name]
    assert fresh["test_error"] < 0.25
    assert logged["model_members"] == 10


def test_every_page_opens_with_what_is_predicted_and_how_well(result, client):
    run, version = client.get_run(result.run_id), client.get_model_version("grid", "1")
    report = artifact(result.run_id, "report.html").read_text()
    claim = f"wrong on {result.scores['test_error'][0]:.2%}"
    for page in (repr(result), run.data.tags["mlflow.note.content"], report):
        assert (
            page.index("predicts y from 2 columns")
            < page.index(claim)
            < page.index("over 10 splits")
        )
    assert "Verley’s" not in report
    assert run.info.run_name == "table y"
    assert claim in version.description
    assert "dataframe_records" in version.description
    assert "version 1 of grid: models:/grid/1" in repr(result)
    same = load(result.run_id)
    assert repr(same) == repr(result)
    pd.testing.assert_frame_equal(same.scores, result.scores)


def test_the_advice_scales_numbers_as_the_study_did(result):
    x, y = drawn(600, seed=0)
    rows = load_table(*frame_of_arrays(x, y))
    splits, script = TableSplits(rows, 0, 1, ramps_for(rows)), {}
    exec(result.advice, script)
    split = splits.split(0)
    theirs = script["scaling"](x[split.train])(x[split.test]).numpy()
    # The inputs come in another order, and the study rounds what it stores.
    ours = splits.replicate(0).test.x
    assert np.abs(np.sort(theirs, axis=1) - np.sort(ours, axis=1)).max() < 0.05


@pytest.mark.servers
def test_the_advice_runs_without_us_and_scores_as_the_study_said(result, tmp_path):
    (tmp_path / "advice.py").write_text(result.advice)
    parts = (*drawn(360, seed=2), *drawn(120, seed=3), *drawn(5000, seed=4))
    np.savez(tmp_path / "rows.npz", *parts)
    code = """
import advice, keras, numpy as np
keras.utils.set_random_seed(0)
*seen, x, y = np.load("rows.npz").values()
print((advice.fit(*seen).predict(x, verbose=0).argmax(axis=1) != y).mean())"""
    done = python("-c", WITHOUT_US + code, cwd=tmp_path)
    errors = result.choices.groupby("strategy")["test_error"].mean()
    # The study's figure rests on 600 rows, and so has a standard error of 0.017.
    assert float(done.stdout) == pytest.approx(errors["duration"], abs=0.04), done.stderr


class Doubling(keras.layers.Layer):
    def call(self, x):
        return 2 * x


def build(n_features, n_classes, hidden_units):
    assert n_features == 3  # The two numbers, and the flag for gaps.
    layers = [keras.layers.Dense(hidden_units, "relu"), Doubling(), keras.layers.Dense(n_classes)]
    return keras.Sequential([keras.Input((n_features,)), *layers])


@pytest.mark.servers
def test_an_ensemble_of_custom_layers_loads_without_their_code(tmp_path):
    x, y = drawn(600, seed=0)
    result = table(x, y, model=build, **SMALL | {"replicates": 3})
    np.save(tmp_path / "x.npy", x)
    code = f"""
import mlflow, numpy as np
print(mlflow.pyfunc.load_model({result.model_uri!r}).predict(np.load("x.npy"))["prediction"].tolist())"""
    done = python("-c", WITHOUT_US + code, cwd=tmp_path)
    assert (json.loads(done.stdout) != y).mean() < 0.3, done.stderr
    script = {}
    exec(result.advice, script)
    assert (script["fit"](x, y, x, y).predict(x, verbose=0).argmax(axis=1) != y).mean() < 0.3


@pytest.mark.servers
def test_the_printed_commands_work_as_they_stand(result, tmp_path):
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", 5001)) == 0:
            pytest.skip("The printed port is in use.")
    on_file, serve, ask = (block.partition("\n")[2] for block in result.serving[1:])
    environment = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = {"shell": True, "cwd": tmp_path, "env": environment, "text": True}

    pd.DataFrame(drawn(5, seed=1)[0]).to_csv(tmp_path / "new.csv", index=False)
    subprocess.run(on_file, check=True, **shell)
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 5
    with subprocess.Popen(serve, start_new_session=True, **shell) as server:
        try:
            while (asked := subprocess.run(ask, capture_output=True, **shell)).returncode == 7:
                assert server.poll() is None
                time.sleep(0.5)
        finally:
            os.killpg(server.pid, signal.SIGTERM)
    (answer,) = json.loads(asked.stdout)["predictions"]
    assert answer["probability_0"] + answer["probability_1"] == pytest.approx(1)


@pytest.mark.servers
def test_a_model_of_the_first_release_loads_and_predicts(tmp_path):
    """It holds a pickle, which suits one scikit-learn alone, so that release logs it anew."""
    archive = subprocess.run(["git", "archive", "4b74743"], cwd=PROJECT, capture_output=True)
    if archive.returncode:
        pytest.skip("The history of the repository is absent.")
    subprocess.run(["tar", "x"], cwd=tmp_path, input=archive.stdout, check=True)
    x, y = drawn(200, seed=0)
    rows = pd.DataFrame(x - [1e3, 0], columns=["a", "b"]).assign(site=["n", "s"] * 100, kind=y)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    code = """
from mlp_overlap import table
print(table("rows.csv", "kind", replicates=2, hidden_units="2,8", epochs=200).model_uri)"""
    uri = python("-c", code, cwd=tmp_path).stdout.strip()
    expected = mlflow.pyfunc.load_model(uri).predict(rows)
    rows.to_csv(tmp_path / "other.csv", index=False, sep=";", decimal=",")
    for name in ("rows.csv", "other.csv"):
        answers = predict(uri, tmp_path / name, tmp_path / "out.csv").answers
        pd.testing.assert_frame_equal(answers, expected)


def model(n_features, n_classes, hidden_units):
    """Named like a variable of the advice, and compiled with a schedule."""
    layers = [keras.layers.Dense(hidden_units, "relu"), keras.layers.Dense(n_classes, "softmax")]
    network = keras.Sequential([keras.Input((n_features,)), *layers])
    rate = keras.optimizers.schedules.ExponentialDecay(0.05, 100, 0.9)
    network.compile(keras.optimizers.Adam(rate, clipnorm=2), "sparse_categorical_crossentropy")
    return network


@pytest.mark.servers
@pytest.mark.parametrize(
    ("change", "rule", "rate"),
    [({"learning_rate": 0.03}, "Adam", 0.03), ({"optimizer": "momentum"}, "SGD", 0.045)],
)
def test_a_compiled_model_is_delivered_and_advised_as_it_was_trained(change, rule, rate):
    x, y = drawn(600, seed=0)
    result = table(x, y, model=model, **SMALL | {"replicates": 2} | change)
    assert (mlflow.pyfunc.load_model(result.model_uri).predict(x)["prediction"] != y).mean() < 0.4
    script = {}
    exec(result.advice, script)
    optimizer = script["fit"](x, y, x, y).layers[-1].optimizer
    assert (type(optimizer).__name__, optimizer.clipnorm) == (rule, 2)
    assert float(optimizer.learning_rate) == pytest.approx(rate, abs=0.005)


def test_a_study_whose_networks_all_diverged_has_no_model():
    x, y = drawn(600, seed=0)
    options = SMALL | {"learning_rate": 1e30, "checkpoints": [50, 100], "register": "none"}
    failed = table(x, y, **options)
    assert (failed.model_uri, failed.scores, failed.serving) == (None, None, ())
    assert "There is no model" in repr(failed) == repr(load(failed.run_id))
