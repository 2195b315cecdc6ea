"""The sample, the Bayes boundary and the learned boundaries: Verley's figures 2 and 3."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from mlp_overlap.comparison.comparison import Comparison, rows_of
from mlp_overlap.engine.task import Curve
from mlp_overlap.plans import Cell
from mlp_overlap.plans.strategies import EPOCH, STOPPING, WIDTH
from mlp_overlap.report.geometry import Boundary, View
from mlp_overlap.report.page import Block, Caption, Figure, Picker, Row, Section, Slider
from mlp_overlap.report.theme import (
    INK,
    Spec,
    axes,
    axis,
    colour_of,
    fine_log_axis,
    mark_of,
    title_of,
)
from mlp_overlap.report.trends import examples_of, plane_of, thin

# Reads a curve, given its setting's index and a row of measures that holds its knobs.
Curves = Callable[[int, Mapping[str, Any]], Curve]

_MOST_STOPS = 20
_MOST_FACES = 70_000  # In the whole report, at about 40 bytes each.
_MOST_NAMED_CLASSES = 10


def section(comparison: Comparison, curves: Curves) -> Section:
    options, faces = {}, 0
    for name, setting in examples_of(comparison).items():
        if faces < _MOST_FACES:
            drawing = _Drawing(comparison, setting, curves)
            options[name] = drawing.blocks()
            faces += drawing.faces
    return Section(
        "What the networks learned",
        [
            "The first replicate’s training sample, with the best possible boundary (Verley’s "
            "figures 2 and 3) and the one that each strategy chose. One replicate illustrates "
            "the verdict, and may disagree with it.",
            Picker("Setting", options, start=len(options) // 2),
        ],
    )


class _Drawing:
    """One setting's figures. `faces` counts the pieces of boundary in them."""

    def __init__(self, comparison: Comparison, setting: Cell, curves: Curves) -> None:
        self._plan, self.faces = comparison.plan, 0
        self._curves = partial(curves, setting.index)
        self._largest = self._curves(plane_of(comparison, setting).iloc[-1])
        drawn = self._largest.task.setting
        assert drawn.problem
        self._view = View.of(drawn.problem, drawn.source.replicate(0).train)
        choices = rows_of(comparison.choices, [setting])
        self._choices = choices[choices["replicate"] == 0].set_index("strategy").to_dict("index")

    def blocks(self) -> list[Block]:
        chosen = [
            self._figure(
                f"{name}: {self._describe(row)}", self._learned(self._curves(row), row[EPOCH]), name
            )
            for name, row in self._choices.items()
        ]
        named = range(min(self._view.problem.n_classes, _MOST_NAMED_CLASSES))
        key = {f"class {label}": ("dot", colour_of(label)) for label in named}
        key |= {"Bayes boundary": ("line", INK)}
        key |= {name: ("line", mark_of(self._plan, name).colour) for name in self._choices}
        hint = "Drag a figure to turn it. " if len(self._view.titles) == 3 else ""
        return [
            Row(chosen, key),
            self._slider(),
            Caption(f"The slider starts at the lowest validation loss. {hint}{self._view.caption}"),
        ]

    def _describe(self, row: Mapping[str, Any]) -> str:
        others = "".join(f", {knob} {row[knob]}" for knob in self._plan.chosen_knobs[1:])
        return f"{row[WIDTH]} units, {row[EPOCH]:,} epochs{others}"

    def _slider(self) -> Slider:
        width, checkpoints = self._plan.largest_width, self._plan.checkpoint_epochs
        measures = self._largest.measures
        stop = checkpoints[np.nan_to_num(measures["val_loss"][0], nan=np.inf).argmin()]
        epochs = sorted({*thin(checkpoints, _MOST_STOPS), stop})
        errors = 100 * measures["excess_error"][0, [checkpoints.index(epoch) for epoch in epochs]]
        colour = mark_of(self._plan, STOPPING.name).colour
        progress = Figure(
            "Its error beyond the Bayes error",
            [
                {"x": epochs, "y": errors, "name": "", "mode": "lines", "line": {"color": colour}},
                {"name": "", "mode": "markers", "marker": {"color": colour, "size": 12}},
            ],
            axes(
                axis("Epochs", log=True),
                fine_log_axis(title_of("excess_error")),
                showlegend=False,
            ),
            height=340,
            frames=[{1: {"x": [x], "y": [y]}} for x, y in zip(epochs, errors, strict=True)],
        )
        frames = [{0: self._learned(self._largest, epoch)} for epoch in epochs]
        moving = self._figure(f"The {width}-unit network as it trains", {}, STOPPING.name, frames)
        stops = [f"{epoch:,}" for epoch in epochs]
        return Slider("Epoch", stops, Row([moving, progress]), epochs.index(stop))

    def _learned(self, curve: Curve, epoch: int) -> Spec:
        return self._shape(self._view.learned(curve.network_at(epoch)))

    def _shape(self, boundary: Boundary) -> Spec:
        self.faces += len(boundary.faces)
        if len(self._view.titles) == 2:
            return dict(zip("xy", boundary.path(), strict=True))
        triangles = np.vstack([boundary.faces[:, :3], boundary.faces[:, [0, 2, 3]]])
        return dict(zip("xyzijk", [*boundary.vertices.T, *triangles.T], strict=True))

    def _figure(
        self, title: str, learned: Spec, strategy: str, frames: Sequence[dict[int, Spec]] = ()
    ) -> Figure:
        view, colour = self._view, mark_of(self._plan, strategy).colour
        sides = {
            f"{letter}axis": axis(name, range=ends, nticks=5, zeroline=False)
            for letter, name, ends in zip("xyz", view.titles, view.limits, strict=False)
        }
        if view.titles[1] == "Class":
            sides["yaxis"] |= {"tickvals": np.unique(view.labels)}
        if len(sides) == 2:
            kind, size, layout = "scatter", 4, sides
            ours: Spec = {"mode": "lines", "line": {"color": colour, "width": 3}, "zorder": 2}
            best: Spec = {"mode": "lines", "line": {"color": INK, "width": 1.3}, "zorder": 1}
        else:
            scene = sides | {"aspectmode": "cube", "camera": {"eye": {"x": 1.9, "y": 1.6, "z": 1}}}
            kind, size = "scatter3d", 2
            layout = {"scene": scene, "margin": dict.fromkeys("lrtb", 0)}
            ours = {"type": "mesh3d", "color": colour, "opacity": 0.5}
            best = {"type": "mesh3d", "color": INK, "opacity": 0.15}
        sample = [
            dict(zip("xyz", view.points[view.labels == label].T, strict=False))
            | {"type": kind, "mode": "markers"}
            | {"marker": {"color": colour_of(label), "size": size, "opacity": 0.6}}
            for label in np.unique(view.labels)
        ]
        data = [ours | learned, best | self._shape(view.bayes), *sample]
        still = {"showlegend": False, "hovermode": False}
        return Figure(title, data, layout | still, 340 if frames else 290, frames)
