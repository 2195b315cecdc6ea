"""The top of a sweep's report: which strategy, by how much, how sure, and what to do."""

from collections.abc import Sequence

from mlp_overlap.comparison import amounts, sentences
from mlp_overlap.comparison.caveats import caveats
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.summaries import summaries
from mlp_overlap.comparison.verdicts import MIXED, TOO_SHORT, UNCLEAR
from mlp_overlap.report.page import Block, Caption, Facts, Notes, Section

_NO_WINNER = {
    UNCLEAR: "The interval holds both zero and real gains.",
    TOO_SHORT: "The figures hold only as far as training went. Raise epochs.",
    MIXED: "No strategy won throughout. The table has each verdict.",
}


def section(comparison: Comparison, notes: Sequence[str]) -> Section:
    plan = comparison.plan
    blocks: list[Block] = [_facts(comparison)] if comparison.headline.units > 1 else []
    blocks += [*sentences.ranking(comparison), Notes([*caveats(comparison), *notes])]
    for table, caption in summaries(comparison):
        blocks += [table, Caption(caption)]
    meanings = "; ".join(
        f"{s.name} is {sentences.phrase_of(plan, s.name)}" for s in plan.strategies
    )
    rule = "Each chooses on validation data, and is scored on test data."
    return Section("", [*blocks, Caption(f"The strategy {meanings}. {rule}")])


def _facts(comparison: Comparison) -> Facts:
    verdict, overall, outcome = comparison.headline, comparison.overall, comparison.outcome
    ahead, metric = verdict.by_mean[0], verdict.metric
    advantage = verdict.advantage(ahead)
    doubt = f" Provisional: {verdict.doubt}." if verdict.provisional else ""
    unit = " points" if amounts.scale_of(metric) > 1 else ""
    means = " and ".join(f"{amounts.number(overall[n], metric)} for {n}" for n in verdict.by_mean)
    return Facts(
        {
            "Which strategy?": (
                outcome.replace("_", " "),
                _NO_WINNER.get(outcome)
                or f"That is {sentences.phrase_of(comparison.plan, ahead)}.",
            ),
            "By how much?": (
                amounts.number(advantage.mean, metric) + unit,
                f"The advantage of {ahead}. Mean {amounts.name_of(metric)} was {means}.",
            ),
            "How sure?": (
                amounts.span(advantage, metric),
                f"The 95% interval, over {verdict.units} {verdict.unit}s.{doubt}",
            ),
            "At what cost?": (
                f"{overall[f'cost_{verdict.first}'] / overall[f'cost_{verdict.second}']:.2g} to 1",
                f"The training that {verdict.first} needs against that of {verdict.second}, in "
                "weights × samples seen.",
            ),
        }
    )
