"""Where tasks run: on this process's threads, or on Dask."""

import importlib
import logging
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.errors import InputError
from mlp_overlap._core.overrides import shared
from mlp_overlap._core.samples import Source
from mlp_overlap.engine.inputs import forget_inputs
from mlp_overlap.engine.task import Arrays, Listener, Task
from mlp_overlap.models import backend

Submit = Callable[[Task, Listener], Future[Arrays]]

MAX_WORKERS = 256
_MAX_THREADS = 8  # Past this, the share of the work that holds Python's lock leaves no gain.
_CONNECT_SECONDS = 10
_ONE_THREAD = {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}

_one_blas_thread = shared(lambda: threadpool_limits(1, "blas"))


def workers_for(workers: int | None, scheduler: str | None) -> AbstractContextManager[Submit]:
    if workers is not None and scheduler:
        raise InputError("Give workers, to start a local cluster, or scheduler, not both.")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be between 1 and {MAX_WORKERS}, not {workers}.")
    backend.check()
    return _on_dask(workers, scheduler) if workers or scheduler else _on_threads()


def default_threads() -> int:
    return min(int(cpu_count()), _MAX_THREADS)


@contextmanager
def _on_threads() -> Iterator[Submit]:
    """Train a population on each core: XLA cannot spread one small step over cores as well."""
    executor = ThreadPoolExecutor(default_threads(), "mlp-overlap-training")
    stopped = threading.Event()

    def submit(task: Task, listener: Listener) -> Future[Arrays]:
        def listen(epoch: int, measures: Mapping[str, FloatArray]) -> None:
            if stopped.is_set():
                raise CancelledError
            listener(epoch, measures)

        engine = importlib.import_module("mlp_overlap.engine.training")
        return executor.submit(engine.train, task, listen)

    try:
        with _one_blas_thread():
            yield submit
    finally:
        stopped.set()
        executor.shutdown(wait=False, cancel_futures=True)
        forget_inputs()  # They hold the user's rows.


@contextmanager
def _on_dask(workers: int | None, scheduler: str | None) -> Iterator[Submit]:
    try:
        import distributed
    except ImportError:
        raise InputError('workers and scheduler need Dask: pip install ".[dask]".') from None

    with ExitStack() as stack:
        address: Any = scheduler
        if not scheduler:
            stack.enter_context(_spawning())
            settings = backend.PROCESS_SETTINGS | _ONE_THREAD
            # A worker runs the user's script again, which may import Keras, before it reads `env`.
            with backend.settings(*backend.PROCESS_SETTINGS):
                cluster = distributed.LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address="127.0.0.1:0",
                    scheduler_kwargs={"dashboard": False},
                    memory_limit=0,
                    silence_logs=logging.CRITICAL,
                    env={name: os.environ.get(name, value) for name, value in settings.items()},
                )
            address = stack.enter_context(cluster)
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(f"scheduler: no Dask scheduler answers at {scheduler}.") from None
        executor = stack.enter_context(client).get_executor(pure=False)
        sent: dict[Source, Any] = {}

        def submit(task: Task, listener: Listener) -> Future[Arrays]:
            # A table crosses the network once. As a task's result, and unlike scattered data,
            # it comes back if the workers that hold it die.
            source = task.setting.source
            if source not in sent:
                with warnings.catch_warnings(action="ignore", category=UserWarning):
                    sent[source] = client.submit(_unchanged, source, pure=False)
            future: Future[Arrays] = executor.submit(_train, _with_source(task, None), sent[source])
            return future

        yield submit


@shared
@contextmanager
def _spawning() -> Iterator[None]:
    """Take back the variables that Dask sets in this process for its workers to inherit."""
    import dask

    names = dask.config.get("distributed.nanny.pre-spawn-environ")
    others = "PYTHONHASHSEED", "DASK_SCHEDULER_ADDRESS", "__DASK_PARENT_PID"
    unset = {*names, *others} - os.environ.keys()
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


def _train(task: Task, source: Source) -> Arrays:
    from mlp_overlap.engine.training import train  # Only the workers need TensorFlow.

    return train(_with_source(task, source))


def _with_source(task: Task, source: Any) -> Task:
    return replace(task, setting=replace(task.setting, source=source))


def _unchanged(source: Source) -> Source:
    return source
