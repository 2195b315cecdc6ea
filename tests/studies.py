"""Small studies, and ways to read what they logged."""

import os
import subprocess
import sys
from pathlib import Path

import mlflow
import pandas as pd

PROJECT = Path(__file__).parents[1]
TINY = {
    "bayes_error": "0.1,0.3",
    "replicates": 3,
    "train_size": 60,
    "val_size": 40,
    "test_size": 200,
    "hidden_units": "2,6",
    "epochs": 40,
    "checkpoints": 4,
}


def as_options(options):
    return [part for key, value in options.items() for part in (f"--{key}", str(value))]


def python(*arguments, cwd=None, env=()):
    """Run a fresh interpreter, whose folder comes first on the path for `mlflow run`."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, **dict(env)}
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={name: value for name, value in environment.items() if value is not None},
        capture_output=True,
        text=True,
    )


def runs_of(run_id, role):
    client = mlflow.MlflowClient()
    return client.search_runs(
        [client.get_run(run_id).info.experiment_id],
        f"tags.mlp_overlap.sweep = '{run_id}' and tags.mlp_overlap.role = '{role}'",
    )


def history(run_id, key):
    return sorted((m.step, m.value) for m in mlflow.MlflowClient().get_metric_history(run_id, key))


def artifact(run_id, name):
    return Path(mlflow.MlflowClient().download_artifacts(run_id, name))


def measures_of(run_id):
    return pd.read_parquet(artifact(run_id, "measures.parquet"))


def assert_whole(run_id, curves, checkpoints):
    """Every run of a sweep is there once and finished, with each of its points once."""
    found = runs_of(run_id, "curve")
    strategies = runs_of(run_id, "strategy")
    assert len({run.info.run_name for run in found}) == len(found) == curves
    assert sorted(run.info.run_name for run in strategies) == ["duration", "joint", "size"]
    everything = [mlflow.MlflowClient().get_run(run_id), *found, *strategies]
    assert {run.info.status for run in everything} == {"FINISHED"}
    assert {len(history(run.info.run_id, "val_loss")) for run in found} == {checkpoints}
    assert len(history(run_id, "difference")) == 1
