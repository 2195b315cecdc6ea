import pytest

from tests.studies import python

SCRIPT = """
import keras, mlflow
from mlp_overlap import BayesMonitor, HiddenUnitMonitor, MixtureProblem

mlflow.autolog(log_models=False)
problem = MixtureProblem(means=[[0, 0], [1, 1]], labels=[0, 1], sigma=0.7)
sample = problem.sample(500, seed=0)
model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, name="top")])
model.compile(keras.optimizers.SGD(0.1), "mse")
monitors = [BayesMonitor(problem), HiddenUnitMonitor("top", sample.x)]
logs = model.fit(sample.x, sample.y, epochs=5, callbacks=monitors, verbose=0).history
mlflow.flush_async_logging()

client = mlflow.MlflowClient()
(run,) = client.search_runs(["0"])
points = client.get_metric_history(run.info.run_id, "excess_error")
assert sorted((p.step, p.value) for p in points) == list(enumerate(logs["excess_error"])), points
assert run.data.metrics["bayes_error"] == problem.bayes_error

test = monitors[0].sample
with mlflow.start_run():
    uri = mlflow.keras.log_model(model, name="m", pip_requirements=[]).model_uri
    scores = mlflow.models.evaluate(
        uri, test.x, targets=test.y, model_type="classifier",
        evaluators="bayes", evaluator_config={"problem": problem.to_dict()},
    ).metrics
assert abs(scores["excess_error"] - logs["excess_error"][-1]) < 1e-4
assert len(client.search_runs(["0"])) == 2
"""


@pytest.mark.servers
def test_under_autolog_each_measure_is_logged_once_and_no_run_is_added(fresh_store, tmp_path):
    done = python("-c", SCRIPT, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
