"""A comparison in plain words that claim only what was tested."""

import math

import pandas as pd

from mlp_overlap.comparison.choices import PAIR
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.measures.intervals import t_interval
from mlp_overlap.plans import Plan

_EDGE_SHARE = 0.25
_OPTIMIZERS = {"adam": "Adam", "momentum": "SGD with momentum", "sgd": "plain SGD"}
_PLURALS = {
    "bayes_error": "overlaps",
    "sigma": "overlaps",
    "cells": "grids",
    "train_size": "training sizes",
    "init_scale": "initial scales",
    "learning_rate": "learning rates",
    "irrelevant_features": "counts of irrelevant features",
    "label_noise": "levels of label noise",
}


def points(fraction: float, sign: str = "") -> str:
    """Write an error in percentage points, with enough digits that a small one is not 0.00."""
    if not math.isfinite(fraction):
        return "–"
    value = 100 * fraction
    text = f"{value:{sign}.1g}" if 0 < abs(value) < 0.005 else f"{value:{sign}.2f}"
    return text.replace("-", "−")


def headline(comparison: Comparison) -> str:
    """State the verdict, its size, its certainty and its scope."""
    verdict, plan = comparison.headline, comparison.plan
    if verdict.units < 2:
        return (
            "No verdict: so many networks diverged that too few pairs are left to compare. "
            "Lower learning_rate."
        )
    width = plan.largest_width
    article = "an" if str(width).startswith("8") or width in {11, 18} else "a"
    duration = f"stopping {article} {width}-unit network early"
    size = f"choosing among widths trained for {plan.epochs:,} epochs"
    measure = comparison.score.replace("_", " ")
    gap, low, high = verdict.lead
    if verdict.winner == "size":
        claim = f"{size} beat {duration}, by {points(gap)} points of {measure}"
    elif verdict.winner == "duration":
        claim = f"{duration} beat {size}, by {points(gap)} points of {measure}"
    else:
        claim = (
            f"it is unclear whether {duration} beats {size}: "
            f"its advantage was {points(gap)} points of {measure}"
        )
    interval = f"95% interval {points(low)} to {points(high)} over {verdict.units} {verdict.unit}s"
    sentence = f"{claim} ({interval}; {scope(comparison)})."
    if comparison.overall["too_short"]:
        sentence = (
            f"training was too short to compare the strategies. As far as it went, {sentence}"
        )
    elif short := comparison.settings_too_short:  # They alone may decide the mean.
        sentence = (
            f"training was too short in {short} of {len(comparison.settings)} settings. "
            f"With those counted, {sentence}"
        )
    provisional = f" Provisional: {verdict.doubt}." if verdict.provisional else ""
    return sentence[0].upper() + sentence[1:] + provisional


def scope(comparison: Comparison) -> str:
    plan = comparison.plan
    decays = plan.weight_decay
    parts = [
        " and ".join(_OPTIMIZERS[name] for name in plan.optimizer),
        "weight decay " + " and ".join(f"{d:g}" for d in decays)
        if any(decays)
        else "no weight decay",
        "this table" if comparison.shared_rows else _problem_scope(plan),
    ]
    counts = [f"{len(plan.factors[f])} {_PLURALS[f]}" for f in plan.varied if f in _PLURALS]
    return ", ".join([*parts, *(["mean of " + " × ".join(counts)] if counts else [])])


