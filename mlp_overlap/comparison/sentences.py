"""A comparison's verdict in plain words that claim only what was tested."""

from mlp_overlap.comparison import amounts
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.verdicts import MIXED, TOO_SHORT, UNCLEAR, direction
from mlp_overlap.plans import Plan

_OPTIMIZERS = {"adam": "Adam", "momentum": "SGD with momentum", "sgd": "plain SGD"}
_PLURALS = {
    "bayes_error": "overlaps",
    "sigma": "overlaps",
    "cells": "grids",
    "train_size": "training sizes",
    "irrelevant_features": "counts of irrelevant features",
    "label_noise": "levels of label noise",
}


def title(comparison: Comparison) -> str:
    """Give the outcome in a few words, for the top of a page or a chart."""
    verdict, (first, second) = comparison.headline, comparison.plan.pair
    if verdict.units < 2:
        return f"No verdict on {first} against {second}"
    if comparison.outcome == TOO_SHORT:
        everywhere = comparison.lead.verdicts["too_short"].all()
        return "Training was too short to compare " + (
            f"{first} and {second}" if everywhere else "in some settings"
        )
    if comparison.outcome == MIXED:
        return f"Mixed verdict on {first} against {second}"
    if comparison.outcome == UNCLEAR:
        return f"Neither {first} nor {second} was clearly better"
    winner, loser = verdict.by_mean
    hedge = ", provisionally" if verdict.provisional else ""
    return f"Tuning the {winner} beat tuning the {loser}{hedge}"


def headline(comparison: Comparison) -> str:
    """State the verdict, its size, its certainty and its scope."""
    verdict, lead = comparison.headline, comparison.lead
    if verdict.units < 2:
        return (
            "No verdict: so many networks diverged that too few pairs are left to compare. "
            "Lower learning_rate."
        )
    ahead, behind = (phrase_of(comparison.plan, name) for name in verdict.by_mean)
    advantage = verdict.advantage(verdict.by_mean[0])
    gap = amounts.gap(advantage.mean, verdict.metric)
    if verdict.winner == UNCLEAR:
        claim = f"it is unclear whether {ahead} beats {behind}: its advantage was {gap}"
    else:
        claim = f"{ahead} beat {behind}, by {gap}"
    interval = f"95% interval {amounts.span(advantage, verdict.metric)}"
    sentence = f"{claim} ({interval} over {verdict.units} {verdict.unit}s; {scope(lead)})."
    if lead is not comparison:
        sentence = f"with {recipe_of(lead)}, which had the lowest validation loss, {sentence}"
    opening, joint = _opening(comparison)
    sentence = joint + sentence
    known = _what_is_known(lead) if comparison.outcome == UNCLEAR else []
    doubt = f"Provisional: {verdict.doubt}." if verdict.provisional else ""
    return " ".join(filter(None, [opening, sentence[0].upper() + sentence[1:], *known, doubt]))


def ranking(comparison: Comparison) -> list[str]:
    """Rank the strategies if there are rivals, naming only the gaps that are clear."""
    lead, metric = comparison.lead, comparison.score
    names = [strategy.name for strategy in lead.plan.strategies if not strategy.hindsight]
    if len(names) < 3 or lead.headline.units < 2 or comparison.outcome == TOO_SHORT:
        return []
    names.sort(key=lambda name: direction(metric) * lead.overall[name])
    scores = ", ".join(f"{name} {amounts.number(lead.overall[name], metric)}" for name in names)
    wins = [" beat ".join(v.by_mean) for v in lead.rivalries if v.winner != UNCLEAR]
    if len(wins) < len(lead.rivalries):
        wins.append("and no other gap is clear" if wins else "no gap is clear")
    doubt = ", provisionally" if lead.headline.provisional else ""
    return [
        f"Ranked by mean {amounts.name_of(metric)}{doubt}: {scores}. Allowing for the "
        f"number of pairs, {', '.join(wins)}."
    ]


