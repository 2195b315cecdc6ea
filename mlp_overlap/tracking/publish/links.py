"""Save a sweep's views, and point its run and its experiment at them."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlflow.entities import Run

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.tracking.client.records import DESCRIPTION
from mlp_overlap.tracking.client.store import Store
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.publish.descriptions import (
    REPORT,
    experiment_description,
    run_description,
)
from mlp_overlap.tracking.publish.views import View, curves_view, strategies_view

COMPARISON_URL = "mlp_overlap.comparison_url"


@dataclass
class Urls:
    """A sweep's addresses, if the UI is known. Charts are plain filters until presets are saved."""

    comparison: str | None
    curves: str | None
    report: str | None


def urls_of(store: Store, run: Run, comparison: Comparison, preset: bool | None = None) -> Urls:
    """Return a run's addresses. By default they use the presets if the run's own link does."""
    if preset is None:
        preset = "viewStateShareKey" in run.data.tags.get(COMPARISON_URL, "")
    links = (view.link(run.info.experiment_id, preset) for view in _views(comparison, run))
    strategies, curves = map(store.ui.link, links)
    return Urls(strategies, curves, store.ui.run_url(run, REPORT))


def log_links(study: StudyLog, comparison: Comparison, notes: Sequence[str]) -> Urls:
    """Queue the presets and the descriptions. The result is final once the study has finished."""
    client, experiment_id = study.store.client, study.experiment.experiment_id
    urls = urls_of(study.store, study.run, comparison, preset=False)

    def save_presets() -> None:
        for view in _views(comparison, study.run):
            client.set_experiment_tag(experiment_id, *view.preset())
        saved = urls_of(study.store, study.run, comparison, preset=True)
        urls.comparison, urls.curves = saved.comparison, saved.curves

    def describe_run() -> None:
        links = {
            "**Compare the strategies**": urls.comparison,
            "Learning curves": urls.curves,
            "Report": urls.report,
        }
        anchors = {title: _relative(url) for title, url in links.items() if url}
        description = run_description(comparison, study.run_id, anchors, notes)
        client.set_tag(study.run_id, DESCRIPTION, description, synchronous=True)

    def describe_experiment() -> None:
        # Read it afresh: someone may have written one while the sweep ran.
        current = client.get_experiment(experiment_id).tags.get(DESCRIPTION, "")
        renewed = experiment_description(current, _relative(urls.comparison or ""))
        if renewed != current:
            client.set_experiment_tag(experiment_id, DESCRIPTION, renewed)

    if urls.comparison:
        study.send(save_presets, "the prepared charts", optional=True)
        study.send(lambda: client.set_tag(study.run_id, COMPARISON_URL, urls.comparison, True))
        study.send(describe_experiment, "the experiment's description", optional=True)
    study.send(describe_run, "the description", optional=True)
    return urls


def _views(comparison: Comparison, run: Run) -> tuple[View, View]:
    return strategies_view(comparison, run.info.run_id), curves_view(comparison, run.info.run_id)


def _relative(url: str) -> str:
    """A link without its root works wherever the UI is served from."""
    return url[max(url.find("#/"), 0) :]
