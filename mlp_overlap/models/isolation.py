"""Build Keras models apart from the settings of the program that called us."""

import random
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from mlp_overlap.models import backend

T = TypeVar("T")

_THREAD = "mlp-overlap-building"
_one_at_a_time = threading.Lock()


def isolated(make: Callable[[], T], seed: Sequence[int] = (0,)) -> T:
    """Call `make` on a new thread, in single precision, with its random draws set by `seed`.

    Keras keeps its dtype policy, its counters of names and its global seed for each thread. On a
    new one, the caller's neither affect the model nor are changed by it.
    """

    def run() -> T:
        backend.keras.config.set_dtype_policy("float32")
        with _seeded(seed):
            return make()

    if threading.current_thread().name.startswith(_THREAD):
        return run()
    backend.load()
    with _one_at_a_time, ThreadPoolExecutor(1, _THREAD) as thread:
        return thread.submit(run).result()


@contextmanager
def _seeded(seed: Sequence[int]) -> Iterator[None]:
    """Keras's layers take their seeds from Python's global generator, and users' from NumPy's."""
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(str(seed))
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002
