"""The monitor and the evaluator must agree on what a model's outputs and columns mean."""

from types import SimpleNamespace

import keras
import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from mlp_overlap import BayesMonitor, InputError, MixtureProblem
from mlp_overlap.plugin.scoring import score_model
from tests.problems.own import Two

DIAGONAL = MixtureProblem(means=[[0, 0], [1, 1]], labels=[0, 1], sigma=0.7)
LOPSIDED = MixtureProblem(means=[[0, 0], [2, -1]], labels=[0, 1], sigma=0.7)
SAMPLE = LOPSIDED.sample(300, seed=0)
# Both have the Bayes boundary x0 + x1 = 1: the first where it is 1/2, the second where it is 0.
ZERO_ONE, SIGNED = ([[0.25], [0.25]], [0.25]), ([[0.5], [0.5]], [-0.5])


def line(weights, loss, activation=None):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, activation)])
    model.set_weights([np.array(part) for part in weights])
    model.compile(loss=loss, run_eagerly=True)
    return model


def monitored(model, problem=DIAGONAL, **options):
    monitor, logs = BayesMonitor(problem, 2000, **options), {}
    monitor.set_model(model)
    monitor.set_params({"epochs": 1})
    model.stop_training = False
    monitor.on_train_begin()
    monitor.on_epoch_end(0, logs)
    monitor.on_train_end()
    return logs


def evaluated(predict, raw=None, problem=LOPSIDED, x=SAMPLE.x, y=SAMPLE.y, **config):
    model = SimpleNamespace(predict=predict, get_raw_model=lambda: raw)
    dataset = SimpleNamespace(features_data=x, labels_data=y)
    return score_model(model, dataset, {"problem": problem, **config})


def evaluated_keras(model, **config):
    sample = BayesMonitor(DIAGONAL, 2000).sample
    return evaluated(model.predict_on_batch, model, DIAGONAL, sample.x, sample.y, **config)


@pytest.mark.parametrize(
    ("weights", "loss"),
    [
        *[(ZERO_ONE, loss) for loss in ("mse", "mae", "huber", ["log_cosh"])],
        (ZERO_ONE, keras.losses.Huber(name="mine")),
        (ZERO_ONE, keras.losses.mean_squared_error),
        *[(SIGNED, loss) for loss in ("hinge", "squared_hinge", keras.losses.SquaredHinge())],
        (SIGNED, keras.losses.BinaryCrossentropy(from_logits=True)),
    ],
)
def test_the_bayes_rule_has_no_excess_error_under_any_loss(weights, loss):
    model = line(weights, loss)
    logs = monitored(model)
    assert logs["excess_error"] == 0
    assert ("posterior_kl" in logs) != ("hinge" in str(loss).lower())
    scores = evaluated_keras(model)
    assert scores == pytest.approx(logs | {"bayes_error": DIAGONAL.bayes_error}, rel=1e-3)


@pytest.mark.parametrize("score", [monitored, evaluated_keras])
@pytest.mark.parametrize(("loss", "activation"), [(lambda y, z: z, None), ("mse", "tanh")])
def test_what_cannot_be_known_is_asked(score, loss, activation):
    model = line(SIGNED, loss, activation)
    with pytest.raises(InputError, match="Give from_logits"):
        score(model)
    assert score(model, from_logits=True)["excess_error"] == 0


def test_least_squares_on_signs_is_not_taken_for_a_probability():
    with pytest.raises(InputError, match="fitted to −1 and 1"):
        evaluated_keras(line(SIGNED, "mse"))
    with pytest.warns(UserWarning, match="fitted to −1 and 1"):
        monitored(line(SIGNED, "mse"))


def test_the_monitor_keeps_a_model_s_double_precision_and_refuses_two_heads():
    far = MixtureProblem(means=[[1e9, 0], [1e9 + 1, 1]], labels=[0, 1], sigma=0.7)
    rows = keras.Input((2,), dtype="float64")
    centred = keras.layers.Rescaling(1, np.array([-1e9, 0]), dtype="float64")(rows)
    head = line(ZERO_ONE, "mse")(centred)
    assert monitored(keras.Model(rows, head), far, from_logits=False)["excess_error"] == 0
    with pytest.raises(InputError, match="returns one tensor"):
        monitored(keras.Model(rows, [head, 1 - head]), far)


def test_clipping_does_not_change_the_class():
    scores = evaluated(lambda x: LOPSIDED.posterior(x) + 2, from_logits=False)
    assert scores["excess_error"] == 0


def posteriors(x):
    return pd.DataFrame(LOPSIDED.posterior(x)).add_prefix("probability_")


@pytest.mark.parametrize(
    "predict",
    [
        lambda x: posteriors(x).iloc[:, ::-1],
        lambda x: posteriors(x).iloc[:, ::-1].assign(prediction=0, note="text"),
        lambda x: posteriors(x).iloc[:, ::-1].to_dict("list"),
        lambda x: posteriors(x)["probability_0"],
        lambda x: posteriors(x)[["probability_1"]],
        lambda x: pd.DataFrame(LOPSIDED.posterior(x)[:, 1]),
        lambda x: posteriors(x).set_axis(["no", "yes"], axis="columns"),
    ],
)
def test_outputs_are_matched_by_name(predict):
    assert evaluated(predict)["posterior_distance"] == pytest.approx(0, abs=1e-20)


def test_outputs_named_for_other_classes_are_refused():
    with pytest.raises(InputError, match="named p2, p1, but the classes"):
        evaluated(lambda x: posteriors(x).set_axis(["p2", "p1"], axis="columns"))


def test_inputs_are_matched_by_name():
    frame = pd.DataFrame(SAMPLE.x, columns=["x0", "x1"])
    backward = frame.iloc[:, ::-1]
    assert evaluated(LOPSIDED.posterior, x=backward)["excess_error"] == 0
    expected = evaluated(None, LogisticRegression().fit(SAMPLE.x, SAMPLE.y))
    for fitted_on in (frame, backward):
        estimator = LogisticRegression().fit(fitted_on, SAMPLE.y)
        for x in (frame, backward, SAMPLE.x):
            assert evaluated(None, estimator, x=x) == pytest.approx(expected)


def test_a_user_s_problem_serves_both_and_is_checked():
    problem, sample = Two(), Two().sample(200, seed=0)
    assert 0 < monitored(line(ZERO_ONE, "mse"), problem)["excess_error"] < 0.1
    with mlflow.start_run():
        result = mlflow.models.evaluate(
            lambda x: problem.posterior(x), sample.x, targets=sample.y, model_type="classifier",
            evaluators="bayes", evaluator_config={"problem": problem},
        )  # fmt: skip
    assert result.metrics["excess_error"] == 0
    problem.sigmas = 2 * Two.sigmas
    with pytest.raises(InputError, match="disagree"):
        BayesMonitor(problem)
