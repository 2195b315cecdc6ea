"""What to do with a verdict: one network and one way to train it, which the study has scored."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mlp_overlap.comparison import amounts, sentences
from mlp_overlap.comparison.choices import open_to
from mlp_overlap.comparison.comparison import Comparison, rows_of
from mlp_overlap.comparison.patience import losses, shortest_safe
from mlp_overlap.comparison.verdicts import TOO_SHORT, UNCLEAR, direction
from mlp_overlap.plans import Cell, Plan
from mlp_overlap.plans.plan import MAX_REPLICATES
from mlp_overlap.plans.spaces import cell_of, knobs_to_train
from mlp_overlap.plans.strategies import EPOCH, WIDTH, Strategy

_USUAL_PATIENCE = 10
_ONE_ERROR = 0.68  # The confidence of an interval that reaches one standard error each way.
_POWER = 2  # With a margin of error of 1/√2 of the gap, four studies in five would find it.
_MOST_MORE = 25  # Times the replicates. A gap that needs more is too small to estimate them from.


@dataclass(frozen=True)
class Advice:
    """Train with these values of the chosen `knobs` in `setting`, and expect the mean `scores`.

    With a `patience`, stop early and restore the best weights. One as long as the training never
    stops, and only restores.
    """

    strategy: Strategy
    setting: Cell
    knobs: dict[str, Any]
    patience: int | None
    scores: pd.Series


def advise(comparison: Comparison) -> Advice | None:
    """Advise for the leading recipe's middle setting, unless too many networks diverged."""
    lead, plan = comparison.lead, comparison.plan
    if lead.headline.units < 2:
        return None
    strategy, choices = _strategy(lead), rows_of(lead.paired, lead.settings)
    settings = [s for s in lead.settings if s.index in set(choices["setting"])]
    setting = sorted(settings, key=lambda s: s.bayes_error or 0)[len(settings) // 2]
    rows = open_to(rows_of(lead.measures, [setting]), plan, strategy)

    def val_loss(knobs: dict[str, Any]) -> float:
        best = _of(rows, plan, knobs).groupby("replicate")["val_loss"].min()
        return float(best.fillna(math.inf).mean())

    knobs = min(knobs_to_train(plan, sorted(set(rows[WIDTH].tolist())), [strategy]), key=val_loss)
    rows, patience = _of(rows, plan, knobs), None
    if EPOCH in strategy.knobs:
        tried = lead.patience
        tried = _of(rows_of(tried, [setting]), plan, knobs) if len(tried) else tried
        patience = shortest_safe(tried, rows, plan.epochs)
        rows = tried[tried["patience"] == patience] if patience else rows.sort_values("val_loss")
        rows, patience = rows.drop_duplicates("replicate"), patience or plan.epochs
    return Advice(strategy, setting, knobs, patience, rows.mean(numeric_only=True))


def in_words(comparison: Comparison, advice: Advice) -> str:
    """Say what to do in two or three sentences."""
    plan, setting, patience = comparison.plan, advice.setting, advice.patience
    named = {*advice.strategy.knobs, *plan.tune} - {WIDTH}
    values = {name: setting.factors[name] for name in plan.recipe_factors}
    values |= {name: value for name, value in advice.knobs.items() if name in named}
    given = " with " + " and ".join(f"{k} {v}" for k, v in values.items()) if values else ""
    if patience is None:
        how = f"train it for all {plan.epochs:,} epochs"
    elif patience < plan.epochs:
        how = f"stop it early with a patience of {patience}, restoring its best weights"
    else:
        how = f"train it for {plan.epochs:,} epochs, keeping the weights of its best epoch"
    action = f"{sentences.network_of(plan, advice.knobs[WIDTH])}{given}, and {how}."

    problem = [f"{k} {v}" for k, v in setting.factors.items() if k not in plan.recipe_factors]
    which = f"setting {setting.index}" + (f" ({', '.join(problem)})" if problem else "")
    where = (
        f"This is for {which}, where it" if len(comparison.settings) > 1 else "In the study, that"
    )
    measures = dict.fromkeys([plan.score, "test_error"])
    outcome = f"{where} gave {' and '.join(amounts.level(advice.scores[m], m) for m in measures)}."
    if comparison.outcome == TOO_SHORT:
        return f"Run the study again with more epochs. Until then, take {action} {outcome}"
    return f"Take {action} {outcome}{_about_the_usual(comparison.lead, advice)}"


def replicates_to_settle(comparison: Comparison) -> tuple[int, str] | None:
    """Estimate the replicates that would settle an unclear verdict, and say what to expect.

    More splits of a table tell little more, and pooled layouts need more layouts instead.
    """
    verdict, replicates = comparison.headline, comparison.plan.replicates
    if comparison.outcome != UNCLEAR or verdict.unit != "replicate" or verdict.units < 2:
        return None
    margin = verdict.ci_high - verdict.difference
    if not margin or 4 * replicates > MAX_REPLICATES:
        return None
    times = _POWER * (margin / verdict.difference) ** 2 if verdict.difference else math.inf
    if times > min(_MOST_MORE, MAX_REPLICATES / replicates):
        needed = 4 * replicates
        return needed, (
            f"The gap is too small to say how many replicates would settle it. {needed:,} would "
            "halve the interval"
        )
    needed = 10 * math.ceil(times * replicates / 10)
    return (
        needed,
        f"If the gap is as large as it looks, about {needed:,} replicates would settle it",
    )


def _strategy(lead: Comparison) -> Strategy:
    """Take the cheapest strategy whose score is within one standard error of the best."""
    plan = lead.plan
    usable = {s.name: s for s in plan.strategies if not s.hindsight or s.name in plan.pair}
    scores = pd.Series({name: direction(lead.score) * lead.overall[name] for name in usable})
    best = scores.idxmin()
    gaps = {n: lead.judge((n, best), confidence=_ONE_ERROR) for n in scores.dropna().index}
    close = [name for name, gap in gaps.items() if gap.winner == UNCLEAR and gap.units > 1]
    return usable[min(close, key=lambda name: (lead.overall[f"cost_{name}"], scores[name]))]


def _about_the_usual(lead: Comparison, advice: Advice) -> str:
    """Warn of the patience that people reach for, if it clearly did worse in this setting."""
    if (advice.patience or 0) <= _USUAL_PATIENCE:
        return ""
    lost = losses(lead, [advice.setting])
    usual = lost[(lost["patience"] == _USUAL_PATIENCE) & (lost["low"] > 0)] if len(lost) else lost
    if usual.empty:
        return ""
    cost = amounts.gap(usual["mean"].item(), lead.score)
    return f" The usual patience of {_USUAL_PATIENCE} stopped too soon, and lost {cost}."


def _of(rows: pd.DataFrame, plan: Plan, knobs: dict[str, Any]) -> pd.DataFrame:
    cells = pd.Series(
        {knob: cell_of(plan, knob, value) for knob, value in knobs.items()}, dtype=object
    )
    return rows[(rows[list(knobs)] == cells).all(axis="columns")]
