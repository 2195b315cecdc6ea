"""The score at each value that a user could set: the patience, and any knob that a rival chose."""

from html import escape

import pandas as pd

from mlp_overlap.comparison import patience, summaries
from mlp_overlap.comparison.amounts import scale_of
from mlp_overlap.comparison.choices import lowest, open_to
from mlp_overlap.comparison.comparison import Comparison, rows_of
from mlp_overlap.plans.spaces import cell_of
from mlp_overlap.plans.strategies import Strategy
from mlp_overlap.report.lines import band, line, plain
from mlp_overlap.report.page import Caption, Figure, Row, Section
from mlp_overlap.report.strategies import with_unit
from mlp_overlap.report.theme import axis, colour_of, fine_log_axis, title_of
from mlp_overlap.report.trends import examples_of, key_to_examples


def sections(comparison: Comparison) -> list[Section]:
    return [*_patience(comparison), *_rivals(comparison)]


def _patience(comparison: Comparison) -> list[Section]:
    if not (told := summaries.patiences(comparison)):
        return []
    traces, scale = [], scale_of(comparison.score)
    for position, setting in enumerate(examples_of(comparison).values()):
        if len(rows := patience.losses(comparison, [setting])):
            mean, low, high = (scale * rows[end] for end in ("mean", "low", "high"))
            *edges, means = band(rows["patience"], mean, low, high, colour_of(position))
            hover = "patience %{x}: %{y:.3~r} lost, %{customdata:.0%} of the epochs saved"
            traces += [*edges, means | {"customdata": rows["saved"], "hovertemplate": hover}]
    layout = plain(fine_log_axis("Patience (epochs)"), axis(with_unit("Lost", comparison.score)))
    return [
        Section(
            "How patient to be",
            [
                "EarlyStopping ends training once the validation loss has not improved for as many "
                "epochs as its patience. Too short a patience gives up before the network is done.",
                Row(
                    [Figure("What each patience loses", traces, layout)],
                    key_to_examples(comparison),
                ),
                told[0].table,
                Caption(f"{told[0].caption} Intervals are 95%."),
            ],
        )
    ]


def _rivals(comparison: Comparison) -> list[Section]:
    figures = [_ladder(comparison, s) for s in comparison.plan.strategies if s.values]
    blocks = [
        Row(figures, key_to_examples(comparison)),
        Caption("The largest network after the last epoch. Means over replicates."),
    ]
    return [Section("Along each rival’s ladder", blocks)] if figures else []


def _ladder(comparison: Comparison, strategy: Strategy) -> Figure:
    plan, score, knob = comparison.plan, comparison.score, strategy.knobs[0]
    rungs = [cell_of(plan, knob, value) for value in strategy.values or ()]
    rows, lines = open_to(comparison.measures, plan, strategy), []
    for position, (name, setting) in enumerate(examples_of(comparison).items()):
        own = rows_of(rows, [setting])
        means = pd.Series(lowest(own[own[knob] == rung])[score].mean() for rung in rungs)
        words = pd.Series(escape(str(rung)) for rung in rungs)
        lines.append(line(name, position, words, scale_of(score) * means))
    layout = plain(axis(title_of(knob), type="category"), axis(title_of(score)))
    return Figure(f"The choices open to {strategy.name}", lines, layout)
