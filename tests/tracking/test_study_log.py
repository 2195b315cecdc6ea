"""A study's log on a real store, with some of its requests refused."""

from contextlib import contextmanager

import mlflow
import pytest
import requests
from mlflow import MlflowClient, MlflowException
from mlflow.models import Model
from mlflow.protos.databricks_pb2 import ENDPOINT_NOT_FOUND

from mlp_overlap._core.errors import InputError, UnfinishedError
from mlp_overlap._core.progress import Progress
from mlp_overlap.tracking.client.destination import Destination, checked_tags
from mlp_overlap.tracking.client.folder import Invocation
from mlp_overlap.tracking.client.records import DESCRIPTION, Record, points
from mlp_overlap.tracking.client.registry import register_model
from mlp_overlap.tracking.client.store import Store
from mlp_overlap.tracking.client.study_log import open_study
from tests.studies import artifact, history, runs_of


@contextmanager
def opened(resume=None, **options):
    store = Store()
    resumed = resume and store.run(resume, "resume")
    destination = Destination(store, store.experiment(), "study", resumed, **options)
    with open_study(destination, Invocation("sweep", {"seed": 0}, {}), Progress()) as study:
        yield study


def refuse(patch, method, error, when=lambda *_, **__: True):
    original = getattr(MlflowClient, method)

    def refusing(client, *arguments, **options):
        if when(*arguments, **options):
            raise error
        return original(client, *arguments, **options)

    patch.setattr(MlflowClient, method, refusing)


def http_error(status):
    response = requests.Response()
    response.status_code = status
    return requests.HTTPError(response=response)


def save_model(path):
    path.mkdir()
    Model().save(path / "MLmodel")


def fill(study):
    study.log_text("big.txt", "rows")
    study.log_text("small.txt", "verdict")
    study.log_run("child", "child", "curve", Record())
    study.log(Record(tags={DESCRIPTION: "words"}, metrics=points({"difference": 1})))
    return study.finish("result")


@pytest.mark.parametrize(
    ("error", "cause"), [(http_error(413), "too large"), (requests.ConnectionError("cut"), "cut")]
)
def test_a_refused_artifact_holds_nothing_back_and_is_named(error, cause, monkeypatch):
    monkeypatch.setenv("MLP_OVERLAP_PATIENCE", "0.5")
    with monkeypatch.context() as patch:
        refuse(patch, "log_artifact", error, lambda _, path, *__: path.endswith("big.txt"))
        with (
            pytest.raises(UnfinishedError, match=f"Not sent: big.txt. .*{cause}") as caught,
            opened() as study,
        ):
            fill(study)
    run = mlflow.get_run(study.run_id)
    assert (run.info.status, run.data.metrics) == ("FINISHED", {"difference": 1})
    assert artifact(study.run_id, "small.txt").read_text() == "verdict"
    assert caught.value.result == "result"
    assert str(study.folder.artifacts) in str(caught.value)
    assert (study.folder.artifacts / "big.txt").exists()

    with opened(study.run_id) as study:
        fill(study)
    assert artifact(study.run_id, "big.txt").read_text() == "rows"
    assert len(runs_of(study.run_id, "curve")) == len(history(study.run_id, "difference")) == 1


def test_a_refused_description_earns_only_a_note(monkeypatch, capsys):
    def is_description(run_id, metrics, params, tags, **_):
        return any(tag.key == DESCRIPTION for tag in tags)

    refuse(
        monkeypatch, "log_batch", MlflowException.invalid_parameter_value("long"), is_description
    )
    with opened() as study:
        assert fill(study) == "result"
    assert mlflow.get_run(study.run_id).data.metrics == {"difference": 1}
    assert "Left out: the description" in capsys.readouterr().err


def test_lapsed_credentials_stop_the_sending(monkeypatch):
    asked = []
    with pytest.raises(UnfinishedError, match="credentials"), opened() as study:  # noqa: PT012
        refuse(monkeypatch, "log_artifact", http_error(401), lambda *_: not asked.append(1))
        fill(study)
    assert asked == [1]


def test_tags_and_a_parent_outlive_a_resume_whose_runs_are_made_afresh(client):
    parent = client.create_run("0").info.run_id
    with (  # noqa: PT012
        pytest.raises(KeyboardInterrupt),
        opened(parent_run_id=parent, tags={"team": "risk", "try": 2}) as study,
    ):
        study.log_run("child", "old", "curve", Record())
        study._outbox.flush()
        raise KeyboardInterrupt
    with opened(study.run_id) as study:
        study.discard_runs()
        fill(study)
    (child,), main = runs_of(study.run_id, "curve"), mlflow.get_run(study.run_id)
    assert (child.info.run_name, main.data.tags["mlflow.parentRunId"]) == ("child", parent)
    for run in (main, child):
        assert {"team": "risk", "try": "2"}.items() <= run.data.tags.items()


@pytest.mark.parametrize(
    "tags",
    [["a"], {"a=b": "c"}, {"": "c"}, {"a/": "c"}, {"a": None}, {"a": "c" * 8001}, {1: "c"}]
    + [{name: "c"} for name in ("mlp_overlap.role", "mlflow.parentRunId")],
)
def test_bad_tags_are_refused(tags):
    with pytest.raises(InputError, match="tags"):
        checked_tags(tags)


@pytest.mark.parametrize(("name", "has_logged_models"), [("ann's", True), ("plain", False)])
def test_a_model_is_logged_and_registered_once(name, has_logged_models, client, monkeypatch):
    if not has_logged_models:
        refuse(monkeypatch, "search_logged_models", MlflowException("404", ENDPOINT_NOT_FOUND))
    by_run = MlflowException.invalid_parameter_value("Unity Catalog searches by name alone")
    refuse(monkeypatch, "search_model_versions", by_run, lambda where, **_: "run_id" in where)
    with opened() as study:
        for _ in range(2):
            uri = study.log_model(save_model, metrics={"error": 0.25})
            registration = register_model(study, name, "What it is")
            study._outbox.flush()
        study.finish(None)
    (version,) = client.search_model_versions(f'name = "{name}"')
    assert (version.description, registration.uri) == ("What it is", f"models:/{name}/1")
    assert Model.load(uri).model_uuid == Model.load(registration.uri).model_uuid
    assert (artifact(study.run_id, "model") / "MLmodel").exists()
    assert history(study.run_id, "error") == [(0, 0.25)]
    outputs = mlflow.get_run(study.run_id).outputs.model_outputs
    models = [client.get_logged_model(output.model_id) for output in outputs]
    assert [(m.status, [(x.key, x.value) for x in m.metrics]) for m in models] == [
        ("READY", [("error", 0.25)])
    ] * has_logged_models
