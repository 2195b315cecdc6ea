"""The sample, the Bayes boundary and the learned boundaries: Verley's figures 2 and 3."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.engine.task import Curve
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.plans import Setting
from mlp_overlap.problems import Problem
from mlp_overlap.report.geometry import Boundary, View
from mlp_overlap.report.page import Block, Caption, Figure, Picker, Row, Section, Slider
from mlp_overlap.report.theme import (
    INK,
    STRATEGY_COLOURS,
    Spec,
    axes,
    axis,
    colour_of,
    fine_log_axis,
    title_of,
)
from mlp_overlap.report.trends import examples_of, thin

Curves = Callable[[int, Candidate], Curve]  # Reads a candidate's curve on a setting's index.

_MOST_STOPS = 20
_MOST_FACES = 70_000  # In the whole report, at about 40 bytes each.
_MOST_NAMED_CLASSES = 10


def section(comparison: Comparison, curves: Curves) -> Section:
    options, faces = {}, 0
    for name, setting in examples_of(comparison).items():
        if setting.problem and faces < _MOST_FACES:
            drawing = _Drawing(comparison, setting, setting.problem, curves)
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

    def __init__(
        self, comparison: Comparison, setting: Setting, problem: Problem, curves: Curves
    ) -> None:
        self._plan, self.faces = comparison.plan, 0
        self._view = View.of(problem, setting.source.replicate(0).train)
        self._curve = cache(
            lambda width: curves(
                setting.index, Candidate.of(self._plan, setting, hidden_units=width)
            )
        )
        choices = comparison.choices
        first = choices[(choices["setting"] == setting.index) & (choices["replicate"] == 0)]
        self._choices = {row.strategy: row for row in first.itertuples()}

    def blocks(self) -> list[Block]:
        chosen = [
            self._figure(
                f"{name}: {row.hidden_units} units, {row.epoch:,} epochs",
                self._learned(row.hidden_units, row.epoch),
                name,
            )
            for name, row in self._choices.items()
        ]
        named = range(min(self._view.problem.n_classes, _MOST_NAMED_CLASSES))
        key = {f"class {label}": ("dot", colour_of(label)) for label in named}
        key |= {"Bayes boundary": ("line", INK)}
        key |= {name: ("line", STRATEGY_COLOURS[name]) for name in self._choices}
        hint = "Drag a figure to turn it. " * (len(self._view.titles) == 3)
        return [
            Row(chosen, key),
            self._slider(),
            Caption(f"The slider starts where duration stopped. {hint}{self._view.caption}"),
        ]

    def _slider(self) -> Slider:
        width, checkpoints = self._plan.largest_width, self._plan.checkpoint_epochs
        stop = self._choices["duration"].epoch if "duration" in self._choices else checkpoints[0]
        epochs = sorted({*thin(checkpoints, _MOST_STOPS), stop})
        positions = [checkpoints.index(epoch) for epoch in epochs]
        errors = 100 * self._curve(width).measures["excess_error"][0, positions]
        colour = STRATEGY_COLOURS["duration"]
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
        frames = [{0: self._learned(width, epoch)} for epoch in epochs]
        moving = self._figure(f"The {width}-unit network as it trains", {}, "duration", frames)
        stops = [f"{epoch:,}" for epoch in epochs]
        return Slider("Epoch", stops, Row([moving, progress]), epochs.index(stop))

    def _learned(self, width: int, epoch: int) -> Spec:
        return self._shape(self._view.learned(self._curve(width).network_at(epoch)))

    def _shape(self, boundary: Boundary) -> Spec:
        self.faces += len(boundary.faces)
        if len(self._view.titles) == 2:
            return dict(zip("xy", boundary.path(), strict=True))
        triangles = np.vstack([boundary.faces[:, :3], boundary.faces[:, [0, 2, 3]]])
        return dict(zip("xyzijk", [*boundary.vertices.T, *triangles.T], strict=True))

    def _figure(
        self, title: str, learned: Spec, strategy: str, frames: Sequence[dict[int, Spec]] = ()
    ) -> Figure:
        view, colour = self._view, STRATEGY_COLOURS[strategy]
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
