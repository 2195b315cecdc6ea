"""Kill sweeps at random moments, resume each, and compare it with one that was left alone.

python -m tests.integration.kills 20
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time

import mlflow

from tests.studies import TINY, artifact, as_options, assert_whole, python

PLAN = TINY | {"hidden_units": "2:12", "trials": 5, "epochs": 20_000, "replicates": 10}
TABLES = ("measures.parquet", "choices.csv", "verdicts.csv", "trials.csv")


def start(plan=PLAN):
    """Start a sweep, and return the process and its run's id once it has announced that."""
    command = [sys.executable, "-m", "mlp_overlap", "sweep", *as_options(plan)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    line = process.stderr.readline()
    assert line.startswith("Run "), line + process.stderr.read()
    return process, line.split()[1]


def tables_of(run_id):
    return [artifact(run_id, name).read_bytes() for name in TABLES]


def kill_and_resume(count, seed=0):
    process, run_id = start()
    started = time.monotonic()
    process.communicate()
    seconds, expected, rng = time.monotonic() - started, tables_of(run_id), random.Random(seed)
    for turn in range(count):
        # One moment from each equal slice of the run, so that every phase is hit.
        moment = seconds * (turn + rng.random()) / count
        number = (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT)[turn % 4]
        process, run_id = start()
        time.sleep(moment)
        process.send_signal(number)
        errors = process.communicate()[1]
        assert "Traceback" not in errors, errors
        if "--resume" in errors:
            assert mlflow.get_run(run_id).info.status == "KILLED"
        elif number != signal.SIGKILL:
            assert mlflow.get_run(run_id).info.status == "FINISHED", errors
        resumed = python("-m", "mlp_overlap", "sweep", "--resume", run_id)
        assert resumed.returncode == 0, resumed.stderr
        assert tables_of(run_id) == expected
        assert_whole(run_id, curves=10, checkpoints=4)
        print(f"{number.name} at {moment:.1f} of {seconds:.1f} s: resumed to the same tables")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ |= {
            "MLFLOW_TRACKING_URI": f"sqlite:///{folder}/mlflow.db",
            "MLP_OVERLAP_HOME": folder,
        }
        kill_and_resume(int(sys.argv[1]))
