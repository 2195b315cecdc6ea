import itertools
import os
from pathlib import Path

import mlflow
import pytest

from mlp_overlap import sweep
from mlp_overlap._core.errors import UnfinishedError
from tests.integration import kills
from tests.integration.servers import proxy, wait_for
from tests.integration.test_processes import two_sweeps_at_once
from tests.studies import TINY, artifact, assert_whole, python, runs_of

pytestmark = pytest.mark.servers


def saved_curves():
    return list(Path(os.environ["MLP_OVERLAP_HOME"]).rglob("*.npz"))


def test_training_goes_on_while_the_server_is_down_and_the_backlog_follows(server, monkeypatch):
    monkeypatch.setenv("MLP_OVERLAP_PATIENCE", "120")
    process, run_id = kills.start()
    wait_for(lambda: runs_of(run_id, "curve"))
    server.stop()
    wait_for(lambda: len(saved_curves()) == 10)
    server.start()
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    assert_whole(run_id, curves=10, checkpoints=4)
    assert not saved_curves()


def test_a_server_that_stays_away_costs_only_the_upload(server, monkeypatch):
    monkeypatch.setenv("MLP_OVERLAP_PATIENCE", "1")
    process, run_id = kills.start()
    server.stop()
    verdict, errors = process.communicate()
    server.start()
    assert process.returncode == 1
    assert "95% interval" in verdict
    *_, where, advice = errors.splitlines()
    assert Path(where.removeprefix("The results are in "), "verdicts.csv").exists()
    assert advice.endswith(f"mlp-overlap sweep --resume {run_id}")
    assert python("-m", "mlp_overlap", "sweep", "--resume", run_id).returncode == 0
    assert_whole(run_id, curves=10, checkpoints=4)


def test_refused_requests_and_lost_replies_duplicate_nothing(server, monkeypatch):
    others = itertools.cycle([None, 429, None, None, "drop", None, 503, None, None, None, None])
    creations = itertools.cycle(["drop", None])
    mlflow.create_experiment("flaky")
    with (
        proxy(
            server.url, lambda path, _: next(creations if path.endswith("runs/create") else others)
        ) as url,
        monkeypatch.context() as patch,
    ):
        patch.setenv("MLFLOW_TRACKING_URI", url)
        result = sweep(**TINY, experiment_name="flaky")
    assert_whole(result.run_id, curves=4, checkpoints=4)
    assert len(mlflow.search_runs(experiment_names=["flaky"])) == 1 + 4 + 3


@pytest.mark.parametrize(
    ("reply", "cause"), [((413, b"<html>Too Large</html>"), "too large"), ("cut", "hung up")]
)
def test_behind_a_limit_on_uploads_all_else_arrives(server, reply, cause, monkeypatch):
    monkeypatch.setenv("MLP_OVERLAP_PATIENCE", "1")
    limit = 2**20
    with proxy(server.url, lambda _, body: reply if len(body) > limit else None) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        with pytest.raises(UnfinishedError, match=f"Not sent: .*report.html.*{cause}") as caught:
            sweep(**TINY)
        run_id = caught.value.result.run_id
        assert_whole(run_id, curves=4, checkpoints=4)
        assert "mlp_overlap.verdict" in mlflow.get_run(run_id).data.tags
        limit = 2**30
        sweep(resume=run_id)
        assert artifact(run_id, "report.html").stat().st_size > 2**20
        assert_whole(run_id, curves=4, checkpoints=4)


def test_two_sweeps_share_a_server(server, tmp_path):
    two_sweeps_at_once(tmp_path)
