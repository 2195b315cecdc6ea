"""Still pictures, for the places where a script cannot run."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.amounts import scale_of
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.engine.task import Curve
from mlp_overlap.plans import Setting
from mlp_overlap.problems import Problem
from mlp_overlap.report.geometry import View
from mlp_overlap.report.strategies import headline_figures
from mlp_overlap.report.theme import (
    GRID,
    INK,
    MUTED,
    Spec,
    colour_of,
)
from mlp_overlap.report.trends import Trend, thin

_WIDTH = 8.6  # Inches, of 100 dots each.
_MARKERS = {"square": "s", "circle": "o", "diamond": "D"}
_SPLITS = {
    "test": ("test", colour_of(0)),
    "train": ("training", colour_of(1)),
    "val": ("validation", colour_of(2)),
}
_LEARNED = "#0072b2"
_MOST_SAMPLES = 6
_MOST_TICKS = 8


def png(figure: Figure, dpi: int = 100) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()


def svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def headline_picture(comparison: Comparison, panels: int = 2) -> Figure:
    """The report's first figures, under the verdict. One of them fits a run's description."""
    trend, plan = Trend.of(comparison), comparison.plan
    figure, plots = _panels(panels, height=3.9)
    for plot, drawn in zip(plots, headline_figures(trend), strict=False):
        _draw_intervals(plot, trend, drawn.data)
        _label(plot, drawn.title, trend.title, drawn.layout["yaxis"]["title"]["text"])
    plots[0].set_ylim(bottom=0 if comparison.score == "excess_error" else None)
    for plot in plots[1:]:
        plot.axhline(0, color=MUTED, linewidth=1)
    for marks, strategy in zip(plots[0].containers, plan.strategies, strict=True):
        marks.set_label(f"{strategy.name}: {strategy.label}")
    _legend(figure, plots[0].containers, columns=panels + 1)
    title = textwrap.fill(sentences.title(comparison) + trend.scope, 52 * panels)
    figure.suptitle(title, x=0.01, ha="left", fontsize=11, color=INK, parse_math=False)
    return figure


def _draw_intervals(plot: Axes, trend: Trend, traces: Sequence[Spec]) -> None:
    """Draw Plotly traces of means and intervals, slightly apart so that none hides another."""
    x = np.array(trend.x if trend.is_numeric else range(len(trend.x)), dtype=float)
    for shift, trace in zip(np.arange(len(traces)) - (len(traces) - 1) / 2, traces, strict=True):
        step = 0.012 * np.ptp(x) if trend.is_numeric else 0.5 / len(traces)
        plot.errorbar(
            x * 1.03**shift if trend.is_logarithmic else x + shift * step,
            trace["y"],
            np.abs(trace["customdata"].T - trace["y"].to_numpy()),
            color=trace["marker"]["color"],
            marker=_MARKERS[trace["marker"]["symbol"]],
            linestyle="-" if trend.is_numeric else "none",
            markersize=5,
            elinewidth=1,
        )
    if trend.is_logarithmic:
        plot.set_xscale("log")
    if not trend.is_numeric:
        plot.set_xticks(x, trend.x, parse_math=False)
        plot.set_xlim(-0.5, len(x) - 0.5)
    elif len(x) <= _MOST_TICKS:
        plot.set_xticks(x, [f"{value:.4g}" for value in x])
        plot.minorticks_off()


def learning_picture(curve: Curve) -> Figure:
    """The mean curves, with a line at the lowest `val_loss`."""
    means = curve.frame().groupby("epoch").mean()
    figure, plots = _panels(3)
    panels = (
        ("Loss", "Loss", ["val_loss", "train_loss"]),
        ("Error", "Error (%)", ["test_error", "train_error"]),
        ("Error of the probabilities", "Posterior distance", ["posterior_distance"]),
    )
    for plot, (title, unit, names) in zip(plots, panels, strict=True):
        for name in names:
            label, colour = _SPLITS.get(name.partition("_")[0], _SPLITS["test"])
            plot.plot(scale_of(name) * means[name], ".-", color=colour, label=label)
        if len(losses := means["val_loss"].dropna()):
            plot.axvline(losses.idxmin(), color=_LEARNED, lw=1, label="lowest validation loss")
            plot.set_xscale("log")
            plot.xaxis.set_major_formatter("{x:,.0f}")
        _label(plot, title, "Epochs", unit)
    plots[1].axhline(100 * (curve.task.setting.bayes_error or 0), c=INK, lw=1, label="Bayes error")
    _legend(
        figure, list({line.get_label(): line for plot in plots for line in plot.lines}.values())
    )
    return figure


def boundary_picture(curve: Curve, problem: Problem) -> Figure:
    """The first replicate's boundary where it was best, and where training ended."""
    view = View.of(problem, curve.task.setting.source.replicate(0).train, most_axes=2)
    last = curve.task.checkpoints[-1]
    networks = {
        "At the lowest validation loss": curve.best_network(),
        f"After {last:,} epochs": curve.network_at(last),
    }
    figure, plots = _panels(2, height=4.3)
    for plot, (title, network) in zip(plots, networks.items(), strict=True):
        _draw_sample(plot, view, title)
        plot.plot(*view.learned(network).path(), color=_LEARNED, lw=2, solid_capstyle="round")
    _explain(figure, problem, {"Bayes boundary": INK, "learned boundary": _LEARNED})
    return figure


