"""Figures of one network's hidden layer: the paper's figures 1 to 4."""

import numpy as np
import pandas as pd

from mlp_overlap.analysis.hidden import BOUNDS, HISTOGRAM_BINS, RATIOS
from mlp_overlap.analysis.tables import HISTOGRAM_COLUMNS
from mlp_overlap.report.analysis.lines import epoch_axis, line, plot, thinned
from mlp_overlap.report.page import Figure
from mlp_overlap.report.theme import INK, MUTED, PALETTE, Spec, axis, faded

MOST_UNITS = 64
KIND_COLOURS = {"constant": "#8b95a3", "binary": PALETTE[2], "graded": PALETTE[0]}
THRESHOLD_COLOUR = PALETTE[1]

_SHADES = [[0, "#f5f7fa"], [0.2, "#c9dcf0"], [0.45, "#5b8fd0"], [0.75, PALETTE[0]], [1, INK]]
_DECADES = 4.5  # Of eigenvalues shown, below the largest.


def histogram_figure(title: str, rows: pd.DataFrame, activation: str) -> Figure:
    """Draw a panel for each snapshot, in which each unit's histogram is a shaded strip."""
    low, high = BOUNDS.get(activation, (0, 1))
    ends = [f"{low:g}".replace("-", "−"), f"{high:g}"] if activation in BOUNDS else ["min", "max"]
    width = (high - low) / HISTOGRAM_BINS
    inset = width * max(map(len, ends))
    panels = list(rows[rows["unit"] < MOST_UNITS].groupby("epoch"))
    units = rows["unit"].clip(upper=MOST_UNITS - 1).nunique()
    data: list[Spec] = []
    layout: Spec = {
        "yaxis": axis(
            "Unit",
            autorange="reversed",
            showgrid=False,
            zeroline=False,
            ticks="",
            dtick=units // 9 + 1,
        ),
        "annotations": [],
        "margin": {"l": 44, "t": 24, "b": 40},
    }
    for position, (epoch, panel) in enumerate(panels):
        counts, suffix = panel[list(HISTOGRAM_COLUMNS)].to_numpy(), position + 1 if position else ""
        shares = counts / counts.sum(axis=1, keepdims=True)
        data.append(
            {"type": "heatmap", "xaxis": f"x{suffix}", "x0": low + width / 2, "dx": width}
            | {"y": panel["unit"], "ygap": 2 if units < 25 else 0, "showscale": False}
            | {"z": np.sqrt(shares).round(2), "zmin": 0, "zmax": 1, "colorscale": _SHADES}
            | {"customdata": (100 * shares).round(1)}
            | {"hovertemplate": "Unit %{y}: %{customdata}% of activations<extra></extra>"}
        )
        domain = [(position + 0.06) / len(panels), (position + 0.94) / len(panels)]
        # The labels stand inside the panel's ends, clear of its neighbour's.
        ticks = {"tickvals": [low + inset, high - inset], "ticktext": ends, "ticks": ""}
        layout[f"xaxis{suffix}"] = {"domain": domain, "showgrid": False, "zeroline": False} | ticks
        layout["annotations"].append(_label(f"Epoch {epoch:,}", sum(domain) / 2, 1, "bottom"))
    layout["annotations"].append(_label("Activation", 0.5, 0, "top") | {"yshift": -20})
    return Figure(title, data, layout, height=min(170 + 10 * units, 420), width=400)


def variance_figure(title: str, rows: pd.DataFrame, activation: str) -> Figure:
    """Draw each unit's variance through training, coloured by the kind that it ends as."""
    data = [
        line(f"Unit {unit}", own["epoch"], own["variance"], _colour(own), width=1.5)
        for unit, own in _by_unit(rows)
    ]
    scale: Spec = {"rangemode": "tozero"}
    if bounds := BOUNDS.get(activation):  # A unit that is at each end half the time varies most.
        scale = {"range": np.array([-0.03, 1.03]) * ((bounds[1] - bounds[0]) / 2) ** 2}
    return plot(title, data, epoch_axis(rows), axis("Variance", **scale))


def eigenvalue_figure(title: str, rows: pd.DataFrame, largest: float) -> Figure:
    """Draw the covariance eigenvalues through training, and the thresholds of eq. 5."""
    ranks, colour = _by_unit(rows), faded(PALETTE[0], 0.6)
    data = [
        line(f"Eigenvalue {rank + 1}", own["epoch"], own["eigenvalue"], colour, width=1.2)
        for rank, own in ranks
    ] + [
        line(f"f = {ratio}", own["epoch"], own["eigenvalue"] / ratio, THRESHOLD_COLOUR, dash="dot")
        for _, own in ranks[:1]
        for ratio in RATIOS
    ]
    top = np.log10(largest if largest > 0 else 1) + 0.2
    y = axis("Eigenvalue", log=True, range=[top - _DECADES, top], exponentformat="power")
    return plot(title, data, epoch_axis(rows), y)


def _by_unit(rows: pd.DataFrame) -> list[tuple[int, pd.DataFrame]]:
    return list(thinned(rows[rows["unit"] < MOST_UNITS]).groupby("unit"))


def _colour(unit: pd.DataFrame) -> str:
    return faded(KIND_COLOURS[unit["kind"].iloc[-1]], 0.8)


def _label(text: str, x: float, y: float, anchor: str) -> Spec:
    place = {"xref": "paper", "yref": "paper", "x": x, "y": y}
    style = {"xanchor": "center", "yanchor": anchor, "font": {"size": 11, "color": MUTED}}
    return {"text": text, "showarrow": False} | place | style
