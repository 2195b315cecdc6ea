"""The one thread that writes to MLflow, beside training and through outages."""

import os
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from mlp_overlap._core.progress import Progress
from mlp_overlap.tracking.client.failures import explain, stops_everything
from mlp_overlap.tracking.client.retrying import persist
from mlp_overlap.tracking.client.settings import THREAD_NAME

Job = Callable[[], object]

_SECONDS_TO_WARN = 3
_TRIES_WHILE_IT_ANSWERS = 3
_MOST_NAMES = 8


def seconds_to_wait() -> float:
    """How many seconds to keep trying a failing server once there is nothing else to do."""
    return float(os.environ.get("MLP_OVERLAP_PATIENCE", 30))


@dataclass(frozen=True, eq=False)
class Parcel:
    """A job, and `what` it sends in words for the user.

    If the server refuses a `vital` one, the sending stops. Any other is set aside while the rest
    goes on, and tried again at the end. If an `optional` one fails then, it earns only a note.
    """

    job: Job
    what: str
    need: Literal["optional", "wanted", "vital"] = "wanted"


class Outbox:
    """Does jobs in order, and waits out an outage. So a job must be safe to do twice.

    `ping` is any small request. If it succeeds while a job keeps failing, as when a proxy cuts off
    a large upload, then the job is at fault and there is no outage.
    """

    def __init__(self, uri: str, progress: Progress, ping: Job | None = None) -> None:
        self._uri, self._progress, self._ping = uri, progress, ping
        self._parcels: queue.SimpleQueue[Parcel | threading.Event | None] = queue.SimpleQueue()
        self._refused: dict[Job, tuple[Parcel, str]] = {}
        self._closed = threading.Event()
        self._error: Exception | None = None
        self._moved_at, self._warned = 0.0, False
        self._thread = threading.Thread(target=self._work, name=THREAD_NAME, daemon=True)
        self._thread.start()

    def put(self, parcel: Parcel) -> None:
        self._parcels.put(parcel)

    def flush(self, even_if_silent: bool = False) -> str | None:
        """Wait until all is sent or set aside. Return why not, if the server keeps failing.

        A job that has not failed may be a long upload, and is waited for unless `even_if_silent`.
        """
        reached, since = threading.Event(), time.monotonic()
        self._parcels.put(reached)
        while not reached.wait(0.1):
            error, waited = self._error, time.monotonic() - max(since, self._moved_at)
            if error and (waited > seconds_to_wait() or not self._thread.is_alive()):
                return explain(error, self._uri)
            if even_if_silent and waited > seconds_to_wait():
                return explain(TimeoutError("no answer"), self._uri)
        return None

    def refusals(self) -> str | None:
        """After a `flush`, try again what was set aside. Name what is still unsent, and why."""
        self._ping = None  # Nothing else is waiting now, so each job gets all our patience.
        for parcel, _ in list(self._refused.values()):
            self.put(parcel)
        self.flush()
        # Of several failures under one name, the first is the cause of the others.
        reasons: dict[str, str] = {}
        for parcel, reason in list(self._refused.values()):
            if parcel.need == "optional":
                self._progress.note(f"Left out: {parcel.what}. {reason}")
            else:
                reasons.setdefault(parcel.what, reason)
        lines = (
            f"Not sent: {_listed([what for what in reasons if reasons[what] == reason])}. {reason}"
            for reason in dict.fromkeys(reasons.values())
        )
        return "\n".join(lines) or None

    def close(self, seconds: float = 5) -> None:
        """Drop the backlog, and give the job in hand a moment to leave its run whole."""
        self._closed.set()
        self._parcels.put(None)
        self._thread.join(seconds)

    def _work(self) -> None:
        while (item := self._parcels.get()) and not self._closed.is_set():
            if isinstance(item, threading.Event):
                item.set()
                continue
            try:
                self._deliver(item)
            except Exception as error:
                if self._closed.is_set():
                    return
                reason = explain(error, self._uri)
                if item.need == "vital" or stops_everything(error):
                    self._error = error
                    self._progress.note(f"{reason} The work is kept on disk.")
                    return
                self._refused[item.job] = item, reason
            self._error, self._moved_at = None, time.monotonic()

    def _deliver(self, parcel: Parcel) -> None:
        answered = 0

        def go_on(error: Exception, seconds: float) -> bool:
            nonlocal answered
            self._error = error
            answered = answered + 1 if parcel.need != "vital" and self._answers() else 0
            if seconds > _SECONDS_TO_WARN and not self._warned:
                self._warned = True
                self._progress.note(f"{explain(error, self._uri)} The work is kept on disk.")
            return answered < _TRIES_WHILE_IT_ANSWERS and not self._closed.is_set()

        persist(parcel.job, go_on)
        self._refused.pop(parcel.job, None)
        if self._warned:
            self._warned = False
            self._progress.note("MLflow answers again. Sending the backlog.")

    def _answers(self) -> bool:
        try:
            return self._ping is not None and self._ping() is not None
        except Exception:
            return False


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")
