"""The top of a sweep's report: which strategy, by how much, how sure, and at what cost."""

from collections.abc import Sequence

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.sentences import points
from mlp_overlap.report.page import Block, Caption, Facts, Notes, Section

_TITLES = {
    "duration": "Tuning the duration beat tuning the size",
    "size": "Tuning the size beat tuning the duration",
    "unclear": "Neither size nor duration was clearly better",
}


def title(comparison: Comparison) -> str:
    verdict = comparison.headline
    if verdict.units < 2:
        return "No verdict on size against duration"
    if comparison.overall["too_short"]:
        return "Training was too short to compare size and duration"
    if comparison.settings_too_short:
        return "Training was too short to compare in some settings"
    hedged = verdict.provisional and verdict.winner != "unclear"
    return _TITLES[verdict.winner] + ", provisionally" * hedged


def section(comparison: Comparison, notes: Sequence[str]) -> Section:
    plan = comparison.plan
    blocks: list[Block] = [_facts(comparison)] if comparison.headline.units > 1 else []
    blocks += [
        Notes([*sentences.caveats(comparison), *notes]),
        sentences.verdict_table(comparison),
        Caption(
            f"{sentences.table_caption(comparison)} The strategy size chooses among "
            f"{plan.n_widths} widths, all trained for {plan.epochs:,} epochs; duration chooses "
            f"when to stop {plan.largest_width} hidden units; joint chooses both. Each chooses on "
            "validation data, and is scored on test data."
        ),
    ]
    if (baselines := sentences.baseline_table(comparison)) is not None:
        blocks += [baselines, Caption("The strategies beside simpler models, on the same splits.")]
    return Section("", blocks)


def _facts(comparison: Comparison) -> Facts:
    verdict, overall = comparison.headline, comparison.overall
    measure = comparison.score.replace("_", " ")
    gap, low, high = verdict.lead
    advice = {
        "duration": "Take the largest network and stop it early.",
        "size": "Choose the width and train it to the end.",
        "unclear": "These data cannot tell the two apart.",
    }[verdict.winner]
    if comparison.settings_too_short:
        advice = "Only as far as training went. Raise epochs."
    doubt = f" Provisional: {verdict.doubt}." if verdict.provisional else ""
    whose = " The figure is size − duration." if verdict.winner == "unclear" else ""
    return Facts(
        {
            "Which strategy?": (verdict.winner, advice),
            "By how much?": (
                f"{points(gap)} points",
                f"Mean {measure} was {points(overall['size'])} for size and "
                f"{points(overall['duration'])} for duration.{whose}",
            ),
            "How sure?": (
                f"{points(low)} to {points(high)}",
                f"The 95% interval, over {verdict.units} {verdict.unit}s.{doubt}",
            ),
            "At what cost?": (
                f"{overall['cost_size'] / overall['cost_duration']:.1f} to 1",
                "The training that size needs against that of duration, in weights × samples seen.",
            ),
        }
    )
