"""What a reader should know before acting on a verdict."""

from collections.abc import Iterator

import pandas as pd

from mlp_overlap.comparison import amounts
from mlp_overlap.comparison.baselines import COMMONEST
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.stages import Stage
from mlp_overlap.comparison.verdicts import UNCLEAR, direction
from mlp_overlap.plans.strategies import WIDTH

_STAGES = {
    Stage.IMPROVING: "Training was too short to compare{where}: the largest network was still "
    "improving. Raise epochs.",
    Stage.PLATEAU: "Training was too short to compare{where}: the largest network was still on a "
    "plateau, far from what can be learnt. Raise epochs, or try another learning_rate.",
    Stage.LEVELLED: "There was no overfitting to prevent{where}: the largest network learnt, and "
    "then levelled off without getting worse.",
}


def caveats(comparison: Comparison) -> list[str]:
    """List the caveats of the leading recipe, and the networks of any recipe that failed."""
    lead = comparison.lead
    return [*_baselines(lead), *_stages(lead), *_edges(lead), *_failures(comparison)]


def _stages(lead: Comparison) -> Iterator[str]:
    stages = list(lead.stages.values())
    for stage, note in _STAGES.items():
        if count := stages.count(stage):
            where = f" in {count} of {len(stages)} settings" if len(stages) > 1 else ""
            yield note.format(where=where)


def _edges(lead: Comparison) -> Iterator[str]:
    """A strategy that often takes the end of its ladder might have done better beyond it."""
    overall, narrowest = lead.overall, lead.measures[WIDTH].min()
    if (share := overall["at_first_epoch"]) > 0.5:
        yield (
            f"{share:.0%} of the chosen epochs were the first checkpoint. An earlier one may be "
            "better: add checkpoints."
        )
    widths = lead.measures[WIDTH].nunique()
    often, has_middle = max(1.5 / widths, 0.25), widths > 2
    if (share := overall["at_narrowest"]) > often and narrowest > 0 and has_middle:
        yield (
            f"{share:.0%} of the chosen widths were {narrowest}, the narrowest tried. An even "
            "simpler model may do as well."
        )
    if (share := overall["at_widest"]) > often and has_middle:
        yield (
            f"{share:.0%} of the chosen widths were {lead.plan.largest_width}, the widest tried. "
            "A wider network may do better: add one to hidden_units."
        )
    for strategy in lead.plan.strategies:
        chosen = lead.paired.loc[lead.paired["strategy"] == strategy.name, strategy.knobs[0]]
        values = strategy.values or ()
        if len(values) > 2 and all(type(value) in {int, float} for value in values):
            chosen = pd.to_numeric(chosen, errors="coerce")  # A word among them makes all words.
            ends = {"lowest": min(values), "highest": max(values)}
            for which, end in ends.items():
                if end and (share := (chosen == end).mean()) > 0.5:
                    yield (
                        f"{share:.0%} of the choices of {strategy.name} were {end:g}, the {which} "
                        "tried. A value beyond it may do better."
                    )


def _failures(comparison: Comparison) -> Iterator[str]:
    totals = comparison.verdicts[["networks", "diverged", "stalled", "dropped", "pairs"]].sum()
    for count, fault in (
        ("diverged", "diverged. Their checkpoints from then on were never chosen"),
        ("stalled", "stalled at a training loss far above a narrower network's"),
    ):
        if totals[count]:
            yield f"{totals[count]:,} of {totals['networks']:,} networks {fault}."
    if dropped := totals["dropped"]:
        yield (
            f"{dropped} of {dropped + totals['pairs']} pairs were dropped, because all the "
            "networks of one strategy had diverged."
        )


def _baselines(lead: Comparison) -> Iterator[str]:
    """Strategies are hardly worth comparing if the best of them does no better than guessing."""
    if lead.baselines is None or lead.headline.units < 2:
        return
    metric = lead.score if lead.score in lead.baselines else "log_loss"
    means = lead.paired.groupby("strategy")[metric].mean()
    best = str((direction(metric) * means).idxmin())
    verdict = lead.judge((COMMONEST, best), metric=metric)
    advantage = verdict.advantage(verdict.order[0])
    gap = f"{amounts.gap(advantage.mean, metric)} ({amounts.span(advantage, metric)})"
    if verdict.winner == verdict.first:
        yield f"The commonest class beat the networks' best strategy, by {gap}."
    elif verdict.winner == UNCLEAR:
        yield (
            "It is unclear whether the networks beat the commonest class: "
            f"their advantage was {gap}."
        )
