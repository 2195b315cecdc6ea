"""What analysis and reporting cost beside training, and memory against the checkpoints.

Run `python benchmarks/analysis.py`. Times are CPU seconds on the `brad` plan, without imports,
compilation or MLflow. It fails if analysis and reporting together cost more than the training.
"""

import sys
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from threadpoolctl import threadpool_limits

from mlp_overlap.analysis.tables import Analysis, tables_of
from mlp_overlap.commands.analyze import tasks_of
from mlp_overlap.engine.task import Curve
from mlp_overlap.engine.training import train
from mlp_overlap.plans import load_plan, settings_of
from mlp_overlap.report.analysis.document import analysis_report

seconds: dict[str, float] = defaultdict(float)


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    seconds[name] += time.process_time() - start


def time_brad() -> float:
    plan = load_plan("brad")
    settings, tables = settings_of(plan), {}
    for task in tasks_of(plan, settings):
        train(replace(task, checkpoints=(1,)))  # Compiles the shape, and draws the samples.
        with timed("training"):
            train(replace(task, inspector=None))
        with timed("hidden layers, bias and variance"):
            curve = Curve(task, train(task))
        with timed("tables and shrinking"):
            tables[task] = tables_of(curve, plan)
    with timed("report"):
        analysis_report(Analysis.join(plan, settings, tables))
    seconds["hidden layers, bias and variance"] -= seconds["training"]
    for name, spent in seconds.items():
        print(f"{name:<34}{spent:6.2f} s")
    return sum(seconds.values()) / seconds["training"] - 1


def peak_megabytes(checkpoints: int) -> tuple[float, float]:
    """Return NumPy's peak while the widest population trains, and the size of its results."""
    plan = load_plan("brad", epochs=200, checkpoints=checkpoints)
    task = tasks_of(plan, settings_of(plan))[0]
    train(replace(task, checkpoints=(1,)))
    tracemalloc.start()
    arrays = train(task)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6, sum(array.nbytes for array in arrays.values()) / 1e6


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        ratio = time_brad()
        print(f"Analysis and reporting ÷ training: {ratio:.2f}\n")
        for count in (10, 200):
            peak, results = peak_megabytes(count)
            print(f"{count:>3} checkpoints: peak {peak:.1f} MB, results {results:.1f} MB")
    sys.exit(ratio > 1)
