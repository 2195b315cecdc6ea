"""Repeat a request through failures that waiting may cure."""

import time
from collections.abc import Callable
from typing import TypeVar

from mlp_overlap.tracking.client.failures import is_transient

T = TypeVar("T")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0


def persist(request: Callable[[], T], go_on: Callable[[Exception, float], bool]) -> T:
    """Try until the request succeeds, with ever longer pauses, or raise its last error.

    After a failure that may pass, `go_on(error, seconds so far)` says whether to try again.
    """
    started, pause = time.monotonic(), _FIRST_PAUSE
    while True:
        try:
            return request()
        except Exception as error:
            if not (is_transient(error) and go_on(error, time.monotonic() - started)):
                raise
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