def caveats(comparison: Comparison) -> list[str]:
    """List what a reader should know before acting on the verdict."""
    overall, plan, verdicts = comparison.overall, comparison.plan, comparison.verdicts
    notes = _baseline_notes(comparison)
    if short := comparison.settings_too_short:
        where = f" in {short} of {len(verdicts)} settings" if len(verdicts) > 1 else ""
        notes.append(
            f"Training was too short to compare{where}: most choices of duration were the last "
            "checkpoint. Raise epochs."
        )
    if overall["at_first_epoch"] > 0.5:
        notes.append(
            f"{overall['at_first_epoch']:.0%} of the choices of duration were the first "
            "checkpoint. The best epoch may be earlier: add checkpoints."
        )
    if {"size", "duration"} <= set(verdicts["verdict"]):
        among = "settings" if comparison.pooled is None else "single layouts or settings"
        notes.append(f"The winner differs between {among}, which the mean hides.")
    for edge, which in (("at_narrowest", "narrowest"), ("at_widest", "widest")):
        if overall[edge] > _EDGE_SHARE:
            notes.append(
                f"{overall[edge]:.0%} of the choices of size were at the edge, the {which} "
                "network tried. The best width may lie beyond hidden_units."
            )
    for count, fault in (
        ("diverged", "diverged. Their checkpoints from then on were never chosen"),
        ("stalled", "stalled at a training loss far above a narrower network's"),
    ):
        if overall[count]:
            notes.append(f"{overall[count]:,} of {overall['networks']:,} networks {fault}.")
    if dropped := overall["dropped"]:
        total = len(verdicts) * plan.replicates
        notes.append(
            f"{dropped} of {total} pairs were dropped: a strategy had no finite candidate."
        )
    if comparison.headline.winner == "unclear" and comparison.headline.units > 1:
        notes.append("Unclear does not mean equal: the interval holds both zero and real gains.")
    return notes


def verdict_table(comparison: Comparison) -> pd.DataFrame:
    """Return the verdicts as text, errors in percentage points, pooled over layouts if several."""
    rows = comparison.verdicts if comparison.pooled is None else comparison.pooled
    factors = [name for name in comparison.plan.varied if name in rows and name != "bayes_error"]
    table = {name: rows[name].astype(str) for name in factors}
    if rows["bayes_error"].notna().all():
        table["Bayes error"] = rows["bayes_error"].map(points)
    table |= {name: rows[name].map(points) for name in ("size", "duration", "joint")}
    table["size − duration"] = [
        f"{points(row.difference, '+')} ({points(row.ci_low)} to {points(row.ci_high)})"
        for row in rows.itertuples()
    ]
    table["verdict"] = [
        row.verdict + " (too short)" * row.too_short + " (provisional)" * row.provisional
        for row in rows.itertuples()
    ]
    for title, column in (("width", "median_hidden_units"), ("epoch", "median_epoch")):
        table[title] = rows[column].map(lambda value: "–" if pd.isna(value) else f"{value:,.0f}")
    return pd.DataFrame(table)


def table_caption(comparison: Comparison) -> str:
    return (
        f"Mean {comparison.score.replace('_', ' ')} in percentage points, with 95% intervals. "
        "Width and epoch are the median choices of size and of duration."
    )


def baseline_table(comparison: Comparison) -> pd.DataFrame | None:
    """Set the strategies beside the simpler models, on scores that a rare class cannot hide in."""
    if comparison.baselines is None:
        return None
    choices = comparison.choices.rename(columns={"strategy": "baseline"})
    models = pd.concat([choices, comparison.baselines]).groupby("baseline", sort=False)
    means = models[["test_error", "balanced_error", "log_loss"]].mean()
    return pd.DataFrame(
        {
            "model": means.index,
            "test error (%)": means["test_error"].map(points),
            "balanced error (%)": means["balanced_error"].map(points),
            "log loss": means["log_loss"].map("{:.3f}".format),
        }
    ).reset_index(drop=True)


def _baseline_notes(comparison: Comparison) -> list[str]:
    """A baseline is beaten only if some strategy's lead over it excludes zero."""
    if comparison.baselines is None:
        return []
    errors = comparison.choices.pivot(index=PAIR, columns="strategy", values="test_error")
    notes = []
    for name, rows in comparison.baselines.groupby("baseline", sort=False):
        leads = errors.rsub(rows.set_index(PAIR)["test_error"], axis=0).groupby("replicate").mean()
        intervals = [t_interval(leads[s].dropna(), comparison.shared_rows) for s in leads]
        if intervals and not any(interval.low > 0 for interval in intervals):
            best = max(intervals)
            notes.append(
                f"The networks do not beat the {name}: the best strategy's lead in test error is "
                f"{points(best.mean)} points ({points(best.low)} to {points(best.high)})."
            )
    return notes


def _problem_scope(plan: Plan) -> str:
    if plan.problem != "grid":
        return "this mixture" if plan.problem == "mixture" else plan.problem
    if "layout_seed" in plan.varied:
        return "random layouts"
    return "one layout of each grid" if "cells" in plan.varied else "this layout"
