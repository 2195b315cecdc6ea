"""The one thread that writes to MLflow, beside training and through outages."""

import os
import queue
import threading
import time
from collections.abc import Callable

from mlp_overlap._core.progress import Progress
from mlp_overlap.tracking.client.failures import explain, is_transient

Job = Callable[[], object]

_LONGEST_PAUSE = 2.0


def patience() -> float:
    """How many seconds to keep trying a failing server once there is nothing else to do."""
    return float(os.environ.get("MLP_OVERLAP_PATIENCE", 30))


class Outbox:
    """Does jobs in order, each until it succeeds. So a job must be safe to do twice.

    A failure that waiting cannot cure stops the sending, and `flush` reports it.
    """

    def __init__(self, uri: str, progress: Progress) -> None:
        self._uri, self._progress = uri, progress
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._error: Exception | None = None
        self._succeeded_at = 0.0
        self._thread = threading.Thread(target=self._work, name="mlp-overlap-logging", daemon=True)
        self._thread.start()

    def put(self, job: Job) -> None:
        self._jobs.put(job)

    def flush(self, even_if_silent: bool = False) -> str | None:
        """Wait until all is sent. Return why not, if the server keeps failing.

        A job that has not failed may be a long upload, and is waited for unless `even_if_silent`.
        """
        sent, since = threading.Event(), time.monotonic()
        self.put(sent.set)
        while not sent.wait(0.1):
            error, waited = self._error, time.monotonic() - max(since, self._succeeded_at)
            if error and (not is_transient(error) or waited > patience()):
                return explain(error, self._uri)
            if even_if_silent and waited > patience():
                return explain(TimeoutError("no answer"), self._uri)
        return None

    def close(self, seconds: float = 5) -> None:
        """Drop the backlog, and give the job in hand a moment to leave its run whole."""
        self._closed.set()
        self._jobs.put(None)
        self._thread.join(seconds)

    def _work(self) -> None:
        while (job := self._jobs.get()) and self._persist(job):
            pass

    def _persist(self, job: Job) -> bool:
        pause, warned = 0.05, False
        while not self._closed.is_set():
            try:
                job()
            except Exception as error:
                self._error = error
                if not warned and (pause == _LONGEST_PAUSE or not is_transient(error)):
                    warned = True
                    self._progress.note(f"{explain(error, self._uri)} The work is kept on disk.")
                if not is_transient(error):
                    return False
                self._closed.wait(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
            else:
                self._error, self._succeeded_at = None, time.monotonic()
                if warned:
                    self._progress.note("MLflow answers again. Sending the backlog.")
                return True
        return False
