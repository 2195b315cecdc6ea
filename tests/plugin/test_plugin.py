import mlflow
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from mlp_overlap import GridProblem, InputError, WaveformProblem, train
from tests.studies import history, python

PROBLEM = GridProblem([[0, 0], [1, 0]], sigma=0.2)
SAMPLE = PROBLEM.sample(1000, seed=0)


def evaluate(model, problem=PROBLEM, sample=SAMPLE, **config):
    with mlflow.start_run() as run:
        metrics = mlflow.models.evaluate(
            model, sample.x, targets=sample.y, model_type="classifier", evaluators="bayes",
            evaluator_config={"problem": problem.to_dict(), **config},
        ).metrics  # fmt: skip
    assert {key: history(run.info.run_id, key) for key in metrics} == {
        key: [(0, v)] for key, v in metrics.items()
    }
    return metrics


def logged(estimator):
    with mlflow.start_run():
        return mlflow.sklearn.log_model(
            estimator.fit(SAMPLE.x, SAMPLE.y), name="m", pip_requirements=[]
        ).model_uri


class BayesRule(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input: np.ndarray, params=None):
        return PROBLEM.posterior(model_input)


def test_the_bayes_rule_has_no_excess_error_and_no_distance():
    with mlflow.start_run():
        uri = mlflow.pyfunc.log_model(
            name="m", python_model=BayesRule(), pip_requirements=[]
        ).model_uri
    assert evaluate(uri) == pytest.approx(
        {
            "test_error": np.mean(SAMPLE.posterior.argmax(axis=1) != SAMPLE.y),
            "bayes_error": PROBLEM.bayes_error,
            **dict.fromkeys(["excess_error", "posterior_distance", "posterior_kl"], 0),
        }
    )


def test_scikit_learn_models_are_asked_for_their_probabilities():
    estimator = LogisticRegression()
    metrics = evaluate(logged(estimator))
    assert metrics["posterior_distance"] == pytest.approx(
        np.mean((estimator.predict_proba(SAMPLE.x) - SAMPLE.posterior) ** 2)
    )


def test_a_model_without_probabilities_gets_only_the_errors():
    assert set(evaluate(logged(LinearSVC()))) == {"test_error", "excess_error", "bayes_error"}


def test_one_probability_or_logits_score_as_both_probabilities_do():
    both = evaluate(lambda x: PROBLEM.posterior(x + 0.1))
    assert evaluate(lambda x: PROBLEM.posterior(x + 0.1)[:, 1]) == pytest.approx(both)
    assert evaluate(lambda x: np.log(PROBLEM.posterior(x + 0.1))) == pytest.approx(both)


def test_a_keras_model_is_scored_and_refused_on_another_problem():
    result = train(problem=PROBLEM, hidden_units=5, epochs=200)
    assert evaluate(result.model_uri)["excess_error"] == pytest.approx(
        result.metrics["best_excess_error"], abs=0.005
    )
    with pytest.raises(InputError, match="takes 2 inputs, but the problem has 21"):
        evaluate(result.model_uri, WaveformProblem(), WaveformProblem().sample(9, seed=0))
    with pytest.raises(InputError, match="has 2 outputs, but the problem has 3 classes"):
        evaluate(result.model_uri, GridProblem([[0, 1], [2, 0]], sigma=0.2))


@pytest.mark.parametrize("config", [None, {"problem": "churn"}])
def test_other_people_s_evaluations_are_left_alone(config):
    data = {"data": SAMPLE.x, "targets": SAMPLE.y, "model_type": "classifier"}
    with mlflow.start_run():
        result = mlflow.models.evaluate(lambda x: SAMPLE.y, **data, evaluator_config=config)
    assert result.metrics["accuracy_score"] == 1
    assert "excess_error" not in result.metrics


@pytest.mark.parametrize(
    "first", ["mlflow", "mlp_overlap.plugin.source", "mlp_overlap.plugin.evaluator"]
)
def test_the_plugin_registers_in_any_order_silently_and_stays_light(first):
    done = python(
        "-c",
        f"import sys, {first}, mlflow;"
        "from mlflow.data.dataset_source_registry import get_registered_sources as sources;"
        "assert 'SamplesSource' in [source.__name__ for source in sources()];"
        "assert not {'keras', 'tensorflow', 'optuna', 'mlp_overlap.problems'} & set(sys.modules);"
        "assert 'bayes' in mlflow.models.list_evaluators()",
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
