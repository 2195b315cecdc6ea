"""Links that open MLflow's own charts on a sweep, and the saved views behind them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote, urlencode

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.plans.strategies import WIDTH
from mlp_overlap.report.trends import Trend, distance_of
from mlp_overlap.tracking.client.records import ROLE, SWEEP
from mlp_overlap.tracking.publish.charts import Chart, line, strategy_charts

MOST_VIEWS = 40  # Those of an experiment's latest twenty studies.

_TAG = "mlflow.sharedViewState."
_OURS = re.compile(rf"{_TAG}([0-9a-f]{{32}}[sc])")
# In the default order, MLflow folds nested runs under their parent and does not chart them.
_BY_NAME, _BY_WIDTH = "tags.`mlflow.runName`", "metrics.`hidden_units`"


@dataclass(frozen=True)
class View:
    """Some runs of an experiment in an `order`, and the charts to draw for them under a `title`."""

    key: str
    search: str
    order: str
    name: str = ""
    title: str = ""
    charts: Sequence[Chart] = ()
    columns: int = 2

    @property
    def run_id(self) -> str:
        return self.key[:-1]

    @property
    def tag(self) -> str:
        return _TAG + self.key

    def link(self, experiment_id: str, preset: bool) -> str:
        """Without its preset, the link still selects the runs and shows MLflow's default charts."""
        plain = {"searchFilter": self.search, "orderByKey": self.order}
        choice = urlencode({"viewStateShareKey": self.key} if preset else plain, quote_via=quote)
        page = f"#/experiments/{experiment_id}/runs"
        return f"{page}?workflowType=machine_learning&compareRunsMode=CHART&{choice}"

    def preset(self, started: int) -> str:
        """Write the view in the UI's own format. Its study `started` at this many milliseconds."""
        state = {
            "searchFilter": self.search,
            "orderByKey": self.order,
            "orderByAsc": self.order == _BY_NAME,  # A short legend must still show the widest.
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
                {"uuid": "s", "name": self.title, "display": True, "columns": self.columns}
            ],
            "compareRunCharts": [
                {"uuid": f"c{position}", "metricSectionId": "s", **chart}
                for position, chart in enumerate(self.charts)
            ],
        }
        date = datetime.fromtimestamp(started / 1000, UTC).strftime("%Y-%m-%d %H:%M")
        heading = {"name": f"{self.name} · {date}", "createdAt": started}
        # MLflow 3 reads `state`, and MLflow 2 reads the same fields at the top level.
        return _compact(heading | {"state": _compact(state)} | state)


def strategies_view(comparison: Comparison, run_id: str) -> View:
    trend = Trend.of(comparison)
    name, search = f"Strategies · {comparison.plan.name}", _search(run_id, "strategy")
    title = sentences.title(comparison) + trend.scope
    return View(f"{run_id}s", search, _BY_NAME, name, title, strategy_charts(trend))


def curves_view(comparison: Comparison, run_id: str) -> View:
    """Every width of a lone setting. Of several, only the widest, so the lines stay few."""
    plan, several = comparison.plan, len(comparison.settings) > 1
    kept = plan.knobs({}) | plan.arguments_in({})
    # A rival's ladder would hide them. A filter has no way to quote most other characters.
    fixed = [k for k in plan.chosen_knobs if k not in plan.tune and (several or k != WIDTH)]
    plain = [k for k in fixed if kept[k] is not None and re.fullmatch(r"[\w.+-]+", str(kept[k]))]
    params = "".join(f" and params.`{knob}` = '{kept[knob]}'" for knob in plain)
    keys = ["train_loss", "val_loss", comparison.score, "test_error", distance_of(comparison)]
    return View(
        f"{run_id}c",
        _search(run_id, "curve") + params,
        _BY_NAME if several else _BY_WIDTH,
        f"Learning curves · {plan.name}",
        "Learning curves" + (f" of {plan.largest_width} units" if several else ""),
        [line(key) | {"xAxisScaleType": "log"} for key in dict.fromkeys(keys)],
        columns=2 if several else 1,
    )


def outdated_views(experiment_tags: Mapping[str, str]) -> list[View]:
    """Return the views that we saved in an experiment, but for the latest `MOST_VIEWS`."""
    saved = {
        m[1]: json.loads(text)
        for tag, text in experiment_tags.items()
        if (m := _OURS.fullmatch(tag))
    }
    oldest = sorted(saved, key=lambda key: saved[key]["createdAt"])[:-MOST_VIEWS]
    states = {key: json.loads(saved[key]["state"]) for key in oldest}
    return [View(key, state["searchFilter"], state["orderByKey"]) for key, state in states.items()]


def _search(run_id: str, role: str) -> str:
    return f"tags.`{SWEEP}` = '{run_id}' and tags.`{ROLE}` = '{role}'"


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
