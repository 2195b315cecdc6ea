import contextlib
import logging
import os
import socket
import sqlite3
import sys
import threading
import time

import mlflow
import pytest
import sqlalchemy
from hypothesis import given, settings
from hypothesis import strategies as st
from mlflow.tracking.default_experiment import registry

from mlp_overlap import generate
from mlp_overlap._core.credentials import redact
from mlp_overlap._core.errors import InputError, TrackingError
from mlp_overlap.tracking.client import ui
from mlp_overlap.tracking.client.settings import client_settings
from mlp_overlap.tracking.client.store import Store
from tests.integration.servers import free_port, proxy

SMALL = {"bayes_error": 0.1, "replicates": 1, "test_size": 10}


def refusal(monkeypatch, uri):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri.replace("://", "://ann:s3cret@"))
    started = time.monotonic()
    with pytest.raises(TrackingError) as caught:
        generate(**SMALL)
    assert time.monotonic() - started < 15
    assert "s3cret" not in str(caught.value)
    return str(caught.value)


def test_a_closed_port_is_unreachable(monkeypatch):
    assert "unreachable (connection refused)" in refusal(
        monkeypatch, f"http://127.0.0.1:{free_port()}"
    )


def test_a_silent_server_is_unreachable(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "unreachable (no answer" in refusal(
            monkeypatch, f"http://127.0.0.1:{silent.getsockname()[1]}"
        )


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (401, "credentials"),
        (403, "permission"),
        ((401, b'{"message": "no"}'), "did not accept the credentials"),
        ((403, b'{"error": "no"}'), "denied permission"),
        ((200, b"<html>Sign in</html>"), "sign-in page"),
        (413, "too large"),
    ],
)
def test_refusals_are_told_apart_and_not_retried(reply, message, monkeypatch):
    asked = []
    with proxy(None, lambda path, _: asked.append(path) or reply) as url:
        assert message in refusal(monkeypatch, url)
    assert len(asked) == len(set(asked))


def test_a_server_that_hangs_up_is_not_called_unreachable(monkeypatch):
    monkeypatch.setattr("mlp_overlap.tracking.client.store._RETRY_SECONDS", 0)
    with proxy(None, lambda *_: "cut") as url:
        assert "hung up" in refusal(monkeypatch, url)


def test_a_full_database_is_called_a_full_disk(fresh_store):
    def allow_no_growth(connection, *_):
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA max_page_count = 1")

    store = Store()
    run_id = store.client.create_run("0").info.run_id
    tags = [mlflow.entities.RunTag(f"t{n}", "x" * 5000) for n in range(99)]
    sqlalchemy.event.listen(sqlalchemy.Pool, "checkout", allow_no_growth)
    try:
        with pytest.raises(TrackingError, match="the disk is full"):
            store.ask(lambda: store.client.log_batch(run_id, tags=tags))
    finally:
        sqlalchemy.event.remove(sqlalchemy.Pool, "checkout", allow_no_growth)


def test_an_artifact_store_that_cannot_be_used_is_found_before_training(client, monkeypatch):
    for package in ("boto3", "botocore"):
        monkeypatch.setitem(sys.modules, package, None)
    experiment = client.create_experiment("cloud", "s3://bucket/root")
    with pytest.raises(TrackingError, match=r"stored at s3://bucket/root.*package boto"):
        generate(**SMALL, experiment_id=experiment)
    assert [run.info.status for run in client.search_runs([experiment])] == ["FAILED"]


def test_an_artifact_is_downloaded_if_the_run_has_it(client, tmp_path):
    run_id = client.create_run("0").info.run_id
    client.log_text(run_id, "rows", "tables/one.csv")
    assert Store().download(run_id, "tables/one.csv", tmp_path / "new").read_text() == "rows"
    assert Store().download(run_id, "tables/two.csv", tmp_path) is None
    assert Store().download(run_id, "one.csv", tmp_path) is None


def test_a_platform_may_name_the_default_experiment(client, monkeypatch):
    experiment = client.create_experiment("this notebook")
    monkeypatch.setattr(registry, "get_experiment_id", lambda: experiment)
    assert Store().experiment().name == "this notebook"
    monkeypatch.setattr(registry, "get_experiment_id", lambda: None)
    with pytest.raises(TrackingError, match="no default experiment"):
        Store().experiment()