def phrase_of(plan: Plan, name: str) -> str:
    """Say what a strategy does in this plan."""
    (strategy,) = (strategy for strategy in plan.strategies if strategy.name == name)
    network = network_of(plan, plan.largest_width)
    return strategy.phrase.format(network=network, epochs=f"{plan.epochs:,} epochs")


def network_of(plan: Plan, width: int) -> str:
    if plan.model:
        return f"your model at size {width}"
    article = "an" if str(width).startswith("8") or width in {11, 18} else "a"
    return f"{article} {width}-unit network" if width else "a linear model"


def recipe_of(recipe: Comparison) -> str:
    factors = recipe.settings[0].factors
    return " and ".join(f"{name} {factors[name]}" for name in recipe.plan.recipe_factors)


def scope(recipe: Comparison) -> str:
    """Name what one recipe's verdict holds for."""
    plan = recipe.plan
    knobs = plan.knobs(recipe.settings[0].factors)
    moved = {k for s in plan.strategies if s.name in plan.pair for k in s.knobs} | {*plan.tune}
    depth, activation, decay = knobs["hidden_layers"], knobs["activation"], knobs["weight_decay"]
    words = {
        "hidden_layers": f"{depth} hidden layers" if depth > 1 else "",
        "activation": {"relu": "ReLU", "sigmoid": ""}.get(activation, activation),
        "optimizer": _OPTIMIZERS.get(knobs["optimizer"], "its own optimizer"),
        "weight_decay": f"weight decay {decay:g}"
        if decay
        else {0: "no weight decay"}.get(decay, ""),
    }
    counts = [f"{len(plan.factors[f])} {_PLURALS[f]}" for f in recipe.varied if f in _PLURALS]
    parts = [
        *(text for knob, text in words.items() if knob not in moved),
        *(f"tuned {knob}" for knob in plan.tune),
        _problem_scope(plan),
        "mean of " + " × ".join(counts) if counts else "",
    ]
    return ", ".join(filter(None, parts))


def _opening(comparison: Comparison) -> tuple[str, str]:
    """Return any reason not to take the mean at its word, and the words that lead on to it."""
    lead = comparison.lead
    short, total = lead.verdicts["too_short"].sum(), len(lead.settings)
    if short == total:
        return "Training was too short to compare the strategies.", "as far as it went, "
    if short:
        return f"Training was too short in {short} of {total} settings.", "with those counted, "
    if lead.outcome == MIXED:
        return "The verdict is mixed: the winner differs between settings.", "on average, "
    if comparison.outcome == MIXED:
        return "The verdict is mixed: the recipes did not all get the same one.", ""
    return "", ""


def _what_is_known(lead: Comparison) -> list[str]:
    """Say what an unclear verdict does rule out, and what else there is to go by."""
    verdict = lead.headline
    costs = {name: lead.overall[f"cost_{name}"] for name in lead.plan.pair}
    cheap, dear = sorted(costs, key=costs.__getitem__)
    if verdict.ties == verdict.pairs:
        known = f"The two scored the same in every {verdict.unit}."
    else:
        most = [amounts.gap(verdict.advantage(n).high, verdict.metric) for n in verdict.by_mean]
        known = (
            f"A lead of more than {most[0]} for {verdict.by_mean[0]}, or {most[1].split()[0]} for "
            f"{verdict.by_mean[1]}, is ruled out at 95%."
        )
    if (ratio := costs[dear] / costs[cheap]) < 1.05:
        return [known, "They cost about the same."]
    return [known, f"Tuning the {cheap} is cheaper: {dear} needs {ratio:.1f} times the training."]


def _problem_scope(plan: Plan) -> str:
    if plan.problem != "grid":
        return f"this {plan.problem}" if plan.problem in {"mixture", "table"} else plan.problem_name
    if "layout_seed" in plan.varied:
        return "random layouts"
    return "one layout of each grid" if "cells" in plan.varied else "this layout"
