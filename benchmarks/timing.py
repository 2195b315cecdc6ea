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
    processor: float


class Seconds(NamedTuple):
    """On a busy machine, only `processor` time can be compared."""

    elapsed: float
    processor: float

    def per(self, count):
        return Seconds(self.elapsed / count, self.processor / count)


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
        processor = usage.ru_utime + usage.ru_stime
        return Cost(seconds, usage.ru_maxrss / 2**20, output.read(), processor)


def command(name, *options, env=()):
    return run("-m", "mlp_overlap", name, *options, env=env)


def seconds_of(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def best_of(action, times=3):
    return min(seconds_of(action) for _ in range(times))


def least(action, times=2):
    """Call it once to warm it up, and then return its least `Seconds`."""
    action()
    timings = []
    for _ in range(times):
        started = time.process_time()
        timings.append((seconds_of(action), time.process_time() - started))
    return Seconds(*map(min, zip(*timings, strict=True)))


def compared(theirs, ours):
    ratios = ", ".join(f"{a / b:,.1f}×" for a, b in zip(theirs, ours, strict=True))
    return f"{1e6 * theirs.elapsed:,.1f} ({ratios})"


def header(*titles):
    row(*titles)
    print("|" + "---|" * len(titles))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
