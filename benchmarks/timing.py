"""What the benchmarks share: a scratch store, timed processes, and a Markdown table."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).parents[1]


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


@contextmanager
def scratch():
    """Work in an empty folder, where MLflow will make a store of its own."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_TRACKING_URI": f"sqlite:///{folder}/mlflow.db",
            "MLP_OVERLAP_HOME": folder,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }
        os.chdir(folder)
        yield Path(folder)
        os.chdir(PROJECT)


def run(*arguments, env=()):
    """Time a fresh interpreter, and take the peak memory of its largest process."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(
            command, stdout=output, stderr=errors, env=os.environ | dict(env)
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(errors.read())
        return Cost(seconds, usage.ru_maxrss / 2**20, output.read())


def command(name, *options, env=()):
    return run("-m", "mlp_overlap", name, *options, env=env)


def seconds_of(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def best_of(action, times=3):
    return min(seconds_of(action) for _ in range(times))


def header(*titles):
    row(*titles)
    print("|" + "---|" * len(titles))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
