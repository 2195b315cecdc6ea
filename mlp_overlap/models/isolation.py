"""Build Keras models apart from the settings of the program that called us."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from mlp_overlap.models import backend

T = TypeVar("T")


def isolated(make: Callable[[], T]) -> T:
    """Call `make` on a new thread, in single precision.

    Keras keeps its dtype policy, its counters of names and its global seed for each thread. On a
    new one, the caller's neither affect the model nor are changed by it.
    """

    def run() -> T:
        backend.keras.config.set_dtype_policy("float32")
        return make()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()
