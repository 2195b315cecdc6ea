"""Save a sweep's views, and point its run and its experiment at them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mlflow.entities import RunTag

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.tracking.client.failures import is_transient, status_of
from mlp_overlap.tracking.client.records import DESCRIPTION
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.publish.descriptions import (
    REPORT,
    experiment_description,
    run_description,
)
from mlp_overlap.tracking.publish.views import curves_view, strategies_view

COMPARISON_URL = "mlp_overlap.comparison_url"


@dataclass
class Urls:
    """A sweep's addresses in the UI. The first two are plain filters until presets are saved."""

    comparison: str
    curves: str
    report: str


def log_links(study: StudyLog, comparison: Comparison, notes: Sequence[str]) -> Urls:
    """Queue the presets and the descriptions. The result is final once the study has finished."""
    client, experiment_id = study.store.client, study.experiment.experiment_id
    views = strategies_view(comparison, study.run_id), curves_view(comparison, study.run_id)
    root = f"{study.store.ui_url}/"

    def addresses(preset: bool) -> tuple[str, str]:
        strategies, curves = (root + view.link(experiment_id, preset) for view in views)
        return strategies, curves

    urls = Urls(*addresses(preset=False), f"{study.url}/artifacts/{REPORT}")

    def save_presets() -> None:
        for view in views:
            client.set_experiment_tag(experiment_id, *view.preset())
        urls.comparison, urls.curves = addresses(preset=True)

    def describe_run() -> None:
        # Links without the root work wherever the UI is served from.
        links = {
            "**Compare the strategies**": urls.comparison.removeprefix(root),
            "Learning curves": urls.curves.removeprefix(root),
            "Report": urls.report.removeprefix(root),
        }
        description = run_description(comparison, study.run_id, links, notes)
        tags = [RunTag(DESCRIPTION, description), RunTag(COMPARISON_URL, urls.comparison)]
        client.log_batch(study.run_id, tags=tags, synchronous=True)

    def describe_experiment() -> None:
        # Read it afresh: someone may have written one while the sweep ran.
        current = client.get_experiment(experiment_id).tags.get(DESCRIPTION, "")
        renewed = experiment_description(current, urls.comparison.removeprefix(root))
        if renewed != current:
            client.set_experiment_tag(experiment_id, DESCRIPTION, renewed)

    study.send(lambda: _if_allowed(save_presets))
    study.send(describe_run)
    study.send(lambda: _if_allowed(describe_experiment))
    return urls


def _if_allowed(requests: Callable[[], None]) -> None:
    """Make requests that the server may refuse without harm. An outage is still waited out."""
    try:
        requests()
    except Exception as error:
        if is_transient(error) or status_of(error) is None:
            raise
