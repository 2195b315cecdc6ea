"""The metrics that a strategy's run holds, and the charts that MLflow draws from them."""

import re
from typing import Any

import pandas as pd

from mlp_overlap.comparison.amounts import name_of, scale_of
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.engine.task import MEASURES
from mlp_overlap.plans.strategies import EPOCH, WIDTH
from mlp_overlap.report.trends import Trend, distance_of, thin
from mlp_overlap.tracking.client.records import Point, points

Chart = dict[str, Any]

_MEAN = "mean_"  # Where several settings share a point of the chart.
_ORACLE = "oracle_test_error", "oracle_excess_error"
_MEDIANS = {WIDTH: "median_hidden_units", EPOCH: "median_epochs"}
_MOST_BARS = 8


def strategy_points(trend: Trend, strategy: str) -> tuple[Point, ...]:
    """Return all the metrics of a strategy's run."""
    comparison = trend.comparison
    pooled = pd.DataFrame()
    if trend.averages:  # MLflow's lines would otherwise zigzag through the other factors.
        pooled = pd.DataFrame({n: trend.level(strategy, n)["mean"] for n in _columns(comparison)})
        pooled = pooled.assign(**{trend.name: trend.values} if trend.is_numeric else {})
    medians = pd.DataFrame({name: trend.medians(strategy, k) for k, name in _MEDIANS.items()})
    steps = range(len(medians)) if trend.averages else [group[0].index for group in trend.groups]
    scores = scale_of(comparison.score) * trend.level(strategy, comparison.score)["mean"]
    tables = (
        _by_setting(comparison, strategy).rename(columns={EPOCH: "epochs"}),
        pooled.rename(columns={EPOCH: "epochs"}).add_prefix(_MEAN),
        medians.set_axis(steps),
    )
    return (
        *(p for table in tables for step, row in table.iterrows() for p in points(row, step)),
        *(p for at, key, step in _plain_places(trend) for p in points({key: scores[at]}, step)),
    )


def strategy_charts(trend: Trend) -> list[Chart]:
    """Draw lines along a number, and otherwise bars."""
    comparison = trend.comparison
    if not trend.is_numeric:
        keys = [key for _, key, _ in _plain_places(trend)]
        keys += [] if trend.factor else _MEDIANS.values()
        return [{"type": "BAR", "metricKey": key} for key in keys]
    prefix = _MEAN if trend.averages else ""
    measures = dict.fromkeys([comparison.score, "test_error", distance_of(comparison)])
    x = {"xAxisKey": "metric", "selectedXAxisMetricKey": prefix + trend.name}
    return [line(key) | x for key in (*(prefix + name for name in measures), *_MEDIANS.values())]


def line(key: str) -> Chart:
    # Unless told not to, MLflow smooths the line and shows values that were never logged.
    exact = {"lineSmoothness": 0, "displayPoints": True}
    return {"type": "LINE", "metricKey": key, "xAxisKey": "step", **exact}


def _plain_places(trend: Trend) -> list[tuple[int, str, int]]:
    """Say under which key and step to log the score at each point, for MLflow's default charts.

    They are what a reloaded link shows. A key `section/name` comes first among them, under that
    heading. Their x is the step, and their bars have two decimals, so errors are in points.
    """
    comparison, score = trend.comparison, trend.comparison.score
    section = f"Verdict {comparison.outcome} - {name_of(score)}" + (
        " in points" if scale_of(score) > 1 else ""
    )
    if trend.is_numeric and all(abs(x - round(x)) < 0.01 for x in trend.x):
        along = "Bayes error in percent" if trend.name == "bayes_error" else trend.name
        return [(at, f"{section} by {along}/score", round(x)) for at, x in enumerate(trend.x)]
    words = [f"{x:.4g}" if trend.is_numeric else x or "score" for x in trend.x]
    section += f" by {trend.name}" if trend.factor else ""
    keys = [re.sub(r"[^\w .-]|\.(?!\d)", "_", word)[:40] for word in words]
    return [(at, f"{section}/{keys[at]}", 0) for at in thin(range(len(keys)), _MOST_BARS)]


def _by_setting(comparison: Comparison, strategy: str) -> pd.DataFrame:
    """One row for each setting: its numeric factors, and the means of what was chosen."""
    choices = comparison.paired[comparison.paired["strategy"] == strategy]
    settings = comparison.verdicts.set_index("setting")
    factors = settings[list(dict.fromkeys([*comparison.plan.varied, "bayes_error"]))]
    means = choices.groupby("setting")[_columns(comparison)].mean()
    return factors.select_dtypes("number").join(means)


def _columns(comparison: Comparison) -> list[str]:
    wanted = [*comparison.plan.chosen_knobs, EPOCH, *MEASURES, *_ORACLE]
    return [name for name in comparison.choices.select_dtypes("number") if name in wanted]
