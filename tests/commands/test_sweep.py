import gc
import math
import os
import sys
from dataclasses import replace
from pathlib import Path

import mlflow
import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.storages.journal import JournalFileBackend

from mlp_overlap import InputError, sweep
from mlp_overlap.problems.draws import Draws
from tests.studies import TINY, artifact, assert_whole, history, measures_of, runs_of

SEARCHED = TINY | {"hidden_units": "2:8", "trials": 4}
STALLING = [[1, 1, 0, 0], [1, 1, 0, 1], [1, 0, 0, 1], [1, 0, 0, 0]]


@pytest.fixture(scope="module")
def result(module_store):
    return sweep(**SEARCHED, experiment_name="my study")


def test_the_runs_are_whole_and_in_the_named_experiment(result, client):
    assert_whole(result.run_id, curves=8, checkpoints=4)
    parent = client.get_run(result.run_id)
    assert client.get_experiment(parent.info.experiment_id).name == "my study"
    assert parent.data.tags["mlp_overlap.role"] == "sweep"
    assert "an 8-unit network" in result.verdict
    assert result.verdict[:40] in parent.data.tags["mlflow.note.content"].splitlines()[2]
    assert not any(Path(os.environ["MLP_OVERLAP_HOME"], "studies").iterdir())


def test_curves_are_nested_and_their_best_values_match_the_history(result):
    for run in runs_of(result.run_id, "curve"):
        params, metrics, run_id = run.data.params, run.data.metrics, run.info.run_id
        rows = result.measures.query(
            f"setting == {params['setting']} and hidden_units == {params['hidden_units']}"
        )
        assert dict(history(run_id, "test_error")) == pytest.approx(
            rows.groupby("epoch")["test_error"].mean().to_dict()
        )
        epoch, loss = min(history(run_id, "val_loss"), key=lambda point: point[1])
        assert (metrics["best_epoch"], metrics["best_val_loss"]) == pytest.approx((epoch, loss))
        assert metrics["best_excess_error"] == pytest.approx(
            dict(history(run_id, "excess_error"))[epoch]
        )
        assert run.data.tags["mlflow.parentRunId"] == result.run_id
        assert run.data.tags["mlp_overlap.trials.size"]
        assert len(run.inputs.dataset_inputs) == 1


def test_strategies_are_nested_and_have_a_step_for_each_setting(result):
    for run in runs_of(result.run_id, "strategy"):
        assert run.data.tags["mlflow.parentRunId"] == result.run_id
        assert result.run_id in run.data.tags["mlflow.note.content"]
        assert history(run.info.run_id, "bayes_error") == [(0, 0.1), (1, 0.3)]
        logged = [value for _, value in history(run.info.run_id, "excess_error")]
        assert logged == pytest.approx(result.verdicts[run.info.run_name].tolist())
        assert {"hidden_units", "epochs"} <= set(run.data.metrics)


def test_artifacts_hold_the_tables_and_the_studies(result):
    assert measures_of(result.run_id).equals(result.measures)
    for name in ("choices", "verdicts"):
        logged = pd.read_csv(artifact(result.run_id, f"{name}.csv"))
        pd.testing.assert_frame_equal(logged, getattr(result, name), check_dtype=False)
    storage = optuna.storages.JournalStorage(
        JournalFileBackend(str(artifact(result.run_id, "optuna.log")))
    )
    means = (
        result.measures.query("setting == 1").groupby(["hidden_units", "epoch"])["val_loss"].mean()
    )
    for strategy, best in {
        "size": means[:, 40].min(),
        "duration": means[8].min(),
        "joint": means.min(),
    }.items():
        assert optuna.load_study(
            study_name=f"setting-1/{strategy}", storage=storage
        ).best_value == pytest.approx(best)


def test_the_logged_plan_repeats_the_study(result):
    assert sweep(artifact(result.run_id, "plan.yaml")).measures.equals(result.measures)


def test_scrambling_the_test_samples_changes_no_choice(result, monkeypatch):
    draw = Draws.sample

    def scrambled(self, replicate, split):
        sample = draw(self, replicate, split)
        return replace(sample, x=sample.x[::-1]) if split == "test" else sample

    monkeypatch.setattr(Draws, "sample", scrambled)
    other = sweep(**SEARCHED).choices
    assert other[["hidden_units", "epoch"]].equals(result.choices[["hidden_units", "epoch"]])
    assert not np.allclose(other["test_error"], result.choices["test_error"])


def test_the_oracle_is_never_worse_on_the_test_sample(result):
    assert (result.choices["oracle_test_error"] <= result.choices["test_error"]).all()


def test_a_short_sweep_says_that_it_was_too_short():
    result = sweep(bayes_error=0.1, epochs=100, hidden_units="5,50", replicates=10, test_size=100)
    assert result.verdict.startswith("Training was too short")
    assert result.verdict.endswith("Provisional: fewer than 20 replicates.")


@pytest.mark.slow
def test_wide_networks_stall_under_squared_error_but_not_under_the_default_recipe():
    plan = {"layout": STALLING, "bayes_error": 0.02, "hidden_units": [8, 50], "test_size": 100}
    assert sweep(plan).verdicts["stalled"].item() == 0
    assert sweep(plan, loss="squared_error").verdicts["stalled"].item() > 5


def test_divergence_is_reported_and_nothing_infinite_is_logged(client):
    result = sweep(**TINY, activation="relu", optimizer="sgd", learning_rate=1e30)
    assert result.verdict.startswith("No verdict")
    assert "12 of 12 networks diverged" in repr(result)
    for run in [
        client.get_run(result.run_id),
        *runs_of(result.run_id, "curve"),
        *runs_of(result.run_id, "strategy"),
    ]:
        assert all(math.isfinite(value) and value < 1e300 for value in run.data.metrics.values())


def test_requests_do_not_grow_with_checkpoints_or_replicates(monkeypatch):
    batches, log_batch = [], mlflow.MlflowClient.log_batch

    def counted(*arguments, **options):
        batches.append(1)
        return log_batch(*arguments, **options)

    monkeypatch.setattr(mlflow.MlflowClient, "log_batch", counted)
    sweep(**TINY)
    few = len(batches)
    sweep(**TINY | {"checkpoints": 40, "replicates": 10})
    assert len(batches) == 2 * few


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replicates": 1}, "replicates must be at least 2"),
        ({"hidden_units": 5}, "at least 2 widths"),
        ({"strategies": "size"}, "strategies must hold at least 2"),
        ({"tune": {"momentum": [0, 0.9]}}, "only if optimizer is momentum"),
        ({"epocs": 5}, "Did you mean epochs"),
    ],
)
def test_bad_input_is_refused_before_any_run_exists(options, message, fresh_store):
    with pytest.raises(InputError, match=message):
        sweep(**options)
    assert not mlflow.MlflowClient().search_runs(["0"])


def test_a_sweep_leaves_the_interpreter_as_it_found_it():
    before = gc.get_threshold(), sys.getswitchinterval()
    sweep(**TINY)
    assert (gc.get_threshold(), sys.getswitchinterval()) == before