def samples_picture(settings: Sequence[Setting]) -> Figure:
    """The first training sample of a few settings, with the Bayes boundary."""
    distinct = {s.source: (s, s.problem) for s in reversed(settings) if s.problem}
    shown = thin(sorted(distinct.values(), key=lambda pair: pair[0].index), _MOST_SAMPLES)
    figure, plots = _panels(len(shown), height=3.9 if len(shown) < 5 else 2.9)
    for plot, (setting, problem) in zip(plots, shown, strict=True):
        view = View.of(problem, setting.source.replicate(0).train, most_axes=2)
        _draw_sample(plot, view, f"Setting {setting.index}: Bayes error {problem.bayes_error:.1%}")
    _explain(figure, shown[0][1], {"Bayes boundary": INK})
    return figure


def _panels(count: int, height: float = 3.6) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = Figure((_WIDTH if count > 1 else 5, height * rows), layout="constrained")
    plots = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for plot in plots:
        plot.spines[["top", "right"]].set_visible(False)
        plot.spines[:].set_color("#b9c0ca")
        plot.tick_params(which="both", length=0, pad=5, labelsize=9, labelcolor=MUTED)
        plot.grid(color=GRID)
    return figure, plots


def _label(plot: Axes, title: str, x: str, y: str) -> None:
    plot.set_title(title, loc="left", fontsize=10, fontweight="bold", color=INK)
    plot.set_xlabel(x, color=INK)
    plot.set_ylabel(y, color=INK)


def _draw_sample(plot: Axes, view: View, title: str) -> None:
    colours = [colour_of(label) for label in view.labels]
    plot.scatter(view.points[:, 0], view.points[:, 1], c=colours, s=11, alpha=0.7, linewidths=0)
    plot.plot(*view.bayes.path(), color=INK, linewidth=1.1, solid_capstyle="round")
    plot.set(xlim=view.limits[0], ylim=view.limits[1])
    plot.grid(False)
    plot.locator_params(nbins=5)
    _label(plot, title, *view.titles)


def _explain(figure: Figure, problem: Problem, lines: dict[str, str]) -> None:
    handles = [
        Line2D([], [], ls="none", marker="o", ms=4, color=colour_of(label), label=f"class {label}")
        for label in range(min(problem.n_classes, 10))
    ] + [Line2D([], [], color=colour, label=name) for name, colour in lines.items()]
    _legend(figure, handles)


def _legend(figure: Figure, handles: Sequence[Any], columns: int = 5) -> None:
    columns = min(len(handles), columns if figure.get_figwidth() == _WIDTH else min(columns, 3))
    figure.legend(
        handles=handles, loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )
