"""A comparison as tables of text, each with the caption that explains it."""

from typing import Any, NamedTuple

import pandas as pd

from mlp_overlap.comparison import amounts, patience, sentences
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.verdicts import TOO_SHORT
from mlp_overlap.measures.estimates import SCORES
from mlp_overlap.measures.intervals import Interval


class Summary(NamedTuple):
    table: pd.DataFrame
    caption: str


def summaries(comparison: Comparison) -> list[Summary]:
    """Return the verdicts, and then the recipes and the baselines if there are any."""
    found = [verdicts(comparison)]
    if len(comparison.recipes) > 1:
        found.append(_recipes(comparison))
    if comparison.baselines is not None:
        found.append(_baselines(comparison.lead))
    return found


def verdicts(comparison: Comparison) -> Summary:
    rows, plan, metric = comparison.table, comparison.plan, comparison.score
    table = {n: rows[n].astype(str) for n in plan.varied if n in rows and n != "bayes_error"}
    if rows["bayes_error"].notna().all():
        table["Bayes error"] = _numbers(rows["bayes_error"], "bayes_error")
    table |= {name: _numbers(rows[name], metric) for name in comparison.strategies}
    table |= _judged(comparison, rows)
    for column in rows.filter(regex="^median_"):
        knob = column.removeprefix("median_")
        title = {"hidden_units": "width", "epoch": "epoch"}.get(knob, f"chosen {knob}")
        table[title] = rows[column].map(_choice)
    unit = " in percentage points" if amounts.scale_of(metric) > 1 else ""
    return Summary(
        pd.DataFrame(table),
        f"Mean {amounts.name_of(metric)}{unit}, with 95% intervals. The last columns give the "
        "median of what each strategy chose.",
    )


def patiences(comparison: Comparison) -> list[Summary]:
    """Return what each patience did in the leading recipe, unless none ever stopped a network."""
    lead, metric = comparison.lead, comparison.score
    if (rows := patience.losses(lead, lead.settings)).empty or not rows["saved"].max():
        return []
    intervals = map(Interval._make, rows[list(Interval._fields)].to_numpy())
    table = {
        "patience": rows["patience"],
        f"{amounts.name_of(metric)} lost": [amounts.with_span(i, metric, "+") for i in intervals],
        "epochs run": rows["stopped"].map("{:,.0f}".format),
        "epochs saved": rows["saved"].clip(upper=0.99).map("{:.0%}".format),
    }
    over = f", averaged over {len(lead.settings)} settings" if len(lead.settings) > 1 else ""
    caption = (
        "What Keras's EarlyStopping would have done to the largest network with each patience, "
        f"against training it to the end and keeping its best checkpoint{over}."
    )
    return [Summary(pd.DataFrame(table), caption)]


def heading(score: str) -> str:
    return amounts.name_of(score) + (" (%)" if amounts.scale_of(score) > 1 else "")


def _recipes(comparison: Comparison) -> Summary:
    recipes = comparison.recipes
    table = {
        "recipe": [sentences.recipe_of(recipe) for recipe in recipes],
        "validation loss": [amounts.number(recipe.val_loss, "val_loss") for recipe in recipes],
    } | _judged(comparison, pd.DataFrame(recipe.overall for recipe in recipes))
    return Summary(pd.DataFrame(table), "Each recipe's own verdict, the best recipe first.")


def _baselines(lead: Comparison) -> Summary:
    """A rare class cannot hide in all of these scores."""
    means = lead.scores.groupby("strategy", sort=False).mean(numeric_only=True)
    table = {"model": means.index} | {
        heading(name): _numbers(means[name], name) for name in means.filter(SCORES)
    }
    caption = "Mean scores of one split's own network under each strategy, and of its baselines."
    if lead.score != "test_error":
        error = lead.judge(lead.plan.pair, metric="test_error")
        gap = amounts.with_span(error.advantage(error.second), "test_error", "+")
        caption += f" In test error, {' − '.join(lead.plan.pair)} was {gap} points."
    return Summary(pd.DataFrame(table), caption)


def _judged(comparison: Comparison, rows: pd.DataFrame) -> dict[str, Any]:
    intervals = map(Interval._make, rows[["difference", "ci_low", "ci_high"]].to_numpy())
    return {
        " − ".join(comparison.plan.pair): [
            amounts.with_span(interval, comparison.score, "+") for interval in intervals
        ],
        "verdict": [
            "too short"
            if verdict == TOO_SHORT
            else verdict + (" (provisional)" if provisional else "")
            for verdict, provisional in zip(rows["verdict"], rows["provisional"], strict=True)
        ],
    }


def _numbers(values: pd.Series, metric: str) -> list[str]:
    return [amounts.number(value, metric) for value in values]


def _choice(value: Any) -> str:
    return value if isinstance(value, str) else "–" if pd.isna(value) else f"{value:,.10g}"
