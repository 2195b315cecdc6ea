"""What is logged of a user's problem or model must load without the user's code."""

from functools import partial
from types import SimpleNamespace

import mlflow
import pytest

from mlp_overlap import InputError
from mlp_overlap._core.samples import Sizes
from mlp_overlap.engine.task import Curve
from mlp_overlap.engine.training import train
from mlp_overlap.problems import NoisyProblem
from mlp_overlap.problems.draws import Draws
from mlp_overlap.tracking.publish.datasets import Datasets, fetch
from mlp_overlap.tracking.publish.models import save_keras
from tests.engine.test_engine import task_of
from tests.models.test_built import subclassed
from tests.problems.own import Two
from tests.tracking.test_study_log import opened


def test_the_dataset_of_a_user_s_problem(monkeypatch):
    draws = Draws(NoisyProblem(Two(), 1, 0.1), Sizes(5, 5, 5), 0, 2)
    rows = draws.frame()
    with opened() as study:
        dataset = Datasets(study, [SimpleNamespace(index=0, source=draws)]).link(draws).dataset
        study.finish(None)
    for method in ("draw", "log_density"):
        monkeypatch.setattr(Two, method, None)
    source = mlflow.data.get_source(dataset)
    assert source.load().equals(rows)
    assert fetch(study.store, study.run_id, None).draws.problem.facts() == draws.problem.facts()

    monkeypatch.setattr(type(source), "_download", lambda _: None)
    with pytest.raises(InputError, match="cannot be fetched"):
        source.load()


def test_a_model_with_custom_layers(capsys):
    task = task_of(model=subclassed, checkpoints=[1])
    network, x = Curve(task, train(task)).best_network(), task.setting.source.replicate(0).test.x
    with opened() as study:
        uri = study.finish(study.log_model(partial(save_keras, network)))
    assert not capsys.readouterr().out
    # Keras could not rebuild these layers from a `.keras` file, since nobody registered them.
    outputs = mlflow.pyfunc.load_model(uri).predict(x)
    assert outputs == pytest.approx(network.outputs(x).T, abs=1e-5)
