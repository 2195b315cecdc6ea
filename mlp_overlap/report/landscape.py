"""Every width at every checkpoint, with what the strategies chose and what Optuna tried."""

import numpy as np
import pandas as pd

from mlp_overlap.comparison.amounts import scale_of
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.verdicts import direction
from mlp_overlap.plans import Cell
from mlp_overlap.plans.strategies import EPOCH, WIDTH
from mlp_overlap.report.page import Caption, Figure, Picker, Row, Section
from mlp_overlap.report.theme import (
    INK,
    Mark,
    Spec,
    axes,
    axis,
    key_of,
    mark_of,
    title_of,
)
from mlp_overlap.report.trends import beside_of, examples_of, mean_curves, thin

_MOST_CELLS = 30  # Along each axis.
_SHADES = [[0, "#fffdf3"], [0.3, "#d9d6cf"], [1, "#868c98"]]
_DARKEST = 6  # Times the best. Untrained networks are so bad that they would flatten all the rest.
# Along x and y, so that marks in one cell stay apart.
_NUDGES = (0.15, 0.15), (-0.15, 0.15), (0, -0.2)


def section(comparison: Comparison) -> Section:
    options = {name: [_row(comparison, s)] for name, s in examples_of(comparison).items()}
    return Section(
        "Width and duration together",
        [
            "Choosing the width searches the last column, and stopping early searches the top row. "
            "Paler is better, and a larger mark was chosen by more replicates.",
            Picker("Setting", options, start=len(options) // 2),
            Caption(
                "Means over the replicates that had not diverged. The darkest shade also stands "
                "for anything worse. One training measures a whole row."
            ),
        ],
    )


def _row(comparison: Comparison, setting: Cell) -> Row:
    means = mean_curves(comparison, setting)
    widths, epochs = (thin(level.tolist(), _MOST_CELLS) for level in means.index.levels)

    def cells(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[rows["setting"] == setting.index]
        x, y = np.searchsorted(epochs, rows["epoch"]), np.searchsorted(widths, rows["hidden_units"])
        return rows.assign(x=x, y=y)

    plan = comparison.plan
    shown = [s.name for s in plan.strategies if set(s.knobs) <= {WIDTH, EPOCH}]
    marks, key = [], key_of(plan, shown)
    if len(comparison.trials) and not comparison.shared_rows:
        trials = cells(comparison.trials)
        proposed = trials[trials["origin"] == "tpe"]
        marks += [
            _trials(trials, {"size": 2, "color": "rgba(28,36,48,0.45)"}),
            _trials(proposed, {"size": 13, "color": INK, "symbol": "circle-open"}),
        ]
        key |= {"Optuna trial": ("dot", INK)}
        key |= {"proposed by TPE": ("ring", INK)} if len(proposed) else {}
    choices = cells(comparison.choices)
    for name, nudge in zip(shown, _NUDGES, strict=False):
        marks.append(
            _choices(choices[choices["strategy"] == name], name, mark_of(plan, name), nudge)
        )

    layout = axes(_ticks("epoch", epochs, 7), _ticks("hidden_units", widths, 12), showlegend=False)
    figures = []
    for name in (comparison.score, beside_of(comparison)):
        grid = means[name].unstack().loc[widths, epochs] * scale_of(name)
        figures.append(
            Figure(
                title_of(name),
                [_heatmap(grid, direction(name) < 0), *marks],
                layout,
                320,
                width=400,
            )
        )
    return Row(figures, key)


def _heatmap(grid: pd.DataFrame, higher_is_better: bool) -> Spec:
    values = grid.stack().dropna()
    return {
        "type": "heatmap",
        "z": grid.to_numpy(),
        "text": [[f"{w} units, {e:,} epochs" for e in grid.columns] for w in grid.index],
        "hovertemplate": "%{text}: %{z:.3~r}<extra></extra>",
        "zmin": values.min(),
        "zmax": np.clip(_DARKEST * values.min(), values.quantile(0.25), values.max()),
        "colorscale": _SHADES,
        "reversescale": higher_is_better,
        "colorbar": {"thickness": 9, "outlinewidth": 0, "xpad": 4, "ypad": 0},
    }


def _trials(trials: pd.DataFrame, marker: Spec) -> Spec:
    cells = trials[["x", "y"]].drop_duplicates()
    return {**cells, "mode": "markers", "marker": marker, "hoverinfo": "skip"}


def _choices(choices: pd.DataFrame, strategy: str, mark: Mark, nudge: tuple[float, float]) -> Spec:
    counts = choices.groupby(["x", "y"], as_index=False).size()
    return {
        "name": strategy,
        "x": counts["x"] + nudge[0],
        "y": counts["y"] + nudge[1],
        "customdata": counts["size"],
        "hovertemplate": "chosen by %{customdata}",
        "mode": "markers",
        "marker": {
            "color": mark.colour,
            "symbol": mark.symbol,
            "size": 4 + 16 * np.sqrt(counts["size"] / len(choices)),
            "opacity": 1,
            "line": {"color": "white", "width": 0.6},
        },
    }


def _ticks(name: str, values: list[int], most: int) -> Spec:
    """Cells are evenly spaced whatever their values, so the axis counts them."""
    positions = range(len(values))[:: -(1 + (len(values) - 1) // most)]
    return axis(
        title_of(name),
        tickvals=positions,
        ticktext=[f"{values[position]:,}" for position in positions],
        range=[-0.5, len(values) - 0.5],
        showgrid=False,
        zeroline=False,
    )
