import os
import subprocess
import sys
import tempfile
from pathlib import Path

import mlflow
import numpy as np
import pytest
import requests

from mlp_overlap import analyze, generate, sweep, table, train
from mlp_overlap._core.errors import TrackingError, UnfinishedError
from mlp_overlap.tracking.client.store import Store
from tests.commands.test_table import SMALL, birds
from tests.integration.servers import MlflowServer, postgres
from tests.studies import TINY, artifact, as_options, assert_whole, python, runs_of

pytestmark = pytest.mark.servers

OLD_MLFLOW = ["mlflow==2.22.*", "sqlalchemy<2.1"]  # It imports a name that 2.1 removed.
ADMIN, USER = ("admin", "admin-password-1"), ("ann", "ann-password-12")


def every_command_works(experiment, logged_models=1):
    options = {"experiment_name": experiment}
    result = sweep(**TINY, **options)
    assert_whole(result.run_id, curves=4, checkpoints=4)
    assert artifact(result.run_id, "report.html").stat().st_size
    with tempfile.TemporaryDirectory() as folder:
        assert Store().download(result.run_id, "plan.yaml", Path(folder)).read_text()
        assert Store().download(result.run_id, "no/such.csv", Path(folder)) is None

    generated = generate(**TINY, **options)
    trained = train(dataset=generated.run_id, setting=1, hidden_units=6, epochs=40, **options)
    assert mlflow.pyfunc.load_model(trained.model_uri).predict(np.zeros((3, 2))).shape == (3, 2)
    outputs = mlflow.get_run(trained.run_id).outputs
    assert len(outputs.model_outputs if outputs else []) == logged_models

    analysed = analyze(replicates=3, epochs=5, hidden_units="0,5", test_size=100, **options)
    assert artifact(analysed.run_id, "analysis.parquet").stat().st_size

    table(birds(), "kind", register="birds", **SMALL, **options)
    assert len(mlflow.pyfunc.load_model("models:/birds/1").predict(birds(7))) == 7
    return result


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """PostgreSQL, proxied artifacts and basic auth, with one user who is not an admin."""
    env = {"MLFLOW_FLASK_SERVER_SECRET_KEY": "test", "MLFLOW_AUTH_ADMIN_PASSWORD": ADMIN[1]}
    folder = tmp_path_factory.mktemp("guarded")
    with (
        postgres() as store,
        MlflowServer(folder, "--app-name", "basic-auth", store=store, env=env) as server,
    ):
        account = {"username": USER[0], "password": USER[1]}
        requests.post(
            f"{server.url}/api/2.0/mlflow/users/create", json=account, auth=ADMIN
        ).raise_for_status()
        yield server


@pytest.fixture
def as_user(guarded, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", guarded.url)
    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", USER[0])
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", USER[1])


def test_every_command_on_postgresql_as_an_ordinary_user(as_user):
    every_command_works("ann's")


def test_a_wrong_password_and_a_missing_permission_are_told_apart(as_user, monkeypatch):
    with pytest.raises(TrackingError, match="denied permission"):
        sweep(**TINY)
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "not-the-password")
    with pytest.raises(TrackingError, match="did not accept the credentials"):
        sweep(**TINY)


def test_a_name_that_is_another_s_in_the_registry_holds_nothing_back(guarded, as_user):
    create = f"{guarded.url}/api/2.0/mlflow/registered-models/create"
    requests.post(create, json={"name": "taken"}, auth=ADMIN).raise_for_status()
    with pytest.raises(UnfinishedError, match="may not add versions") as caught:
        table(birds(), "kind", register="taken", experiment_name="registry", **SMALL)
    run_id = caught.value.result.run_id
    assert artifact(run_id, "report.html").stat().st_size
    table(birds(), resume=run_id, register="free")
    assert mlflow.MlflowClient().get_model_version("free", "1").run_id == run_id


def test_credentials_in_the_uri_go_nowhere(guarded, as_user, tmp_path):
    env = dict.fromkeys(["MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"])
    env["MLFLOW_TRACKING_URI"] = guarded.url.replace("://", f"://{':'.join(USER)}@")
    options = as_options(TINY | {"experiment-name": "in the uri"})
    done = python("-m", "mlp_overlap", "sweep", *options, cwd=tmp_path, env=env)
    assert done.returncode == 0, done.stderr
    run_id = done.stderr.split()[1]
    runs = [mlflow.get_run(run_id), *runs_of(run_id, "curve"), *runs_of(run_id, "strategy")]
    files = [path.read_bytes() for path in artifact(run_id, "").rglob("*") if path.is_file()]
    experiment = mlflow.get_experiment_by_name("in the uri")
    assert USER[1] not in str([done.stdout, done.stderr, runs, experiment, files])


def test_every_command_on_mlflow_2_22(tmp_path, monkeypatch):
    if not (old := os.environ.get("MLFLOW_2_PYTHON")):
        old = tmp_path / "old" / "bin" / "python"
        subprocess.run([sys.executable, "-m", "venv", tmp_path / "old"], check=True)
        subprocess.run([old, "-m", "pip", "install", "-q", "--no-compile", *OLD_MLFLOW], check=True)
    with MlflowServer(tmp_path, python=old) as server:
        assert requests.get(f"{server.url}/version").text.startswith("2.22")
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
        every_command_works("old", logged_models=0)


def test_every_command_under_a_prefix(tmp_path, monkeypatch):
    with MlflowServer(tmp_path, prefix="/team/mlflow") as server:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
        for link in every_command_works("prefixed").links().values():
            assert link.startswith(f"{server.url}/#/experiments/")
            assert "<title>MLflow" in requests.get(link).text
