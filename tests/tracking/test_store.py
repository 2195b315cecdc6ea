import socket
import time

import mlflow
import pytest

from mlp_overlap import generate
from mlp_overlap._core.credentials import redact
from mlp_overlap._core.errors import TrackingError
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


@pytest.mark.parametrize(("status", "message"), [(401, "credentials"), (403, "permission")])
def test_refusals_are_told_apart(status, message, monkeypatch):
    with proxy(None, lambda path: status) as url:
        assert message in refusal(monkeypatch, url)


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
