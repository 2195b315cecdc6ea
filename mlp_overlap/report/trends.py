"""How the strategies fare along one factor of a plan: the numbers behind every comparison chart."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from mlp_overlap.comparison.amounts import scale_of
from mlp_overlap.comparison.choices import open_to
from mlp_overlap.comparison.comparison import Comparison, Pair, grouped, middle, rows_of
from mlp_overlap.comparison.sentences import recipe_of
from mlp_overlap.measures.intervals import Interval
from mlp_overlap.plans import Cell
from mlp_overlap.plans.plan import OVERLAP_KEYS
from mlp_overlap.plans.strategies import EPOCH, WIDTH, Strategy
from mlp_overlap.report.theme import colour_of, title_of

T = TypeVar("T")

_MOST_SHOWN = 8
_PLANE = Strategy("", (WIDTH, EPOCH), "", "")


@dataclass(frozen=True, eq=False)
class Trend:
    """Some settings along the plan's leading factor, averaged over their other factors."""

    comparison: Comparison
    settings: Sequence[Cell]

    @classmethod
    def of(cls, comparison: Comparison) -> "Trend":
        """Return the main trend. Recipes may lie along it, but are never averaged."""
        factors = set(comparison.varied) - {"layout_seed"}
        return cls(comparison, (comparison if len(factors) < 2 else comparison.lead).settings)

    @property
    def recipe(self) -> str:
        """The words for its one recipe, if it leaves others out."""
        whole = len(self.settings) == len(self.comparison.settings)
        return "" if whole else recipe_of(self.comparison.lead)

    @property
    def scope(self) -> str:
        """What to add to a chart's title, if it leaves recipes out or averages over a factor."""
        others = [name for name in self._varied if name != self.factor]
        parts = [f"shown for {self.recipe}"] if self.recipe else []
        parts += [f"mean over {' and '.join(others)}"] if others else []
        return f" ({'; '.join(parts)})" if parts else ""

    @cached_property
    def _varied(self) -> list[str]:
        return [n for n in self.comparison.varied if len({s.factors[n] for s in self.settings}) > 1]

    @cached_property
    def factor(self) -> str | None:
        """The overlap if it varies, else the factor that varies fastest. Layouts are pooled."""
        varied = [name for name in self._varied if name != "layout_seed"]
        return varied[-1] if varied else None

    @property
    def name(self) -> str:
        """What the horizontal axis measures. Overlap is always shown as the Bayes error."""
        return "bayes_error" if self.factor in OVERLAP_KEYS else self.factor or ""

    @property
    def title(self) -> str:
        overlap = self.name == "bayes_error"
        return "Overlap (Bayes error, %)" if overlap else title_of(self.name)

    @cached_property
    def groups(self) -> list[list[Cell]]:
        """The settings at each point, from left to right."""
        groups = grouped(self.settings, lambda name: name == self.factor)
        numbers = self.factor and all(_is_number(g[0].factors[self.factor]) for g in groups)
        return sorted(groups, key=lambda g: g[0].factors[self.factor or ""]) if numbers else groups

    @property
    def averages(self) -> bool:
        """Whether its points are not simply the comparison's settings."""
        return len(self.groups) < len(self.comparison.settings)

    @cached_property
    def bayes_errors(self) -> list[float]:
        return [fmean(s.bayes_error or 0.0 for s in group) for group in self.groups]

    @cached_property
    def values(self) -> list[Any]:
        """Where each point lies: all numbers, or all words."""
        if self.name == "bayes_error":
            return self.bayes_errors
        values = [group[0].factors.get(self.name, "") for group in self.groups]
        return values if all(map(_is_number, values)) else list(map(str, values))

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.values[0], str)

    @property
    def is_logarithmic(self) -> bool:
        spread = self.is_numeric and 0 < 10 * self.values[0] <= self.values[-1]
        return spread and self.name != "bayes_error"

    @property
    def x(self) -> list[Any]:
        return [scale_of(self.name) * value for value in self.values]

    def level(self, strategy: str, column: str) -> pd.DataFrame:
        """Return `mean`, `low` and `high` of a column of the choices, at each point."""
        means = (self.comparison.mean(r[r["strategy"] == strategy], column) for r in self._choices)
        # No measure is negative, though a t interval around a small mean may be.
        return pd.DataFrame(means).clip(lower=0)

    def medians(self, strategy: str, knob: str) -> list[float]:
        """Return the median of what a strategy chose at each point, as the verdicts have it."""
        return [middle(rows.loc[rows["strategy"] == strategy, knob]) for rows in self._choices]

    def difference(self, pair: Pair, column: str) -> pd.DataFrame:
        """Return the same for a pair's difference, just as the verdicts have it."""
        confidence = self.comparison.confidence(pair)
        verdicts = (self.comparison.judge(pair, r, column, confidence) for r in self._choices)
        return pd.DataFrame(Interval(v.difference, v.ci_low, v.ci_high) for v in verdicts)

    @cached_property
    def _choices(self) -> list[pd.DataFrame]:
        return [rows_of(self.comparison.paired, group) for group in self.groups]


