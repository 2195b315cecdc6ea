"""Optuna's journal, kept in memory and written out once."""

import json
from collections.abc import Iterable
from typing import Any

from optuna.storages.journal import BaseJournalBackend


class MemoryJournal(BaseJournalBackend):
    """A journal on disk would lock and flush a file for each of a sweep's many small trials."""

    def __init__(self) -> None:
        self._entries: list[dict[str, Any]] = []

    def read_logs(self, log_number_from: int) -> Iterable[dict[str, Any]]:
        return self._entries[log_number_from:]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self._entries += logs

    def text(self) -> str:
        """Return the journal as the file that `JournalFileBackend` reads."""
        return "".join(json.dumps(entry) + "\n" for entry in self._entries)
