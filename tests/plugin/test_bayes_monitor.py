import keras
import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
from scipy.special import expit, softmax

from mlp_overlap import BayesMonitor, GridProblem, InputError
from tests.studies import history

PROBLEM = GridProblem([[0], [1]], sigma=0.2)
SAMPLE = PROBLEM.sample(64, seed=0)
TARGETS = {1: SAMPLE.y[:, None], 2: np.eye(2)[SAMPLE.y]}


def compiled(outputs=2, activation="softmax", loss="categorical_crossentropy", inputs=2):
    layer = keras.layers.Dense(
        outputs,
        activation,
        kernel_initializer="zeros",
        bias_initializer=keras.initializers.Constant(0.5),
    )
    model = keras.Sequential([keras.Input((inputs,)), layer])
    model.compile("adam", loss)
    return model


@pytest.mark.parametrize(
    ("outputs", "activation", "loss", "second_class"),
    [
        (2, "softmax", "categorical_crossentropy", lambda z: z[:, 1]),
        (1, "sigmoid", "binary_crossentropy", lambda z: z[:, 0]),
        (1, None, "mse", lambda z: z[:, 0]),
        # These logits all lie in [0, 1], so only the loss tells what they are.
        (
            2,
            None,
            keras.losses.CategoricalCrossentropy(from_logits=True),
            lambda z: softmax(z, 1)[:, 1],
        ),
        (1, None, keras.losses.BinaryCrossentropy(from_logits=True), lambda z: expit(z[:, 0])),
    ],
)
def test_every_kind_of_output_is_read_as_a_posterior(outputs, activation, loss, second_class):
    model, monitor = compiled(outputs, activation, loss), BayesMonitor(PROBLEM, 500)
    logs = model.fit(SAMPLE.x, TARGETS[outputs], epochs=2, callbacks=[monitor], verbose=0).history
    estimate = second_class(model.predict_on_batch(monitor.sample.x))
    expected = np.mean((estimate - monitor.sample.posterior[:, 1]) ** 2)
    assert logs["posterior_distance"][-1] == pytest.approx(expected, rel=1e-5)


def test_measures_reach_keras_s_logs_and_the_active_run(tmp_path):
    callbacks = [
        BayesMonitor(PROBLEM, 500, every=3),
        keras.callbacks.CSVLogger(tmp_path / "log.csv"),
    ]
    with mlflow.start_run() as run:
        logs = (
            compiled().fit(SAMPLE.x, TARGETS[2], epochs=7, callbacks=callbacks, verbose=0).history
        )
    assert history(run.info.run_id, "excess_error") == list(
        zip([1, 3, 6, 7], logs["excess_error"], strict=True)
    )
    assert pd.read_csv(tmp_path / "log.csv")["excess_error"].dropna().tolist() == pytest.approx(
        logs["excess_error"]
    )


def test_a_failing_server_does_not_stop_the_training(monkeypatch):
    log_batch, failures = mlflow.MlflowClient.log_batch, [requests.ConnectionError()] * 3

    def flaky(*arguments, **options):
        if failures:
            raise failures.pop()
        log_batch(*arguments, **options)

    monkeypatch.setattr(mlflow.MlflowClient, "log_batch", flaky)
    with mlflow.start_run() as run:
        monitor = BayesMonitor(PROBLEM, 50)
        compiled().fit(SAMPLE.x, TARGETS[2], epochs=3, callbacks=[monitor], verbose=0)
    assert [step for step, _ in history(run.info.run_id, "test_error")] == [1, 2, 3]


def test_it_starts_no_run_and_does_not_test_on_the_training_sample(fresh_store):
    monitor = BayesMonitor(PROBLEM, 64)
    compiled().fit(SAMPLE.x, TARGETS[2], callbacks=[monitor], verbose=0)
    assert not mlflow.MlflowClient().search_runs(["0"])
    assert not np.isin(monitor.sample.x, SAMPLE.x).any()


@pytest.mark.parametrize(
    ("outputs", "inputs", "message"), [(3, 2, "has 3 outputs"), (2, 5, "takes 5 inputs")]
)
def test_a_model_for_another_problem_is_refused_before_training(outputs, inputs, message):
    model = compiled(outputs, inputs=inputs)
    with pytest.raises(InputError, match=message):
        model.fit(np.ones((4, inputs)), np.ones((4, outputs)), callbacks=[BayesMonitor(PROBLEM)])
    assert int(model.optimizer.iterations) == 0
