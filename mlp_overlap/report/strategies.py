"""The strategies along a plan's leading factor, with Verley's figures 4, 5 and 6."""

from html import escape

import pandas as pd

from mlp_overlap.comparison.amounts import name_of, scale_of
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.plans.strategies import EPOCH, HEADLINE, WIDTH
from mlp_overlap.report.page import Block, Caption, Figure, Picker, Row, Section
from mlp_overlap.report.theme import (
    INK,
    MUTED,
    Mark,
    Spec,
    axes,
    axis,
    faded,
    key_of,
    mark_of,
    title_of,
)
from mlp_overlap.report.trends import Trend, beside_of, trends_of

_MOST_TICKS = 7
_THIN = {"color": INK, "width": 1}


def section(comparison: Comparison) -> Section:
    # The paper's figures are about its own two strategies, on problems like its own.
    as_in_paper = comparison.plan.pair == HEADLINE and not comparison.shared_rows
    options = {
        name: _scores(trend) + (_paper_figures(trend) if as_in_paper else [])
        for name, trend in trends_of(comparison).items()
    }
    return Section("The strategies side by side", [Picker("Show", options)])


def headline_figures(trend: Trend) -> list[Figure]:
    """Each strategy's score, and how far each lies from the second of the headline's pair."""
    plan, score = trend.comparison.plan, trend.comparison.score
    first, second = plan.pair
    rivals = [
        first,
        *(s.name for s in plan.strategies if not s.hindsight and s.name not in plan.pair),
    ]
    gaps = [_gap(trend, name, score, own_mark=len(rivals) > 1) for name in rivals]
    gap = f"{first if len(rivals) == 1 else 'Each'} − {second}"
    return [
        _figure(trend, "Score of the chosen network", title_of(score), _levels(trend, score)),
        _figure(trend, f"Paired difference from {second}", with_unit(gap, score), gaps, True),
    ]


def _scores(trend: Trend) -> list[Block]:
    beside = beside_of(trend.comparison)
    third = _figure(trend, f"Its {name_of(beside)}", title_of(beside), _levels(trend, beside))
    meaning = (
        "Excess error is the error beyond that of the best possible classifier, and posterior "
        "distance the mean squared gap to the true class probabilities. "
        if not trend.comparison.shared_rows
        else ""
    )
    return [
        Row([*headline_figures(trend), third], key_of(trend.comparison.plan)),
        Caption(
            f"Means with 95% intervals. {meaning}The difference is paired, so it can be clear "
            "where the strategies’ own intervals overlap."
        ),
    ]


def _paper_figures(trend: Trend) -> list[Block]:
    first, second = HEADLINE
    widths, epochs = _beside_oracle(trend, WIDTH, first), _beside_oracle(trend, EPOCH, second)
    choices = [
        _figure(trend, "Best width (Verley’s figure 4)", "Hidden units", widths, from_zero=True),
        _figure(trend, "Best duration (figure 5)", "Epochs", epochs, from_zero=True),
    ]
    key = key_of(trend.comparison.plan, HEADLINE) | {
        "chosen on test data, as in the paper": ("ring", MUTED),
        "Bayes error, the floor": ("line", INK),
    }
    errors = _beside_oracle(trend, "test_error", *HEADLINE)
    gaps = [_gap(trend, first, column) for column in ("oracle_test_error", "test_error")]
    outcomes = [
        _figure(
            trend, "Test error (figure 6)", title_of("test_error"), [*errors, _floor(trend, errors)]
        ),
        _figure(trend, "The gap in figure 6", f"{first} − {second} (points)", gaps, from_zero=True),
    ]
    return [
        Row(choices, key),
        Row(outcomes),
        Caption(
            "Filled marks are honest choices, made on validation data. Verley chose on the test "
            "sample itself (hollow marks), which flatters both strategies."
        ),
    ]


