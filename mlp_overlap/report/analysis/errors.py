"""Figures of errors, bias and variance (the paper's figures 5 to 10), and of shrinking."""

from collections.abc import Mapping, Sequence

import pandas as pd

from mlp_overlap.comparison.choices import lowest
from mlp_overlap.report.analysis.lines import line, log_axis, plot, thinned
from mlp_overlap.report.page import Figure
from mlp_overlap.report.theme import (
    INK,
    PALETTE,
    STRATEGY_COLOURS,
    Spec,
    axis,
    title_of,
    width_colours,
)

# Column → (label, colour). A term has one colour in both splits.
Terms = Mapping[str, tuple[str, str]]
PAPER_TERMS: Terms = {
    "paper_error": ("Error", INK),
    "paper_bias": ("Bias, noise included", PALETTE[2]),
    "paper_variance": ("Variance", PALETTE[6]),
}
POSTERIOR_TERMS: Terms = {
    "noise": ("Noise", "#c8ced7"),
    "bias2": ("Bias²", PALETTE[2]),
    "variance": ("Variance", PALETTE[6]),
}
_RED, _BLUE, _GREEN = STRATEGY_COLOURS[:3]
SHRINKING_KEY = {
    "Shrunk from the largest": ("line", _BLUE),
    "Size that shrinking chose": ("diamond", _BLUE),
    "Trained at that size, stopped early": ("ring", _GREEN),
    "Trained at that size, to the end": ("square", _RED),
}
_MARKERS: Mapping[str, Spec] = {
    "diamond": {"symbol": "diamond", "size": 12, "line": {"color": "white", "width": 1}},
    "ring": {"symbol": "circle-open", "size": 11, "line": {"width": 2}},
    "square": {"symbol": "square", "size": 6},
}


def through_training(title: str, rows: pd.DataFrame, column: str, x: Spec, y: Spec) -> Figure:
    """Draw a column of one setting's curves, with a line for each width."""
    colours = width_colours(rows["hidden_units"].unique().tolist())
    data = [
        line(f"{width} units", own["epoch"], own[column], colours[width])
        for width, own in thinned(rows).groupby("hidden_units")
    ]
    return plot(title, data, x, y)


def paper_split(title: str, rows: pd.DataFrame, y: Spec) -> Figure:
    widths = rows["hidden_units"]
    data = [
        line(label, widths, rows[column], colour, marked=True)
        for column, (label, colour) in PAPER_TERMS.items()
    ]
    return plot(title, data, _width_axis(), y)


def posterior_split(title: str, rows: pd.DataFrame, y: Spec) -> Figure:
    data = [
        {"type": "bar", "name": label, "x": rows["hidden_units"], "y": rows[column]}
        | {"marker": {"color": colour}, "showlegend": False}
        | {"hovertemplate": f"{label}: %{{y:.4f}}<extra></extra>"}
        for column, (label, colour) in POSTERIOR_TERMS.items()
    ]
    return plot(title, data, _width_axis(), y, barmode="relative", bargap=0.35)


def shrinking_curves(shrinking: pd.DataFrame, measures: pd.DataFrame) -> list[pd.Series]:
    """Return one setting's mean excess error by size, in the order of `SHRINKING_KEY`."""
    columns = ["hidden_units_kept", "excess_error"]
    by_size = shrinking.groupby("hidden_units_kept")["excess_error"]
    # A size that only some replicates chose would be a mean over those alone.
    path = by_size.mean()[by_size.size() == shrinking["replicate"].nunique()]
    kept, error = shrinking.loc[shrinking["chosen"], columns].mean()
    layered = measures[measures["hidden_units"] > 0]
    ended = layered[layered["epoch"] == layered["epoch"].max()]
    early = pd.Series(
        {
            width: lowest(own)["excess_error"].mean()
            for width, own in layered.groupby("hidden_units")
        }
    )
    late = ended.groupby("hidden_units")["excess_error"].mean()
    return [100 * curve for curve in (path, pd.Series([error], [kept]), early, late)]


def shrinking_figure(title: str, curves: Sequence[pd.Series], y: Spec) -> Figure:
    data = []
    for (label, (mark, colour)), curve in zip(SHRINKING_KEY.items(), curves, strict=True):
        trace = line(label, curve.index, curve, colour)
        if mark in _MARKERS:
            trace |= {"mode": "markers", "marker": _MARKERS[mark] | {"color": colour}}
        data.append(trace)
    return plot(title, data, log_axis("Hidden units kept", pd.concat(curves).index), y)


def _width_axis() -> Spec:
    return axis(title_of("hidden_units"), type="category", showgrid=False)
