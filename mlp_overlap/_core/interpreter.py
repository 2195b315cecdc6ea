"""Set Python up for heavy imports and for threads that train, and put it back afterwards."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def tuned_interpreter() -> Iterator[None]:
    thresholds, interval = gc.get_threshold(), sys.getswitchinterval()
    # TensorFlow's import makes a million objects, which the collector would scan again and again.
    gc.set_threshold(100_000, 50, 100)
    # A training thread needs Python's lock only briefly, and should not wait 5 ms for it.
    sys.setswitchinterval(0.0005)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        sys.setswitchinterval(interval)
