"""How the strategies fare along one factor of a plan: the numbers behind every comparison chart."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.measures.intervals import t_interval
from mlp_overlap.plans import Setting
from mlp_overlap.plans.plan import OVERLAP_KEYS
from mlp_overlap.report.theme import scale_of, title_of
from mlp_overlap.search.studies import STRATEGIES

T = TypeVar("T")

_MOST_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Trend:
    """Some settings along the plan's leading factor, averaged over their other factors."""

    comparison: Comparison
    settings: Sequence[Setting]

    @cached_property
    def factor(self) -> str | None:
        """The overlap if it varies, else the factor that varies fastest. Layouts are pooled."""
        varied = [name for name in self.comparison.plan.varied if name != "layout_seed"]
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
    def groups(self) -> list[list[Setting]]:
        """The settings at each point, from left to right."""
        groups = defaultdict(list)
        for setting in self.settings:
            groups[setting.factors.get(self.factor or "", "")].append(setting)
        words = any(isinstance(value, str) for value in groups)
        return [groups[value] for value in (groups if words else sorted(groups))]

    @property
    def averages(self) -> bool:
        """Whether a point stands for several settings."""
        return len(self.groups) < len(self.settings)

    @cached_property
    def bayes_errors(self) -> list[float]:
        return [fmean(s.bayes_error or 0.0 for s in group) for group in self.groups]

    @cached_property
    def values(self) -> list[Any]:
        """Where each point lies: all numbers, or all words."""
        if self.name == "bayes_error":
            return self.bayes_errors
        values = [group[0].factors.get(self.name, "") for group in self.groups]
        return list(map(str, values)) if any(isinstance(v, str) for v in values) else values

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
        # No measure is negative, though a t interval around a small mean may be.
        return self._intervals(self._units[strategy][column]).clip(lower=0)

    def difference(self, column: str) -> pd.DataFrame:
        """Return the same for the paired difference `size` − `duration`."""
        return self._intervals(self._units["size"][column] - self._units["duration"][column])

    @cached_property
    def _units(self) -> dict[str, pd.DataFrame]:
        """Means by point and independent unit, over whole pairs, just as the verdicts take them."""
        points = {s.index: point for point, group in enumerate(self.groups) for s in group}
        layouts = {s.index: s.factors.get("layout_seed") for s in self.settings}
        rows = self.comparison.paired[self.comparison.paired["setting"].isin(points)]
        several = "layout_seed" in self.comparison.plan.varied
        rows = rows.assign(
            point=rows["setting"].map(points),
            unit=rows["setting"].map(layouts) if several else rows["replicate"],
        )
        return {
            name: rows[rows["strategy"] == name].groupby(["point", "unit"]).mean(numeric_only=True)
            for name in STRATEGIES
        }

    def _intervals(self, units: pd.Series) -> pd.DataFrame:
        points, values = units.index.get_level_values("point"), units.to_numpy()
        return pd.DataFrame(
            t_interval(values[points == point], self.comparison.shared_rows)
            for point in range(len(self.groups))
        )


def trends_of(comparison: Comparison) -> dict[str, Trend]:
    """Return the trend over all settings, then those for some values of the other factors."""
    overall = Trend(comparison, comparison.settings)
    parts = _grouped(comparison.settings, ignoring={overall.factor, "layout_seed"})
    apart = {name: Trend(comparison, parts[name]) for name in thin(list(parts), _MOST_SHOWN)}
    return {"mean of all settings": overall} | (apart if len(parts) > 1 else {})


def examples_of(comparison: Comparison) -> dict[str, Setting]:
    """Pick the settings to show in detail, so that a report's size has a bound."""
    cells = _grouped(comparison.settings, ignoring={"layout_seed"})
    settings = [cells[name][0] for name in thin(list(cells), _MOST_SHOWN)]
    return {label_of(setting) or "this setting": setting for setting in settings}


def label_of(setting: Setting, ignoring: Collection[str | None] = ()) -> str:
    return ", ".join(
        f"Bayes error {100 * value:g}%" if name == "bayes_error" else f"{name} {value}"
        for name, value in setting.factors.items()
        if name not in ignoring
    )


def distance_of(comparison: Comparison) -> str:
    """The measure of how good a network's probabilities are."""
    return "posterior_distance" if "posterior_distance" in comparison.measures else "log_loss"


def mean_curves(comparison: Comparison, setting: Setting) -> pd.DataFrame:
    """Average a setting's measures over its replicates, by `hidden_units` and `epoch`."""
    rows = comparison.measures[comparison.measures["setting"] == setting.index]
    return rows.groupby(["hidden_units", "epoch"]).mean()


def thin(items: Sequence[T], most: int) -> list[T]:
    """Keep at most `most` evenly spaced items, the first and the last among them."""
    positions = np.linspace(0, len(items) - 1, min(most, len(items)))
    return [items[round(position)] for position in positions]


def _grouped(
    settings: Sequence[Setting], ignoring: Collection[str | None]
) -> dict[str, list[Setting]]:
    groups = defaultdict(list)
    for setting in settings:
        groups[label_of(setting, ignoring)].append(setting)
    return groups
