"""The colours, names and Plotly layout that every figure shares."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mlp_overlap.plans import Plan
from mlp_overlap.plans.strategies import NAMED

Spec = dict[str, Any]  # A Plotly trace or layout as plain data, which skips its slow validation.

INK, MUTED, GRID = "#1c2430", "#5d6877", "#e7eaef"
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif"

# Okabe and Ito's colours, which stay apart under every common colour blindness.
STRATEGY_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d6877")
_STRATEGY_SYMBOLS = ("square", "circle", "diamond")
# Paul Tol's muted colours, so that no class or width is mistaken for a strategy.
PALETTE = (
    *("#332288", "#ddaa33", "#cc6677", "#88ccee", "#117733"),
    *("#aa4499", "#44aa99", "#882255", "#999933", "#777777"),
)

TITLES = {
    "bayes_error": "Bayes error (%)",
    "excess_error": "Excess error (points)",
    "test_error": "Test error (%)",
    "train_error": "Training error (%)",
    "balanced_error": "Balanced error (%)",
    "posterior_distance": "Posterior distance",
    "auc": "AUC",
    "posterior_kl": "Posterior KL divergence (nats)",
    "log_loss": "Log loss (nats)",
    "train_loss": "Training loss",
    "val_loss": "Validation loss",
    "hidden_units": "Hidden units",
    "epoch": "Epochs",
    "train_size": "Training samples",
}

LAYOUT: Spec = {
    "font": {"family": FONT, "size": 12, "color": INK},
    "colorway": PALETTE,
    "margin": {"l": 56, "r": 12, "t": 8, "b": 44},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "hovermode": "closest",
    "hoverlabel": {"bgcolor": "white", "font": {"family": FONT, "color": INK}},
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    **{
        name: {
            "gridcolor": GRID,
            "linecolor": "#b9c0ca",
            "zerolinecolor": "#b9c0ca",
            "automargin": True,
            "tickfont": {"color": MUTED},
            "title": {"standoff": 8, "font": {"size": 12}},
        }
        for name in ("xaxis", "yaxis")
    },
}


class Mark(NamedTuple):
    symbol: str
    colour: str


def title_of(name: str) -> str:
    """Name a measure or a factor for an axis, with its unit."""
    return TITLES.get(name, name.replace("_", " ").capitalize())


def mark_of(plan: Plan, strategy: str) -> Mark:
    """A named strategy looks the same in every study. The others follow in the plan's order."""
    position = list(dict.fromkeys([*NAMED, *(s.name for s in plan.strategies)])).index(strategy)
    return Mark(*(some[position % len(some)] for some in (_STRATEGY_SYMBOLS, STRATEGY_COLOURS)))


def key_of(plan: Plan, names: Iterable[str] | None = None) -> dict[str, tuple[str, str]]:
    """Return the key to some strategies' marks, by default to all the plan's."""
    return {name: mark_of(plan, name) for name in names or (s.name for s in plan.strategies)}


def colour_of(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def width_colours(widths: Sequence[int]) -> dict[int, str]:
    """Go from light to dark as the layer widens. No hidden layer is a kind apart, in grey."""
    from matplotlib import colormaps, colors  # Slow to import, and needless before any training.

    layered = [width for width in widths if width]
    shades = colormaps["plasma"](np.linspace(0, 0.85, len(layered))[::-1])
    colours = {0: "#8b95a3"} | dict(zip(layered, map(colors.to_hex, shades), strict=True))
    return {width: colours[width] for width in widths}


def faded(colour: str, alpha: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{alpha})"


def axis(title: str, log: bool = False, **more: Any) -> Spec:
    return {"title": {"text": title}, **({"type": "log", "dtick": 1} if log else {}), **more}


def fine_log_axis(title: str) -> Spec:
    """A log axis with ticks at 1, 2 and 5, for values that span few decades."""
    return axis(title, log=True, dtick="D2", minorloglabels="complete")


def axes(x: Mapping[str, Any], y: Mapping[str, Any], **more: Any) -> Spec:
    """Make a figure's layout from two of `axis`. The page adds `LAYOUT` underneath."""
    return {"xaxis": x, "yaxis": y, **more}
