"""The strategies against overlap, with Verley's figures 4, 5 and 6."""

import pandas as pd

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
from mlp_overlap.search.comparison import Comparison
from mlp_overlap.search.studies import STRATEGIES

_MOST_TICKS = 7


def section(comparison: Comparison) -> Section:
    options = {name: _blocks(trend) for name, trend in trends_of(comparison).items()}
    return Section("The strategies side by side", [Picker("Show", options)])


def _blocks(trend: Trend) -> list[Block]:
    comparison = trend.comparison
    score, distance = comparison.score, distance_of(comparison)
    has_floor = comparison.settings[0].problem is not None
    gap = _trace(trend, trend.difference(score) * 100, "size − duration", INK)
    scores = [
        _figure(trend, "Error of the chosen network", title_of(score), _levels(trend, score)),
        _figure(trend, "Advantage of duration", "size − duration (points)", [gap], from_zero=True),
        _figure(trend, "Error of its probabilities", title_of(distance), _levels(trend, distance)),
    ]
    floor = {
        "name": "Bayes error",
        "x": trend.x,
        "y": [100 * error for error in trend.bayes_errors],
        "mode": "lines" if len(trend.x) > 1 else "markers",
        "line": {"color": INK, "width": 1},
        "marker": {"symbol": "line-ew-open", "size": 90, "color": INK},
    }
    errors = _beside_oracle(trend, "test_error", "size", "duration") + [floor] * has_floor
    widths = _beside_oracle(trend, "hidden_units", "size")
    epochs = _beside_oracle(trend, "epoch", "duration")
    paper = [
        _figure(trend, "Width chosen (Verley’s figure 4)", "Hidden units", widths, from_zero=True),
        _figure(trend, "Duration chosen (figure 5)", "Epochs", epochs, from_zero=True),
        _figure(trend, "Test error (figure 6)", title_of("test_error"), errors),
    ]
    key = {name: STRATEGY_KEY[name] for name in ("size", "duration")}
    key |= {"chosen on test data, as in the paper": ("ring", MUTED)}
    key |= {"Bayes error, the floor": ("line", INK)} if has_floor else {}
    meaning = (
        "Excess error is the error beyond that of the best possible classifier, and posterior "
        "distance the mean squared gap to the true class probabilities. "
    )
    return [
        Row(scores, STRATEGY_KEY),
        Caption(
            f"Means with 95% intervals. {meaning * has_floor}The advantage is paired, so it can "
            "be clear where the strategies’ own intervals overlap."
        ),
        Row(paper, key),
        Caption(
            "Filled marks are honest choices, made on validation data. Verley chose on the test "
            "sample itself (hollow marks), which flatters a strategy more the more candidates it has."
        ),
    ]


def _levels(trend: Trend, column: str) -> list[Spec]:
    return [_level(trend, strategy, column) for strategy in STRATEGIES]


def _beside_oracle(trend: Trend, column: str, *strategies: str) -> list[Spec]:
    return [_level(trend, s, name) for name in (f"oracle_{column}", column) for s in strategies]


def _level(trend: Trend, strategy: str, column: str) -> Spec:
    intervals = trend.level(strategy, column) * scale_of(column)
    colour, symbol = STRATEGY_COLOURS[strategy], STRATEGY_SYMBOLS[strategy]
    if column.startswith("oracle_"):
        trace = _trace(trend, intervals, f"{strategy}, on test data", colour, f"{symbol}-open")
        return trace | {"line": {"color": colour, "width": 1, "dash": "dot"}}
    return _trace(trend, intervals, strategy, colour, symbol)


def _trace(
    trend: Trend, intervals: pd.DataFrame, name: str, colour: str, symbol: str = "circle"
) -> Spec:
    return {
        "name": name,
        "x": trend.x,
        "y": intervals["mean"],
        "customdata": intervals[["low", "high"]].to_numpy(),
        "hovertemplate": "%{y:.4~r} (%{customdata[0]:.4~r} to %{customdata[1]:.4~r})",
        "error_y": {
            "array": intervals["high"] - intervals["mean"],
            "color": faded(colour, 0.55),
            "thickness": 1.2,
            "width": 3,
        },
        "mode": "lines+markers" if trend.is_numeric else "markers",
        "offsetgroup": name,
        "line": {"color": colour, "width": 2},
        "marker": {"color": colour, "symbol": symbol, "size": 7},
    }


def _figure(
    trend: Trend, title: str, measure: str, data: list[Spec], from_zero: bool = False
) -> Figure:
    x = axis(trend.title, trend.is_logarithmic, zeroline=False)
    if not trend.is_numeric:
        x |= {"type": "category", "showgrid": False}
    elif len(trend.x) <= _MOST_TICKS:
        x |= {"tickvals": trend.x, "ticktext": [f"{value:.4g}" for value in trend.x]}
    y = axis(measure, rangemode="tozero" if from_zero else "normal")
    # Without a numeric axis, marks stand side by side instead of hiding one another.
    apart = {} if trend.is_numeric else {"scattermode": "group", "scattergap": 0.4}
    return Figure(title, data, axes(x, y, showlegend=False, **apart), height=270)
