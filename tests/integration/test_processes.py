import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mlflow
import pytest
import requests

from mlp_overlap import InputError, sweep, table
from tests.commands.test_table import SMALL, birds
from tests.integration import kills
from tests.integration.servers import free_port, wait_for
from tests.studies import PROJECT, TINY, as_options, assert_whole, python, runs_of

pytestmark = pytest.mark.servers


def test_killed_sweeps_resume_to_the_uninterrupted_tables():
    kills.kill_and_resume(3)


def test_ctrl_c_under_mlflow_run_ends_the_run_and_resumes_into_the_same_parent(tmp_path):
    command = ["-m", "mlflow", "run", str(PROJECT), "-e", "sweep", "--env-manager", "local"]
    options = [part for key, value in kills.PLAN.items() for part in ("-P", f"{key}={value}")]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.Popen(
        [sys.executable, *command, *options], cwd=tmp_path, env=os.environ | {"PATH": path},
        stderr=subprocess.PIPE, text=True, start_new_session=True,
        # As in a terminal. A test run that was started in the background ignores Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip
    run_id = next(line for line in process.stderr if line.startswith("Run ")).split()[1]
    wait_for(lambda: runs_of(run_id, "curve"))
    os.killpg(process.pid, signal.SIGINT)
    assert f"--resume {run_id}" in process.communicate()[1]
    # We end the run as KILLED. After we have exited, `mlflow run` writes FAILED over any status.
    assert mlflow.get_run(run_id).info.status == "FAILED"

    assert python(*command, "-P", f"resume={run_id}", cwd=tmp_path).returncode == 0
    assert_whole(run_id, curves=10, checkpoints=4)
    assert len(mlflow.search_runs(["0"], f"tags.mlp_overlap.resumes = '{run_id}'")) == 1


def two_sweeps_at_once(folder):
    command = ["-m", "mlp_overlap", "sweep", "--experiment-name", "new", *as_options(TINY)]
    with ThreadPoolExecutor(2) as pool:
        for done in pool.map(lambda _: python(*command, cwd=folder), range(2)):
            assert done.returncode == 0, done.stderr
            assert_whole(done.stderr.split()[1], curves=4, checkpoints=4)


def test_two_sweeps_share_a_store_that_does_not_exist_yet(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'new.db'}")
    two_sweeps_at_once(tmp_path)


def test_a_local_cluster_gives_the_tables_of_one_process():
    assert sweep(**kills.PLAN, workers=2).measures.equals(sweep(**kills.PLAN).measures)


def test_a_killed_worker_costs_only_its_task_and_workers_need_no_mlflow():
    import distributed

    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
        env={"MLFLOW_TRACKING_URI": "nowhere://"},
    )  # fmt: skip
    with cluster, distributed.Client(cluster) as client, ThreadPoolExecutor(1) as pool:
        pids = client.run(os.getpid)
        running = pool.submit(sweep, **kills.PLAN, scheduler=cluster.scheduler_address)
        busy = wait_for(
            lambda: [w for w, keys in client.processing().items() if "train" in str(keys)]
        )
        os.kill(pids[busy[0]], signal.SIGKILL)
        result = running.result()
        assert not any(client.run(lambda: "mlflow" in sys.modules).values())
    assert result.measures.equals(sweep(**kills.PLAN).measures)


def test_a_missing_scheduler_is_refused():
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        sweep(**TINY, scheduler=f"tcp://127.0.0.1:{free_port()}")


def test_the_served_model_answers_as_it_does_in_process():
    uri, port, rows = table(birds(), "kind", **SMALL).model_uri, free_port(), birds(20)
    rows.loc[1:2, "site"] = ["mars", None]
    command = ["mlflow", "models", "serve", "-m", uri, "-p", str(port), "--env-manager", "local"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.Popen(command, env=os.environ | {"PATH": path}, start_new_session=True)

    def reply():
        body = {
            "dataframe_records": json.loads(rows.to_json(orient="records", double_precision=15))
        }
        try:
            return requests.post(f"http://127.0.0.1:{port}/invocations", json=body).json()
        except requests.ConnectionError:
            return None

    try:
        served = wait_for(reply)["predictions"]
    finally:
        os.killpg(process.pid, signal.SIGKILL)
    expected = mlflow.pyfunc.load_model(uri).predict(rows).to_dict("records")
    assert served == [pytest.approx(row, abs=1e-6) for row in expected]
