"""The plain line charts that several sections draw."""

from html import escape

import pandas as pd

from mlp_overlap.report.theme import INK, Spec, axes, colour_of, faded


def line(name: str, position: int, x: pd.Series, y: pd.Series) -> Spec:
    """A line in the palette's colour at `position`, with a large dot at its lowest point."""
    return {
        "name": escape(name),
        "x": x,
        "y": y,
        "mode": "lines+markers",
        "line": {"color": colour_of(position), "width": 2},
        "marker": {"size": 4 + 7 * (y == y.min()), "opacity": 1, "line": {"width": 0}},
    }


def band(
    x: pd.Series, mean: pd.Series, low: pd.Series, high: pd.Series, colour: str = INK
) -> list[Spec]:
    """The traces of an interval's band, and last that of its mean."""
    edge = {"x": x, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    middle = {"x": x, "name": "", "mode": "lines+markers", "marker": {"size": 5}}
    return [
        edge | {"y": low},
        edge | {"y": high, "fill": "tonexty", "fillcolor": faded(colour, 0.13)},
        middle | {"y": mean, "line": {"color": colour}},
    ]


def plain(x: Spec, y: Spec) -> Spec:
    """The layout of a figure whose key stands outside it."""
    return axes(x, y, showlegend=False, hoverlabel={"namelength": -1})
