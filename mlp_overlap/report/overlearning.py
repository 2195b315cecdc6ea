"""What longer training and more weights do: Verley's figure 1, the replay, and the rule of ten."""

import pandas as pd

from mlp_overlap.comparison.amounts import scale_of
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.replay import replay
from mlp_overlap.plans.strategies import EPOCH, WIDTH
from mlp_overlap.report.boundaries import Curves
from mlp_overlap.report.lines import band, line, plain
from mlp_overlap.report.page import Caption, Figure, Row, Section
from mlp_overlap.report.strategies import with_unit
from mlp_overlap.report.theme import (
    MUTED,
    axis,
    fine_log_axis,
    title_of,
)
from mlp_overlap.report.trends import (
    distance_of,
    examples_of,
    key_to_examples,
    mean_curves,
    plane_of,
    thin,
)

_MOST_POINTS = 100
_MOST_ENDINGS = 20
_USUAL_SAMPLES_PER_WEIGHT = 10


def learning_section(comparison: Comparison) -> Section:
    distance, width = distance_of(comparison), comparison.plan.largest_width
    by_loss, by_epoch = [], []
    for position, (name, setting) in enumerate(examples_of(comparison).items()):
        curve = mean_curves(comparison, setting).loc[width].reset_index()
        curve = curve.iloc[thin(range(len(curve)), _MOST_POINTS)]
        by_loss.append(line(name, position, curve["train_loss"], curve[distance]))
        by_epoch.append(line(name, position, curve["epoch"], curve[distance]))
    y = fine_log_axis(title_of(distance))
    loss = axis("Training loss (falling →)", autorange="reversed", zeroline=False)
    figures = [
        Figure(
            "Against loss" + (" (Verley’s figure 1)" if not comparison.shared_rows else ""),
            by_loss,
            plain(loss, y),
        ),
        Figure("Against time", by_epoch, plain(axis("Epochs", log=True), y)),
    ]
    return Section(
        "Overlearning",
        [
            f"The {width}-unit network as it trains. Where a curve turns upward, the network is "
            "fitting its sample better and the problem worse.",
            Row(figures, key_to_examples(comparison)),
            Caption("Means over replicates. The large dot is each curve’s lowest point."),
        ],
    )


def replay_section(comparison: Comparison) -> Section:
    plan, scale = comparison.plan, scale_of(comparison.score)
    rows = replay(comparison.lead, thin(plan.checkpoint_epochs, _MOST_ENDINGS))
    difference = band(
        rows["epoch"], *(scale * rows[n] for n in ("difference", "ci_low", "ci_high"))
    )
    short = [band(rows["epoch"], *[100 * rows["too_short"]] * 3)[-1]]
    x = axis("Last epoch of training", log=True)
    gap = axis(with_unit(" − ".join(plan.pair), comparison.score))
    share = axis("Share of settings (%)", range=[-3, 103])
    return Section(
        "Had training ended sooner",
        [
            "The verdict depends on how long the networks were allowed to train. Here it is "
            "replayed from the stored curves, as if each checkpoint had been the last.",
            Row(
                [
                    Figure("The headline’s difference", difference, plain(x, gap)),
                    Figure("Too short to compare", short, plain(x, share)),
                ]
            ),
            Caption(
                "The difference has its 95% interval, and is among the widths that were trained."
            ),
        ],
    )


def weights_section(comparison: Comparison, curves: Curves) -> Section:
    plan, score = comparison.plan, comparison.score
    lines, widest = [], []
    for position, (name, setting) in enumerate(examples_of(comparison).items()):
        networks = plane_of(comparison, setting).drop_duplicates(WIDTH).to_dict("records")
        tasks = [curves(setting.index, knobs).task for knobs in networks]
        ratios = pd.Series(t.setting.source.sizes.train / t.architecture.n_weights for t in tasks)
        scores = scale_of(score) * mean_curves(comparison, setting)[score].xs(
            plan.epochs, level=EPOCH
        )
        labels = [f"{width} units" for width in scores.index]
        lines.append(line(name, position, ratios, scores.reset_index(drop=True)) | {"text": labels})
        widest.append(ratios.iloc[-1])
    rule = {
        "type": "line",
        **dict.fromkeys(("x0", "x1"), _USUAL_SAMPLES_PER_WEIGHT),
        **{"yref": "paper", "y0": 0, "y1": 1},
        "line": {"color": MUTED, "width": 1.5, "dash": "dash"},
    }
    x = fine_log_axis("Training samples for each weight (wider networks to the left)")
    layout = plain(x, axis(title_of(score))) | {"shapes": [rule]}
    span = " to ".join(dict.fromkeys(f"{ratio:,.2f}" for ratio in (min(widest), max(widest))))
    return Section(
        "Samples for each weight",
        [
            f"The largest network has {span} training samples for each weight. A common rule of "
            f"thumb asks for {_USUAL_SAMPLES_PER_WEIGHT}.",
            Row(
                [Figure(f"Each width after {plan.epochs:,} epochs", lines, layout)],
                key_to_examples(comparison) | {"the rule of thumb": ("dashed", MUTED)},
            ),
        ],
    )
