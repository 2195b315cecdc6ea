"""A call from Python leaves the caller's process and runs as it found them."""

import typing

import mlflow
import pytest

from mlp_overlap import InputError, generate, sweep
from mlp_overlap.commands.options import ProblemKeys, TrainingKeys
from mlp_overlap.plans import Plan
from tests.studies import TINY, python, runs_of

AMONG_OTHER_WORK = """
import gc, logging, os, sys, threading
import keras, mlflow, numpy as np, optuna, pandas as pd, sklearn.linear_model, threadpoolctl

def state():
    levels = [logging.getLogger(name).level for name in ("mlflow", "optuna", "urllib3", "alembic")]
    threads = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    return dict(os.environ), levels, gc.get_threshold(), sys.getswitchinterval(), threads

mlflow.autolog()
mlflow.search_runs()
before = state()
import mlp_overlap
rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
small = dict(replicates=2, hidden_units=[2, 4], epochs=20, quiet=True)
calls = [
    lambda: mlp_overlap.sweep(sigma=0.1, test_size=50, **small),
    lambda: mlp_overlap.table(rows, np.arange(60) % 2, **small),
]
threads = [threading.Thread(target=call) for call in calls]
[thread.start() for thread in threads], [thread.join() for thread in threads]
after = state()
assert after[:-1] == before[:-1], set(after[0].items()) ^ set(before[0].items())
assert before[-1].items() <= after[-1].items()
runs = mlflow.search_runs()
assert runs["tags.mlp_overlap.role"].notna().all() and set(runs["status"]) == {"FINISHED"}
assert (runs["tags.mlp_overlap.role"] == "sweep").sum() == 2
sklearn.linear_model.LogisticRegression().fit(rows, np.arange(60) % 2)
assert len(mlflow.search_runs()) == len(runs) + 1
"""


@pytest.mark.slow
def test_overlapping_calls_under_autolog_change_nothing_and_add_no_run(fresh_store, tmp_path):
    done = python("-c", AMONG_OTHER_WORK, cwd=tmp_path)
    assert done.returncode == 0, done.stderr[-3000:]


def test_a_nested_study_is_a_child_of_the_active_run_and_carries_its_tags():
    experiment = mlflow.create_experiment("theirs")
    with mlflow.start_run(experiment_id=experiment) as theirs:
        result = sweep(**TINY, nested=True, tags={"team": "risk"})
        assert mlflow.active_run().info.run_id == theirs.info.run_id
    run = mlflow.get_run(result.run_id)
    assert run.info.experiment_id == experiment
    assert run.data.tags["mlflow.parentRunId"] == theirs.info.run_id
    assert {r.data.tags["team"] for r in (run, *runs_of(result.run_id, "curve"))} == {"risk"}
    with pytest.raises(InputError, match="needs an active run"):
        generate(**TINY, nested=True)


def test_a_dry_run_returns_the_preview_and_logs_nothing(fresh_store):
    preview = sweep("rivals", dry_run=True)
    assert "68 curves × 40 replicates" in repr(preview)
    assert preview.seconds > sweep("quick", dry_run=True).seconds > 0
    assert not mlflow.MlflowClient().search_runs(["0"])


def test_the_typed_keywords_are_the_keys_of_a_plan():
    typed = typing.get_type_hints(TrainingKeys) | typing.get_type_hints(ProblemKeys)
    assert typed.keys() == Plan.model_fields.keys()