def trends_of(comparison: Comparison) -> dict[str, Trend]:
    """Return the main trend, and then those for some values of the other factors."""
    main = Trend.of(comparison)
    parts = _grouped(comparison.settings, ignoring={main.factor, "layout_seed"})
    apart = {name: Trend(comparison, parts[name]) for name in thin(list(parts), _MOST_SHOWN)}
    means = ", ".join(filter(None, [main.recipe, "mean of all settings"]))
    first = next((name for name in apart if parts[name] == list(main.settings)), means)
    return {first: main} | apart


def examples_of(comparison: Comparison) -> dict[str, Cell]:
    """Pick the settings to show in detail, so that a report's size has a bound."""
    cells = _grouped(comparison.settings, ignoring={"layout_seed"})
    settings = [cells[name][0] for name in thin(list(cells), _MOST_SHOWN)]
    return {label_of(setting) or "this setting": setting for setting in settings}


def label_of(setting: Cell, ignoring: Collection[str | None] = ()) -> str:
    return ", ".join(
        f"Bayes error {100 * value:g}%" if name == "bayes_error" else f"{name} {value}"
        for name, value in setting.factors.items()
        if name not in ignoring
    )


def distance_of(comparison: Comparison) -> str:
    """The measure of how good a network's probabilities are."""
    return "posterior_distance" if "posterior_distance" in comparison.measures else "log_loss"


def beside_of(comparison: Comparison) -> str:
    """The measure to show beside the verdict's own."""
    return "test_error" if comparison.score == distance_of(comparison) else distance_of(comparison)


def key_to_examples(comparison: Comparison) -> dict[str, tuple[str, str]]:
    """Return the key to lines that stand for `examples_of` a comparison, in their order."""
    names = examples_of(comparison)
    return {name: ("line", colour_of(i)) for i, name in enumerate(names)} if len(names) > 1 else {}


def plane_of(comparison: Comparison, setting: Cell) -> pd.DataFrame:
    """Return a setting's measures in which only the width and the epoch vary.

    The other knobs have the plan's value or, if they are tuned, the best for the largest width.
    """
    plan = comparison.plan
    rows = open_to(rows_of(comparison.measures, [setting]), plan, _PLANE)
    if not plan.tune:
        return rows
    widest = rows[rows[WIDTH] == plan.largest_width].groupby([*plan.tune, EPOCH], as_index=False)
    means = widest["val_loss"].mean().sort_values("val_loss")
    return rows.merge(means[list(plan.tune)].head(1))


def mean_curves(comparison: Comparison, setting: Cell) -> pd.DataFrame:
    """Average `plane_of` a setting over its replicates, by `hidden_units` and `epoch`."""
    return plane_of(comparison, setting).groupby([WIDTH, EPOCH]).mean(numeric_only=True)


def thin(items: Sequence[T], most: int) -> list[T]:
    """Keep at most `most` evenly spaced items, the first and the last among them."""
    positions = np.linspace(0, len(items) - 1, min(most, len(items)))
    return [items[round(position)] for position in positions]


def _grouped(settings: Sequence[Cell], ignoring: Collection[str | None]) -> dict[str, list[Cell]]:
    groups = grouped(settings, lambda name: name not in ignoring)
    return {label_of(group[0], ignoring): group for group in groups}


def _is_number(value: object) -> bool:
    return type(value) in {int, float}
