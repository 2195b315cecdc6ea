"""The `report.html` of a study on a user's table: first its model, and then the verdict."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd

from mlp_overlap.comparison import amounts, sentences, worth
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.held_out import MOST_SHUFFLED_COLUMNS
from mlp_overlap.comparison.scorecard import Scorecard
from mlp_overlap.report import answer, sweep
from mlp_overlap.report.boundaries import Curves
from mlp_overlap.report.page import Block, Caption, Figure, Row, Section, render
from mlp_overlap.report.theme import INK, MUTED, Spec, axes, axis, faded

_COLOUR = "#0072b2"
_MOST_BARS = 20
_MOST_WRITTEN_CLASSES = 12
_LONGEST_TICK = 18


def table_report(
    comparison: Comparison,
    curves: Curves,
    advice: Sequence[str],
    notes: Sequence[str],
    *,
    card: Scorecard,
    opening: Sequence[str],
    target: str,
) -> str:
    """Return the page. It holds counts and means, and none of the table's rows."""
    verdict = [sentences.headline(comparison), *answer.section(comparison, ()).blocks]
    sections = [
        Section("", [*opening[1:], *_scores(card), *notes]),
        Section(sentences.title(comparison), verdict),
        *sweep.to_do(advice),
        Section("Where the model goes wrong", _mistakes(card)),
        Section("What the model relies on", _importance(card.importance)),
        *sweep.evidence(comparison, curves),
    ]
    return render(f"Predicting {target}", opening[0], sections, sweep.kicker(comparison))


def _scores(card: Scorecard) -> list[Block]:
    table, caption = worth.summary(card.scores, amounts.with_span)
    return [table, Caption(f"Scores with 95% intervals. {caption}")]


def _mistakes(card: Scorecard) -> list[Block]:
    return [
        Row([_confusion(card.confusion), _calibration(card.calibration)]),
        Caption(
            "Both are of held-out rows. In the confusion matrix, the shade is the share of the "
            "actual class. Where the calibration follows the diagonal, the model’s probabilities "
            "can be taken at their word. A larger dot stands for more rows."
        ),
    ]


def _confusion(confusion: pd.DataFrame) -> Figure:
    classes = confusion["actual"].unique().tolist()
    counts = confusion["rows"].to_numpy().reshape(len(classes), -1)
    names = [escape(name) for name in classes]
    cells = {
        "type": "heatmap",
        "z": counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        "text": [[f"{count:,}" for count in row] for row in counts],
        "hovertext": [[f"{actual} taken for {said}" for said in names] for actual in names],
        "texttemplate": "%{text}" if len(classes) <= _MOST_WRITTEN_CLASSES else "",
        "hovertemplate": "%{hovertext}: %{text} rows (%{z:.0%})<extra></extra>",
        "colorscale": [[0, "#f4f7fa"], [1, _COLOUR]],
        **{"zmin": 0, "zmax": 1, "showscale": False, "xgap": 1, "ygap": 1},
    }
    x = _named_axis("Predicted", classes)
    layout = axes(x, _named_axis("Actual", classes) | {"autorange": "reversed"})
    height = min(max(340, 140 + 18 * len(classes)), 900)
    return Figure("Confusion matrix", [cells], layout, height, width=max(300, height - 60))


def _calibration(bins: pd.DataFrame) -> Figure:
    followed = bins["class"].iloc[0]
    diagonal = {"x": [0, 1], "y": [0, 1], "mode": "lines", "hoverinfo": "skip"}
    dots = {
        "x": bins["probability"],
        "y": bins["observed"],
        "customdata": bins["rows"],
        "hovertemplate": "said %{x:.0%}, was %{y:.0%} (%{customdata:,} rows)<extra></extra>",
        "mode": "markers",
        "cliponaxis": False,
        "marker": {"color": _COLOUR, "size": 5 + 20 * np.sqrt(bins["rows"] / bins["rows"].sum())},
    }
    shares: Spec = {"range": [-0.04, 1.04], "tickformat": ".0%", "zeroline": False}
    what = f"the class {_tick(followed)}" if followed else "the predicted class"
    layout = axes(
        axis(f"Probability given to {what}", **shares),
        axis("How often it was that class", **shares),
        showlegend=False,
    )
    line = {"line": {"color": MUTED, "width": 1, "dash": "dash"}}
    return Figure("Calibration", [diagonal | line, dots], layout, 340, width=300)


def _importance(importance: pd.DataFrame) -> list[Block]:
    if importance.empty:
        return [f"This is not measured on tables of over {MOST_SHUFFLED_COLUMNS} columns."]
    shown = importance.head(_MOST_BARS)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": shown["rise"],
        "y": range(len(shown)),
        "hovertext": shown["column"].map(escape),
        "hovertemplate": "%{hovertext}: %{x:.3~r}<extra></extra>",
        "error_x": {"array": shown["rise_ci_high"] - shown["rise"], "color": INK, "thickness": 1},
        "marker": {"color": faded(_COLOUR, 0.7)},
    }
    y = _named_axis("", shown["column"].tolist()) | {"autorange": "reversed"}
    layout = axes(axis("Rise in log loss when shuffled"), y)
    rest = " importance.csv has all the columns." if len(importance) > len(shown) else ""
    return [
        Row([Figure("Permutation importance", [bars], layout, 80 + 24 * len(shown))]),
        Caption(
            "How much worse each split’s network did on its test rows when one column was "
            "shuffled among them, with 95% intervals. Columns that say the same thing share their "
            f"importance, and none of this shows a cause.{rest}"
        ),
    ]


def _named_axis(title: str, names: Sequence[str]) -> Spec:
    """The axis counts the names, so that none is taken for a number or a date."""
    ticks: Spec = {"tickvals": range(len(names)), "ticktext": [*map(_tick, names)]}
    return axis(title, **ticks, showgrid=False, zeroline=False)


def _tick(name: str) -> str:
    return escape(name if len(name) <= _LONGEST_TICK else f"{name[: _LONGEST_TICK - 1]}…", False)
