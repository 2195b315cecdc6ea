"""Save a sweep's views, and point its run and its experiment at them."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlflow import MlflowClient
from mlflow.entities import Run

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.tracking.client.records import DESCRIPTION, PARENT
from mlp_overlap.tracking.client.store import Store
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.publish.descriptions import (
    COMPARE,
    REPORT,
    experiment_description,
    run_description,
)
from mlp_overlap.tracking.publish.views import View, curves_view, outdated_views, strategies_view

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


def log_links(
    study: StudyLog, comparison: Comparison, notes: Sequence[str], opening: Sequence[str] = ()
) -> Urls:
    """Queue the presets and the descriptions. The result is final once the study has finished.

    `opening` is what the run's page says before the verdict, and `notes` what it says after.
    """
    client, run = study.store.client, study.run
    experiment_id, run_id = run.info.experiment_id, run.info.run_id
    urls = urls_of(study.store, run, comparison, preset=False)

    def save_presets() -> None:
        for view in _views(comparison, run):
            client.set_experiment_tag(experiment_id, view.tag, view.preset(run.info.start_time))
        saved = urls_of(study.store, run, comparison, preset=True)
        urls.comparison, urls.curves = saved.comparison, saved.curves

    # Descriptions are read afresh: someone may have written one while the sweep ran.
    def describe_run() -> None:
        links = {
            f"**{COMPARE}**": urls.comparison,
            "Learning curves": urls.curves,
            "Report": urls.report,
        }
        anchors = {title: _relative(url) for title, url in links.items() if url}
        current = client.get_run(run_id).data.tags.get(DESCRIPTION)
        if not current or COMPARE in current:
            description = run_description(comparison, run_id, anchors, notes, opening)
            client.set_tag(run_id, DESCRIPTION, description, synchronous=True)

    def describe_experiment() -> None:
        if PARENT in client.get_run(run_id).data.tags:  # The experiment is about something else.
            return
        current = client.get_experiment(experiment_id).tags.get(DESCRIPTION, "")
        link, verdict = _relative(urls.comparison or ""), sentences.title(comparison)
        if (renewed := experiment_description(current, link, run, verdict)) != current:
            client.set_experiment_tag(experiment_id, DESCRIPTION, renewed)

    if urls.comparison:
        study.send(save_presets, "the prepared charts", optional=True)
        study.send(lambda: client.set_tag(run_id, COMPARISON_URL, urls.comparison, True))
        study.send(describe_experiment, "the experiment's description", optional=True)
        study.send(lambda: _retire_views(client, experiment_id), "the tidying of old charts", True)
    study.send(describe_run, "the description", optional=True)
    return urls


def _retire_views(client: MlflowClient, experiment_id: str) -> None:
    """Delete our oldest views. A link to one would lead nowhere, so their runs get plain links."""
    for view in outdated_views(client.get_experiment(experiment_id).tags):
        old, new = (view.link(experiment_id, preset) for preset in (True, False))
        # A search, unlike a request for the run, is no error if the run has been deleted.
        for run in client.search_runs([experiment_id], f"attributes.run_id = '{view.run_id}'"):
            for tag in {DESCRIPTION, COMPARISON_URL} & run.data.tags.keys():
                client.set_tag(view.run_id, tag, run.data.tags[tag].replace(old, new), True)
        client.delete_experiment_tag(experiment_id, view.tag)


def _views(comparison: Comparison, run: Run) -> tuple[View, View]:
    return strategies_view(comparison, run.info.run_id), curves_view(comparison, run.info.run_id)


def _relative(url: str) -> str:
    """A link without its root works wherever the UI is served from."""
    return url[max(url.find("#/"), 0) :]
