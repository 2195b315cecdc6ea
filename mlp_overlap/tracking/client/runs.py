"""Requests that create and fill runs, each safe to repeat after a lost reply or a kill."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TypeVar

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.entities import PagedList
from mlflow.tracking.context.registry import resolve_tags

from mlp_overlap._core.credentials import redact
from mlp_overlap.tracking.client.records import KEY, LONGEST_TAG, Record

T = TypeVar("T")

_LONGEST_PARAM = 6_000
_SAFE_BATCH = 100  # MLflow 2 refuses a longer batch of points if it already has one of them.


class Runs:
    """One study's runs in one experiment, known by their keys."""

    def __init__(self, client: MlflowClient, experiment_id: str) -> None:
        self._client, self._experiment_id = client, experiment_id
        self._known: dict[str, Run] = {}
        self._attempted: set[str] = set()
        self._context = {key: redact(value) for key, value in resolve_tags().items()}

    def __getitem__(self, key: str) -> Run:
        return self._known[key]

    def recall(self, tag: str, value: str) -> None:
        """Learn of the runs that an earlier attempt made."""
        self._known |= {run.data.tags[KEY]: run for run in self._search(tag, value)}

    def discard(self, tag: str, value: str) -> None:
        """Delete the runs that an earlier attempt made, so that `ensure` makes them afresh."""
        for run in list(self._search(tag, value)):
            self._client.delete_run(run.info.run_id)
        self._known = {k: run for k, run in self._known.items() if run.data.tags.get(tag) != value}

    def ensure(self, key: str, name: str, tags: Mapping[str, str]) -> Run:
        if key in self._attempted and key not in self._known:
            self.recall(KEY, key)  # The request may have gone through, and its reply been lost.
        if key not in self._known:
            self._attempted.add(key)
            all_tags = {**self._context, **tags, KEY: key}
            self._known[key] = self._client.create_run(self._experiment_id, None, all_tags, name)
        return self._known[key]

    def write(self, run: Run, record: Record) -> None:
        # MLflow drops a repeated point only if its time is the same too.
        run_id, time = run.info.run_id, run.info.start_time
        if record.metrics or record.params or record.tags:
            metrics = [Metric(key, value, time, step) for key, value, step in record.metrics]
            send = partial(
                self._client.log_batch,
                run_id,
                params=[Param(k, str(v)[:_LONGEST_PARAM]) for k, v in record.params.items()],
                tags=[RunTag(k, str(v)[:LONGEST_TAG]) for k, v in record.tags.items()],
                synchronous=True,
            )
            try:
                send(metrics)
            except MlflowException as error:
                if error.error_code != "BAD_REQUEST" or len(metrics) <= _SAFE_BATCH:
                    raise
                for start in range(0, len(metrics), _SAFE_BATCH):
                    send(metrics[start : start + _SAFE_BATCH])
        if record.datasets:
            try:
                self._client.log_inputs(run_id, list(record.datasets))
            except MlflowException:  # Of two studies that add one new dataset at once, one fails.
                self._client.log_inputs(run_id, list(record.datasets))

    def _search(self, tag: str, value: str) -> Iterator[Run]:
        where = [self._experiment_id], f"tags.`{tag}` = '{value}'", ViewType.ACTIVE_ONLY
        return every_page(partial(self._client.search_runs, *where))


def every_page(search: Callable[..., PagedList[T]]) -> Iterator[T]:
    token = None
    while True:
        page = search(page_token=token)
        yield from page
        if not (token := page.token):
            return
