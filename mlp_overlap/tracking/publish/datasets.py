"""Samples as tracked MLflow datasets."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from mlflow.entities import Dataset, DatasetInput, InputTag, Run
from mlflow.types import ColSpec, Schema

from mlp_overlap._core.errors import InputError
from mlp_overlap._core.samples import Source
from mlp_overlap.plans import Setting
from mlp_overlap.plugin.source import SamplesSource
from mlp_overlap.problems.draws import Draws, digest_of
from mlp_overlap.tracking.client.records import Record
from mlp_overlap.tracking.client.store import Store
from mlp_overlap.tracking.client.study_log import StudyLog

_SETTINGS = "mlp_overlap.settings"
_LONGEST_SCHEMA = 60_000


@dataclass(frozen=True)
class Tracked:
    draws: Draws
    dataset: Dataset


class Datasets:
    """Logs each of a study's sources once, when it is first needed."""

    def __init__(self, study: StudyLog, settings: Sequence[Setting]) -> None:
        self._study, self._settings = study, settings
        self._links: dict[Source, DatasetInput] = {}

    def adopt(self, source: Source, dataset: Dataset) -> None:
        """Link the study to a dataset that needs no file of its own."""
        served = [str(s.index) for s in self._settings if s.source is source]
        tags = [InputTag("mlflow.data.context", "training"), InputTag(_SETTINGS, _cut(served))]
        self._links[source] = DatasetInput(dataset, tags)
        self._study.log(Record(datasets=(self._links[source],)))

    def link(self, source: Source) -> DatasetInput:
        if source not in self._links:
            assert isinstance(source, Draws)
            self.adopt(source, self._store(source))
        return self._links[source]

    def _store(self, draws: Draws) -> Dataset:
        frame = draws.frame()
        digest = digest_of(frame)
        path = f"datasets/{draws.name}-{digest[:8]}.parquet"
        source = SamplesSource(draws.name, digest, self._study.run_id, path, draws.to_dict())
        with self._study.artifact(path) as file:
            source.write(frame, file)
        profile = {
            "num_rows": len(frame),
            "bayes_error": draws.problem.bayes_error,
            "bayes_error_se": draws.problem.bayes_error_se,
        }
        return dataset_of(draws.name, digest, source.TYPE, source.to_json(), frame, profile)


def dataset_of(
    name: str, digest: str, source_type: str, source: str, frame: pd.DataFrame, profile: object
) -> Dataset:
    """Describe a table by its columns' names and types. None of its values go in."""
    kinds = {"f": "double", "i": "long"}
    columns = [ColSpec(kinds.get(dtype.kind, "string"), n) for n, dtype in frame.dtypes.items()]
    schema = json.dumps({"mlflow_colspec": Schema([*columns]).to_dict()})
    fitting = schema if len(schema) < _LONGEST_SCHEMA else None
    return Dataset(name, digest, source_type, source, fitting, json.dumps(profile))


def linked_datasets(run: Run) -> dict[int, Dataset]:
    """Return the generated samples that a run tracked, by setting."""
    return {
        int(index): link.dataset
        for link in (run.inputs.dataset_inputs if run.inputs else ())
        for tag in link.tags
        if tag.key == _SETTINGS and link.dataset.source_type == SamplesSource.TYPE
        for index in tag.value.split(",")
    }


def fetch(store: Store, run_id: str, setting: int | None) -> Tracked:
    """Load the rows that a run tracked for one of its settings."""
    links = linked_datasets(store.run(run_id, "dataset"))
    if not links:
        raise InputError(f"dataset: run {run_id} has no generated samples. Use a run of generate.")
    if setting is None and len({dataset.digest for dataset in links.values()}) == 1:
        setting = min(links)
    if setting not in links:
        known = "".join(f"\n  {index}: {links[index].name}" for index in sorted(links))
        raise InputError(f"setting must say which dataset of run {run_id} to train on:{known}")
    return Tracked(
        SamplesSource.from_dict(json.loads(links[setting].source)).draws(), links[setting]
    )


def _cut(indices: list[str]) -> str:
    """An input's tag holds 500 characters."""
    return ",".join(indices[:125])
