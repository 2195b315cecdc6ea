"""What longer training and more weights do: Verley's figure 1, the replay, and the rule of ten."""

import pandas as pd

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.replay import replay
from mlp_overlap.plans import Setting
from mlp_overlap.plans.limits import count_weights
from mlp_overlap.report.page import Caption, Figure, Row, Section
from mlp_overlap.report.theme import (
    INK,
    MUTED,
    STRATEGY_COLOURS,
    Spec,
    axes,
    axis,
    colour_of,
    faded,
    fine_log_axis,
    title_of,
)
from mlp_overlap.report.trends import distance_of, examples_of, mean_curves, thin

_MOST_POINTS = 100
_MOST_ENDINGS = 20
_USUAL_SAMPLES_PER_WEIGHT = 10


def learning_section(comparison: Comparison) -> Section:
    distance, width = distance_of(comparison), comparison.plan.largest_width
    by_loss, by_epoch = [], []
    for position, (name, setting) in enumerate(examples_of(comparison).items()):
        curve = mean_curves(comparison, setting).loc[width].reset_index()
        curve = curve.iloc[thin(range(len(curve)), _MOST_POINTS)]
        by_loss.append(_line(name, position, curve["train_loss"], curve[distance]))
        by_epoch.append(_line(name, position, curve["epoch"], curve[distance]))
    y = fine_log_axis(title_of(distance))
    loss = axis("Training loss (falling →)", autorange="reversed", zeroline=False)
    figures = [
        Figure("Against loss (Verley’s figure 1)", by_loss, _plain(loss, y)),
        Figure("Against time", by_epoch, _plain(axis("Epochs", log=True), y)),
    ]
    return Section(
        "Overlearning",
        [
            f"The {width}-unit network as it trains. Where a curve turns upward, the network is "
            "fitting its sample better and the problem worse.",
            Row(figures, _key(comparison)),
            Caption("Means over replicates. The large dot is each curve’s lowest point."),
        ],
    )


def replay_section(comparison: Comparison) -> Section:
    rows = replay(comparison, thin(comparison.plan.checkpoint_epochs, _MOST_ENDINGS))
    low, mean, high = (100 * rows[name] for name in ("ci_low", "difference", "ci_high"))
    edge = {"x": rows["epoch"], "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    line = {"x": rows["epoch"], "name": "", "mode": "lines+markers", "marker": {"size": 5}}
    difference = [
        edge | {"y": low},
        edge | {"y": high, "fill": "tonexty", "fillcolor": faded(INK, 0.13)},
        line | {"y": mean, "line": {"color": INK}},
    ]
    colour = STRATEGY_COLOURS["duration"]
    unstopped = [line | {"y": 100 * rows["at_last_epoch"], "line": {"color": colour}}]
    x = axis("Last epoch of training", log=True)
    gap, share = axis("size − duration (points)"), axis("Share of choices (%)", range=[-3, 103])
    return Section(
        "Had training ended sooner",
        [
            "The verdict depends on how long the networks were allowed to train. Here it is "
            "replayed from the stored curves, as if each checkpoint had been the last.",
            Row(
                [
                    Figure("Advantage of duration", difference, _plain(x, gap)),
                    Figure("Duration took the last epoch", unstopped, _plain(x, share)),
                ]
            ),
            Caption(
                "The headline’s difference and its 95% interval, among the widths that were "
                "trained. Above zero, duration is ahead. Where it mostly took the last epoch, "
                "training was too short to compare."
            ),
        ],
    )


def weights_section(comparison: Comparison) -> Section:
    plan, score = comparison.plan, comparison.score
    lines = []
    for position, (name, setting) in enumerate(examples_of(comparison).items()):
        errors = 100 * mean_curves(comparison, setting)[score].xs(plan.epochs, level="epoch")
        ratio = pd.Series([_samples_per_weight(setting, width) for width in errors.index])
        labels = [f"{width} units" for width in errors.index]
        lines.append(_line(name, position, ratio, errors.reset_index(drop=True)) | {"text": labels})
    rule = {
        "type": "line",
        **dict.fromkeys(("x0", "x1"), _USUAL_SAMPLES_PER_WEIGHT),
        **{"yref": "paper", "y0": 0, "y1": 1},
        "line": {"color": MUTED, "width": 1.5, "dash": "dash"},
    }
    x = fine_log_axis("Training samples for each weight (wider networks to the left)")
    layout = _plain(x, axis(title_of(score))) | {"shapes": [rule]}
    ratios = [_samples_per_weight(s, plan.largest_width) for s in comparison.settings]
    span = " to ".join(dict.fromkeys(f"{ratio:,.2f}" for ratio in (min(ratios), max(ratios))))
    return Section(
        "Samples for each weight",
        [
            f"The {plan.largest_width}-unit network has {span} training samples for each weight. "
            f"The usual rule, which Verley questions, asks for {_USUAL_SAMPLES_PER_WEIGHT}.",
            Row(
                [Figure(f"Each width after {plan.epochs:,} epochs", lines, layout)],
                _key(comparison) | {"the usual rule": ("dashed", MUTED)},
            ),
        ],
    )


def _samples_per_weight(setting: Setting, width: int) -> float:
    source = setting.source
    return source.sizes.train / count_weights(source.n_features, width, source.n_classes)


def _line(name: str, position: int, x: pd.Series, y: pd.Series) -> Spec:
    return {
        "name": name,
        "x": x,
        "y": y,
        "mode": "lines+markers",
        "line": {"color": colour_of(position), "width": 2},
        "marker": {"size": 4 + 7 * (y == y.min()), "opacity": 1, "line": {"width": 0}},
    }


def _key(comparison: Comparison) -> dict[str, tuple[str, str]]:
    names = examples_of(comparison)
    return {name: ("line", colour_of(i)) for i, name in enumerate(names)} if len(names) > 1 else {}


def _plain(x: Spec, y: Spec) -> Spec:
    return axes(x, y, showlegend=False, hoverlabel={"namelength": -1})
