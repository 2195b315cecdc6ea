"""Links that open MLflow's own charts on a sweep."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.report.trends import Trend, distance_of
from mlp_overlap.tracking.client.records import ROLE, SWEEP

Chart = dict[str, Any]

# Where several settings share a point of the chart, the strategy runs also log their means.
MEAN = "mean_"
# In the default order, MLflow folds nested runs under their parent and does not chart them.
_ORDER = "tags.`mlflow.runName`"


@dataclass(frozen=True)
class View:
    """Some runs of an experiment, and the charts to draw for them."""

    key: str
    title: str
    search: str
    charts: Sequence[Chart]

    def link(self, experiment_id: str, preset: bool) -> str:
        """Without its preset, the link still selects the runs and shows MLflow's default charts."""
        plain = {"searchFilter": self.search, "orderByKey": _ORDER}
        choice = urlencode({"viewStateShareKey": self.key} if preset else plain, quote_via=quote)
        page = f"#/experiments/{experiment_id}/runs"
        return f"{page}?workflowType=machine_learning&compareRunsMode=CHART&{choice}"

    def preset(self) -> tuple[str, str]:
        """Return the experiment tag that holds this view, in the UI's own format."""
        state = {
            "searchFilter": self.search,
            "orderByKey": _ORDER,
            "orderByAsc": True,
            "runListHidden": True,
            "runsHiddenMode": "SHOW_ALL",
            "isAccordionReordered": True,
            "runsExpanded": {},
            "runsPinned": [],
            "runsHidden": [],
            "runsVisibilityMap": {},
            "groupsExpanded": {},
            "selectedColumns": [],
            "compareRunSections": [
                {"uuid": "s", "name": self.title, "display": True, "columns": 2}
            ],
            "compareRunCharts": [
                {"uuid": f"c{position}", "metricSectionId": "s", **chart}
                for position, chart in enumerate(self.charts)
            ],
        }
        # MLflow 3 reads `state`, and MLflow 2 reads the same fields at the top level.
        now = time.time_ns() // 10**6
        saved = {"name": self.title, "createdAt": now, "state": _compact(state), **state}
        return f"mlflow.sharedViewState.{self.key}", _compact(saved)


def strategies_view(comparison: Comparison, run_id: str) -> View:
    trend = Trend.of(comparison)
    prefix = MEAN if trend.averages else ""
    measures = dict.fromkeys([comparison.score, "test_error", distance_of(comparison)])
    keys = [prefix + name for name in (*measures, "hidden_units", "epochs")]
    if trend.factor is None:
        charts = [{"type": "BAR", "metricKey": key} for key in keys]
    elif trend.is_numeric:
        x = {"xAxisKey": "metric", "selectedXAxisMetricKey": prefix + trend.name}
        charts = [_line(key) | x for key in keys]
    else:
        charts = [_line(key) for key in keys]
    title = sentences.title(comparison) + f" (shown for {trend.recipe})" * bool(trend.recipe)
    if trend.factor and not trend.is_numeric:
        title += f", by step: {', '.join(trend.values[:8])}"
    return View(f"{run_id}s", title, _search(run_id, "strategy"), charts)


def curves_view(comparison: Comparison, run_id: str) -> View:
    """Every width of a lone setting. Of several, only the widest, so the lines stay few."""
    search, title = _search(run_id, "curve"), "Learning curves"
    if len(comparison.settings) > 1:
        width = comparison.plan.largest_width
        search, title = f"{search} and params.hidden_units = '{width}'", f"{title} of {width} units"
    keys = ["train_loss", "val_loss", comparison.score, "test_error", distance_of(comparison)]
    charts = [_line(key) | {"xAxisScaleType": "log"} for key in dict.fromkeys(keys)]
    return View(f"{run_id}c", title, search, charts)


def _line(key: str) -> Chart:
    # Unless told not to, MLflow smooths the line and shows values that were never logged.
    exact = {"lineSmoothness": 0, "displayPoints": True}
    return {"type": "LINE", "metricKey": key, "xAxisKey": "step", **exact}


def _search(run_id: str, role: str) -> str:
    return f"tags.`{SWEEP}` = '{run_id}' and tags.`{ROLE}` = '{role}'"


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