@pytest.mark.parametrize(
    ("uri", "root", "needs_command"),
    [
        ("https://ann:s3cret@host/team/", "https://host/team", False),
        ("sqlite:///mlflow.db", "http://127.0.0.1:5000", True),
        ("postgresql+psycopg2://host/db", "http://127.0.0.1:5000", True),
        ("azureml://region.invalid/mlflow/v1.0", None, False),
        ("arn:aws:sagemaker:region:1:mlflow-tracking-server/ours", None, False),
        ("databricks", None, False),
        ("databricks://profile", None, False),
    ],
)
def test_links_are_given_only_where_the_ui_is_known(uri, root, needs_command, monkeypatch):
    assert ui.Ui(uri).link("#/a") == (root and f"{root}/#/a")
    assert bool(ui.Ui(uri).command) == needs_command
    monkeypatch.setenv("MLFLOW_WORKSPACE", "risk")
    assert ui.Ui(uri).link("#/a?b=1") == (root and f"{root}/#/a?b=1&workspace=risk")


def test_mlflow_gives_the_link_to_a_run_on_databricks(client, monkeypatch):
    run = client.create_run("0")
    monkeypatch.setattr(ui, "get_databricks_run_url", lambda *asked: asked)
    assert ui.Ui("databricks://p").run_url(run, "a") == ("databricks://p", run.info.run_id, "a")
    assert ui.Ui("azureml://region.invalid").run_url(run) is None


def test_overlapping_calls_restore_the_process_and_respect_the_user(monkeypatch):
    monkeypatch.setenv("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "true")
    logger, heard = logging.getLogger("mlflow"), []
    handler = logging.Handler()
    handler.emit = lambda record: heard.append(record.msg)
    monkeypatch.setattr(logger, "handlers", [handler])
    before = dict(os.environ), logger.level
    with contextlib.ExitStack() as second:
        with client_settings():
            second.enter_context(client_settings())
        assert os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] == "0"
        assert os.environ["MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"] == "true"
        logger.warning("ours")
        theirs = threading.Thread(target=logger.warning, args=["theirs"])
        theirs.start()
        theirs.join()
    assert (dict(os.environ), logger.level) == before
    assert (heard, handler.filters) == (["theirs"], [])


def test_a_deleted_experiment_says_how_to_restore_it(client):
    client.delete_experiment(client.create_experiment("gone"))
    with pytest.raises(TrackingError, match=r"gone is deleted.*mlflow experiments restore"):
        generate(**SMALL, experiment_name="gone")


def test_mlflow_s_own_variable_names_the_experiment(monkeypatch, client):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "from the shell")
    run = mlflow.get_run(generate(**SMALL).run_id)
    assert client.get_experiment(run.info.experiment_id).name == "from the shell"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://ann:p@ss@host/a failed", "at https://host/a failed"),
        ("at https://host/a@b failed", "at https://host/a@b failed"),
        ("postgresql://ann:pa/ss@host:5432/db", "postgresql://host:5432/db"),
        ("postgresql://ann:12/a b@host/db", "postgresql://host/db"),
        ("mssql+pyodbc:///?odbc_connect=PWD%3Dabc", "mssql+pyodbc:///?odbc_connect=***"),
        ("mssql://host/db?driver=x&password=abc&y=1", "mssql://host/db?driver=x&password=***&y=1"),
        ("sqlite:////home/a@b/mlflow.db", "sqlite:////home/a@b/mlflow.db"),
    ],
)
def test_credentials_are_removed_from_addresses(text, shown):
    assert redact(text) == shown


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(["http", "postgresql+psycopg2"]), st.text() | st.text("a1/ @:?#&=[]"))
def test_no_password_survives(scheme, password):
    uri = f"{scheme}://alice:{password}@127.0.0.1:5000/path"
    assert redact(uri) == f"{scheme}://127.0.0.1:5000/path"
    if "\n" not in password:
        assert redact(f"to {uri} failed") == f"to {scheme}://127.0.0.1:5000/path failed"


@pytest.mark.parametrize("start", ["http://ann:12/zq", "http://ann:[zq]", "postgresql://ann:a@zq"])
def test_a_password_that_would_be_read_as_a_host_is_refused_unseen(start, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{start}@127.0.0.1:{free_port()}")
    monkeypatch.setattr(mlflow, "MlflowClient", None)  # Nothing may connect.
    with pytest.raises(InputError, match="Percent-encode") as caught:
        Store()
    assert "zq" not in str(caught.value)
