"""The strategies against overlap, with Verley's figures 4, 5 and 6."""

import pandas as pd

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.report.page import Block, Caption, Figure, Picker, Row, Section
from mlp_overlap.report.theme import (
    INK,
    MUTED,
    STRATEGY_COLOURS,
    STRATEGY_KEY,
    STRATEGY_SYMBOLS,
    Spec,
    axes,
    axis,
    faded,
    scale_of,
    title_of,
)
from mlp_overlap.report.trends import Trend, distance_of, trends_of
from mlp_overlap.search.studies import STRATEGIES

_MOST_TICKS = 7
_THIN = {"color": INK, "width": 1}


def section(comparison: Comparison) -> Section:
    trends = trends_of(comparison)
    options = {name: _scores(trend) + _paper_figures(trend) for name, trend in trends.items()}
    return Section("The strategies side by side", [Picker("Show", options)])


def _scores(trend: Trend) -> list[Block]:
    score, distance = trend.comparison.score, distance_of(trend.comparison)
    figures = [
        _figure(trend, "Error of the chosen network", title_of(score), _levels(trend, score)),
        _advantage(trend, "Advantage of duration", score),
        _figure(trend, "Error of its probabilities", title_of(distance), _levels(trend, distance)),
    ]
    meaning = (
        "Excess error is the error beyond that of the best possible classifier, and posterior "
        "distance the mean squared gap to the true class probabilities. "
    ) * (score == "excess_error")
    return [
        Row(figures, STRATEGY_KEY),
        Caption(
            f"Means with 95% intervals. {meaning}The advantage is paired, so it can be clear "
            "where the strategies’ own intervals overlap."
        ),
    ]


def _paper_figures(trend: Trend) -> list[Block]:
    widths = _beside_oracle(trend, "hidden_units", "size")
    epochs = _beside_oracle(trend, "epoch", "duration")
    choices = [
        _figure(trend, "Best width (Verley’s figure 4)", "Hidden units", widths, from_zero=True),
        _figure(trend, "Best duration (figure 5)", "Epochs", epochs, from_zero=True),
    ]
    key = {name: STRATEGY_KEY[name] for name in ("size", "duration")}
    key |= {"chosen on test data, as in the paper": ("ring", MUTED)}
    errors = _beside_oracle(trend, "test_error", "size", "duration")
    if trend.comparison.settings[0].problem:
        key |= {"Bayes error, the floor": ("line", INK)}
        errors.append(_floor(trend, errors))
    outcomes = [
        _figure(trend, "Test error (figure 6)", title_of("test_error"), errors),
        _advantage(trend, "The gap in figure 6", "oracle_test_error", "test_error"),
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


def _advantage(trend: Trend, title: str, *columns: str) -> Figure:
    data = [
        _trace(trend, 100 * trend.difference(column), column, "gap", INK, "circle")
        for column in columns
    ]
    return _figure(trend, title, "size − duration (points)", data, from_zero=True)


def _levels(trend: Trend, column: str) -> list[Spec]:
    traces = {strategy: _level(trend, strategy, column) for strategy in STRATEGIES}
    traces["joint"]["zorder"] = -1  # It often equals `duration`, and would hide it.
    return list(traces.values())


def _beside_oracle(trend: Trend, column: str, *strategies: str) -> list[Spec]:
    return [_level(trend, s, name) for name in (f"oracle_{column}", column) for s in strategies]


def _level(trend: Trend, strategy: str, column: str) -> Spec:
    intervals = trend.level(strategy, column) * scale_of(column)
    colour, symbol = STRATEGY_COLOURS[strategy], STRATEGY_SYMBOLS[strategy]
    return _trace(trend, intervals, column, strategy, colour, symbol)


def _trace(
    trend: Trend, intervals: pd.DataFrame, column: str, name: str, colour: str, symbol: str
) -> Spec:
    line: Spec = {"color": colour, "width": 2}
    if column.startswith("oracle_"):
        name, symbol = f"{name}, on test", f"{symbol}-open"
        line |= {"width": 1, "dash": "dot"}
    return {
        "name": name,
        "x": trend.x if trend.factor else [name.replace(", ", "<br>")],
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