def _floor(trend: Trend, above: list[Spec]) -> Spec:
    x, y = trend.x, [100 * error for error in trend.bayes_errors]
    if not trend.factor:  # The axis then names the traces, and the floor runs under them all.
        x, y = [trace["x"][0] for trace in above], y * len(above)
    floor = {"name": "Bayes error", "x": x, "y": y, "mode": "lines", "line": _THIN}
    dashes = {"mode": "markers", "marker": {"symbol": "line-ew", "size": 18, "line": _THIN}}
    return floor | dashes | {"offsetgroup": "floor"} if _is_grouped(trend) else floor


def _is_grouped(trend: Trend) -> bool:
    """Over a factor's words, marks stand side by side instead of being joined."""
    return bool(trend.factor) and not trend.is_numeric


def with_unit(title: str, measure: str) -> str:
    return f"{title} ({'points' if scale_of(measure) > 1 else name_of(measure)})"


def _gap(trend: Trend, name: str, column: str, own_mark: bool = False) -> Spec:
    plan = trend.comparison.plan
    intervals = scale_of(column) * trend.difference((name, plan.pair[1]), column)
    mark = mark_of(plan, name) if own_mark else Mark("circle", INK)
    return _trace(trend, intervals, column, f"{name} − {plan.pair[1]}", mark)


def _levels(trend: Trend, column: str) -> list[Spec]:
    # A strategy with hindsight often equals another, and would hide it.
    return [
        _level(trend, strategy.name, column) | {"zorder": -int(strategy.hindsight)}
        for strategy in trend.comparison.plan.strategies
    ]


def _beside_oracle(trend: Trend, column: str, *strategies: str) -> list[Spec]:
    return [_level(trend, s, name) for name in (f"oracle_{column}", column) for s in strategies]


def _level(trend: Trend, strategy: str, column: str) -> Spec:
    intervals = trend.level(strategy, column) * scale_of(column)
    return _trace(trend, intervals, column, strategy, mark_of(trend.comparison.plan, strategy))


def _trace(trend: Trend, intervals: pd.DataFrame, column: str, name: str, mark: Mark) -> Spec:
    symbol, colour = mark
    line: Spec = {"color": colour, "width": 2}
    if column.startswith("oracle_"):
        name, symbol = f"{name}, on test", f"{symbol}-open"
        line |= {"width": 1, "dash": "dot"}
    places = trend.x if trend.is_numeric else [escape(word) for word in trend.x]
    return {
        "name": name,
        "x": places if trend.factor else [name.replace(", ", "<br>")],
        "y": intervals["mean"],
        "customdata": intervals[["low", "high"]].to_numpy(),
        "hovertemplate": "%{y:.4~r} (%{customdata[0]:.4~r} to %{customdata[1]:.4~r})",
        "error_y": {
            "array": intervals["high"] - intervals["mean"],
            "arrayminus": intervals["mean"] - intervals["low"],
            "color": faded(colour, 0.55),
            "thickness": 1.2,
            "width": 3,
        },
        "mode": "lines+markers" if trend.is_numeric else "markers",
        "offsetgroup": name,
        "cliponaxis": False,
        "line": line,
        "marker": {"color": colour, "symbol": symbol, "size": 7},
    }


def _figure(
    trend: Trend, title: str, measure: str, data: list[Spec], from_zero: bool = False
) -> Figure:
    x = axis(trend.title, trend.is_logarithmic, zeroline=False)
    if not trend.is_numeric:
        count = len({word for trace in data for word in trace["x"]})
        x |= {"type": "category", "showgrid": False, "range": [-0.5, count - 0.5]}
    elif len(trend.x) <= _MOST_TICKS:
        x |= {"tickvals": trend.x, "ticktext": [f"{value:.4g}" for value in trend.x]}
    y = axis(measure, rangemode="tozero" if from_zero else "normal")
    apart = {"scattermode": "group", "scattergap": 0.4} if _is_grouped(trend) else {}
    return Figure(
        title,
        data,
        axes(x, y, showlegend=False, hoverlabel={"namelength": -1}, **apart),
        height=270,
    )
