"""An analysis in words and tables of text, for the terminal, MLflow and the report alike."""

import math
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from mlp_overlap.analysis.hidden import CORRELATION_EDGES, KINDS, RATIOS
from mlp_overlap.analysis.tables import CORRELATION_BINS, Analysis
from mlp_overlap.plans import Cell


def number(value: float, form: str) -> str:
    """Format a number, or a dash where diverged networks leave none."""
    return format(value, form).replace("-", "−") if math.isfinite(value) else "–"


def name_of(setting: Cell) -> str:
    """Tell a setting from the plan's others."""
    names = [
        f"{name.replace('_', ' ')} {value}" if name != "init_scale" else _initial(value)
        for name, value in setting.factors.items()
    ]
    return ", ".join(names).replace("bayes", "Bayes") or "this plan"


def headline(analysis: Analysis) -> str:
    plan, final, shrunk = analysis.plan, analysis.final, analysis.shrunk
    width = plan.largest_width
    largest = final[final["hidden_units"] == width].dropna(subset="effective_units_60")
    if largest.empty:
        return f"Every network of width {width} diverged. Lower learning_rate."
    if not width:
        return f"With no hidden layer, the squared error ended at {_span(largest['loss'], '.4f')}."
    means = shrunk.groupby("setting")[["hidden_units_kept", "cost"]].mean()
    several = len(analysis.settings) > 1
    return (
        f"After {plan.epochs:,} epochs, a hidden layer of {width} units behaved like "
        f"{_span(largest['effective_units_60'], '.1f')} independent ones. Stopped early and "
        f"shrunk, it kept {_span(means['hidden_units_kept'], '.1f')} units, and its error changed "
        f"by {_span(100 * means['cost'], '+.2f')} percentage points. Each number is a mean of "
        f"{plan.replicates} networks{', and the ranges cover the settings' if several else ''}."
    )


def terms(analysis: Analysis) -> list[str]:
    """Explain how the headline's numbers were found, if it has any."""
    if analysis.shrunk.empty:
        return []
    return [
        "Units that rise and fall together repeat each other. A layer's effective size counts the "
        "independent patterns in its units' outputs, leaving out those with less than 1/60 of the "
        "strongest one's variance. Shrinking removes units for as long as the network's outputs "
        "stay nearly the same."
    ]


def facts(analysis: Analysis, settings: Sequence[Cell]) -> dict[str, tuple[str, str]]:
    """Say, for each setting, how much of the largest layer is used: question → (answer, detail)."""
    width, found = analysis.plan.largest_width, {}
    largest = analysis.final[analysis.final["hidden_units"] == width].set_index("setting")
    shrunk = analysis.shrunk.groupby("setting").mean().reindex(largest.index)
    for setting in settings if width else ():
        size = largest.loc[setting.index, "effective_units_60"]
        kept, cost = shrunk.loc[setting.index, ["hidden_units_kept", "cost"]]
        found[f"Effective size, {name_of(setting)}"] = (
            f"{number(size, '.1f')} of {width}",
            "independent units at the last epoch",
        )
        found[f"Shrunk, {name_of(setting)}"] = (
            f"{number(kept, '.1f')} of {width}",
            f"units kept, for {number(100 * cost, '+.2f')} points of error",
        )
    return found


def caveats(analysis: Analysis) -> list[str]:
    plan, notes = analysis.plan, []
    if lost := int((plan.replicates - analysis.final["networks"]).sum()):
        notes.append(
            f"{lost} of {plan.replicates * len(analysis.final)} networks diverged, and are left "
            "out from then on. Lower learning_rate."
        )
    minima = analysis.at_minimum
    if unfinished := int((minima["epoch"] == plan.epochs).sum()):
        notes.append(
            f"{unfinished} of {len(minima)} curves had their lowest held-out error at the last "
            "epoch, so their minimum may lie later."
        )
    return notes


def summary_table(analysis: Analysis) -> pd.DataFrame:
    final = analysis.final
    keys = final[["setting", "hidden_units"]]
    minima = keys.merge(analysis.at_minimum, how="left").set_axis(final.index)
    varied = {name: final[name].astype(str) for name in analysis.plan.varied}
    return pd.DataFrame(
        varied
        | {"units": final["hidden_units"], "effective": _texts(final["effective_units_60"], ".1f")}
        | {name: _texts(final[name], ".4f") for name in ("noise", "bias2", "variance", "loss")}
        | {"lowest": _texts(minima["loss"], ".4f"), "at": _texts(minima["epoch"], ",.0f")}
    )


def summary_caption(analysis: Analysis) -> str:
    return (
        f"At epoch {analysis.plan.epochs:,}, effective is the number of independent units, and "
        "loss is the squared error, which is the sum of noise, bias2 and variance. The last two "
        "columns give the loss where the held-out error was lowest, and that epoch."
    )


def correlation_table(rows: pd.DataFrame) -> pd.DataFrame:
    """The paper's table 1, from one setting's rows at one epoch."""
    rows = rows[rows["hidden_units"] > 1]
    names = [f"{low:g}–{high:g}" for low, high in pairwise(CORRELATION_EDGES)]
    return pd.DataFrame(
        {"Units": rows["hidden_units"]}
        | {n: _texts(rows[c], ".0%") for n, c in zip(names, CORRELATION_BINS, strict=True)}
        | {"Mean |r|": _texts(rows["mean_correlation"], ".2f")}
    )


def size_table(rows: pd.DataFrame) -> pd.DataFrame:
    """The paper's table 2, with the count of each kind of unit."""
    rows = rows[rows["hidden_units"] > 0]
    return pd.DataFrame(
        {"Units": rows["hidden_units"]}
        | {f"f = {ratio}": _texts(rows[f"effective_units_{ratio}"], ".1f") for ratio in RATIOS}
        | {kind.capitalize(): _texts(rows[f"{kind}_units"], ".1f") for kind in KINDS}
    )


def _initial(init_scale: str | float) -> str:
    return "Glorot weights" if init_scale == "glorot" else f"weights ±{init_scale:g}"


def _texts(values: pd.Series, form: str) -> list[str]:
    return [number(value, form) for value in values]


def _span(values: pd.Series, form: str) -> str:
    return " to ".join(dict.fromkeys(number(end, form) for end in (values.min(), values.max())))
