import json

import mlflow
import numpy as np
import pandas as pd
import pytest

from mlp_overlap import InputError, generate, train
from mlp_overlap.problems import problem_from_dict
from mlp_overlap.tracking.publish import curves
from tests.studies import artifact, history, python

DATA = {
    "bayes_error": [0.1, 0.3],
    "bounds": [100, 200],
    "replicates": 2,
    "test_size": 300,
    "seed": 3,
}
RECIPE = {"hidden_units": 20, "epochs": 1500}


@pytest.fixture(scope="module")
def generated(module_store):
    return generate(**DATA, optimizer="adam,sgd")


@pytest.fixture(scope="module")
def trained(generated):
    return train(dataset=generated.run_id, setting=1, **RECIPE)


def dataset_of(run_id):
    (link,) = mlflow.get_run(run_id).inputs.dataset_inputs
    return link.dataset


def test_each_distinct_set_of_samples_is_one_dataset(generated, client):
    datasets = [link.dataset for link in client.get_run(generated.run_id).inputs.dataset_inputs]
    assert sorted(d.name for d in datasets) == [
        f"grid-4x4-bayes-{e}-train-500-x2-seed-3" for e in (0.1, 0.3)
    ]
    assert len(client.list_artifacts(generated.run_id, "datasets")) == 2
    rows = mlflow.data.get_source(datasets[0]).load()
    assert list(rows) == ["replicate", "split", "x0", "x1", "label", "posterior_0", "posterior_1"]
    assert rows.groupby(["replicate", "split"]).size().tolist() == [500, 250, 300] * 2
    problem = problem_from_dict(json.loads(datasets[0].source)["recipe"]["problem"])
    assert problem.posterior(rows[["x0", "x1"]]) == pytest.approx(
        rows.filter(like="posterior").to_numpy()
    )


def test_training_on_a_dataset_is_training_on_those_rows(generated, trained):
    assert dataset_of(trained.run_id).digest == generated.datasets["digest"][1]
    direct = train(**DATA | RECIPE | {"bayes_error": 0.3, "replicates": 1})
    assert direct.measures.equals(trained.measures)


def test_the_reloaded_model_takes_raw_inputs_and_reproduces_its_measures(trained, client):
    run = client.get_run(trained.run_id)
    rows = (
        mlflow.data.get_source(dataset_of(trained.run_id))
        .load()
        .query("replicate == 0 and split == 'test'")
    )
    outputs = mlflow.pyfunc.load_model(run.data.tags["mlp_overlap.model_uri"]).predict(
        rows[["x0", "x1"]].to_numpy()
    )
    metrics = run.data.metrics
    assert metrics["best_epoch"] < 1500
    assert np.mean(outputs.argmax(axis=1) != rows["label"]) == pytest.approx(
        metrics["best_test_error"]
    )
    distance = np.mean((outputs - rows.filter(like="posterior").to_numpy()) ** 2)
    assert distance == pytest.approx(metrics["best_posterior_distance"], rel=1e-4)


@pytest.mark.slow
def test_the_model_is_plain_keras(trained):
    path = artifact(trained.run_id, "model") / "data" / "model.keras"
    code = (
        "import sys, keras; model = keras.saving.load_model(sys.argv[1]);"
        "print(type(model).__name__, 'mlp_overlap' in sys.modules)"
    )
    assert python("-c", code, path).stdout.split() == ["Sequential", "False"]


def test_points_logged_during_training_are_not_logged_twice(monkeypatch):
    monkeypatch.setattr(curves, "LIVE_SECONDS", 0)
    result = train(bayes_error=0.1, hidden_units=20, epochs=200, replicates=30, test_size=100)
    means = result.measures.groupby("epoch")["val_loss"].mean()
    logged = history(result.run_id, "val_loss")
    assert [step for step, _ in logged] == list(means.index)
    assert [value for _, value in logged] == pytest.approx(means.tolist())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "setting must say which dataset"),
        ({"setting": 0, "replicates": 3}, "the dataset has 2"),
        ({"setting": 0, "train_size": 9}, "train_size cannot be given"),
        ({"dataset": "nothing"}, "there is no run nothing"),
        ({"dataset": None, "hidden_units": "2,5"}, "one width"),
        ({"dataset": None, "bayes_error": "0.1,0.2"}, "bayes_error must be one value"),
    ],
)
def test_train_refuses_what_is_ambiguous(generated, options, message):
    with pytest.raises(InputError, match=message):
        train(**{"dataset": generated.run_id} | options)


@pytest.fixture
def stored(tmp_path, fresh_store):
    """A dataset, the path of its file in the store, and its rows."""
    mlflow.create_experiment("own", artifact_location=str(tmp_path / "artifacts"))
    run_id = generate(**DATA | {"bayes_error": 0.1}, experiment_name="own").run_id
    (path,) = (tmp_path / "artifacts").rglob("*.parquet")
    return run_id, path, pd.read_parquet(path)


def test_a_fresh_process_loads_the_rows_by_drawing_them_again(stored, tmp_path):
    run_id, path, rows = stored
    path.unlink()
    code = (
        "import sys, mlflow; dataset = mlflow.get_run(sys.argv[1]).inputs.dataset_inputs[0];"
        "mlflow.data.get_source(dataset).load().to_parquet(sys.argv[2])"
    )
    assert python("-c", code, run_id, tmp_path / "again.parquet").returncode == 0
    assert pd.read_parquet(tmp_path / "again.parquet").equals(rows)


def test_changed_rows_are_refused_by_name(stored):
    run_id, path, rows = stored
    rows.loc[len(rows) - 1, "x1"] += 1e-9
    rows.to_parquet(path)
    with pytest.raises(InputError, match=r"grid-4x4-bayes-0\.1.* no longer matches its digest"):
        train(dataset=run_id)


def test_another_random_stream_is_never_passed_off_as_the_logged_rows(stored, monkeypatch):
    run_id, path, _ = stored
    path.unlink()
    monkeypatch.setattr(
        np.random, "default_rng", lambda seed: np.random.Generator(np.random.MT19937(seed))
    )
    with pytest.raises(InputError, match="draws other values"):
        mlflow.data.get_source(dataset_of(run_id)).load()


def test_train_leads_with_the_model_s_own_scores():
    result = train(bayes_error=0.3, hidden_units=20, epochs=600, replicates=3, test_size=200)
    first = result.measures.query("replicate == 0")
    best = first.loc[first["val_loss"].idxmin()]
    assert (
        result.metrics["model_test_error"]
        == best["test_error"]
        != result.metrics["best_test_error"]
    )
    description = mlflow.get_run(result.run_id).data.tags["mlflow.note.content"]
    assert f"The model has a test error of {best['test_error']:.2%}" in description
    assert "means over all 3 replicates" in description
