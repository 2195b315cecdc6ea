"""The traces, axes and colours that the figures of an analysis share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mlp_overlap.report.page import Figure
from mlp_overlap.report.theme import Spec, axes, axis, title_of

_MOST_EPOCHS = 60
# The fewer decades a log axis spans, the more ticks each of them gets.
_TICK_DIGITS: list[tuple[float, list[float]]] = [
    (2.6, [1]),
    (1.2, [1, 2, 5]),
    (0.6, [1, 2, 3, 5]),
    (0, [1, 1.5, 2, 3, 4, 5, 7]),
]


def line(name: str, x: Any, y: Any, colour: str, marked: bool = False, **style: Any) -> Spec:
    """Draw a curve. A single point would not show without its marker."""
    return {
        "name": name,
        "x": x,
        "y": y,
        "mode": "lines+markers" if marked or len(x) == 1 else "lines",
        "line": {"color": colour, "width": 2} | style,
        "marker": {"size": 6},
        "showlegend": False,
        "hovertemplate": f"{name}<br>%{{x}}: %{{y:.3~g}}<extra></extra>",
    }


def plot(title: str, data: Sequence[Spec], x: Spec, y: Spec, **layout: Any) -> Figure:
    return Figure(title, data, axes(x, y, **layout), height=270, width=340)


def log_axis(title: str, values: Any) -> Spec:
    """Span the positive `values`, with round numbers as the ticks."""
    logs = np.log10([value for value in np.ravel(values) if value > 0] or [1])
    low, high = logs.min(), logs.max()
    digits = next(digits for decades, digits in _TICK_DIGITS if high - low >= decades)
    ticks = [
        digit * 10.0**power for power in range(int(low) - 1, int(high) + 2) for digit in digits
    ]
    margin = (high - low) / 30 or 0.5
    ends, labels = [low - margin, high + margin], [f"{tick:,.10g}" for tick in ticks]
    return axis(title, type="log", range=ends, tickvals=ticks, ticktext=labels)


def epoch_axis(rows: pd.DataFrame) -> Spec:
    return log_axis(title_of("epoch"), rows["epoch"].unique())


def thinned(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the first checkpoints, which a log axis spreads out, and evenly spaced later ones."""
    epochs = np.unique(rows["epoch"])
    if len(epochs) <= _MOST_EPOCHS:
        return rows
    later = np.linspace(10, len(epochs) - 1, _MOST_EPOCHS - 10).astype(int)
    return rows[rows["epoch"].isin([*epochs[:10], *epochs[later]])]


def shared_range(values: pd.DataFrame | pd.Series, from_zero: bool = False) -> Spec:
    """Give figures that stand side by side one scale."""
    finite = np.ravel(values)[np.isfinite(np.ravel(values))]
    if not len(finite):
        return {}
    low, high = finite.min(initial=0 if from_zero else np.inf), finite.max()
    margin = (high - low) / 20 or 1
    return {"range": [low - margin if low else 0, high + margin]}
