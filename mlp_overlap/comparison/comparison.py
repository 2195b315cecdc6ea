"""From a sweep's measures to its choices, its verdicts and its headline."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from mlp_overlap.comparison.choices import PAIR, choose_with_oracle, failures
from mlp_overlap.comparison.verdicts import Verdict, differences_of, judge
from mlp_overlap.measures.losses import chance_loss
from mlp_overlap.plans import Plan, Setting
from mlp_overlap.plans.limits import count_weights
from mlp_overlap.search.studies import STRATEGIES


@dataclass(frozen=True, eq=False)
class Comparison:
    """Everything that follows from `measures`: a row for each network at each checkpoint.

    For a user's table, `shared_rows` is the test rows ÷ all other rows, and `baselines` holds
    the test scores of simpler models by `setting`, `replicate` and `baseline`.
    """

    plan: Plan
    settings: Sequence[Setting]
    measures: pd.DataFrame
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    shared_rows: float = 0.0
    baselines: pd.DataFrame | None = None

    @property
    def score(self) -> str:
        """The measure that verdicts compare."""
        return "excess_error" if "excess_error" in self.measures else "test_error"

    @cached_property
    def choices(self) -> pd.DataFrame:
        return choose_with_oracle(self.measures)

    @cached_property
    def paired(self) -> pd.DataFrame:
        """The choices of replicates in which every strategy had one, so that means compare."""
        chosen = self.choices.groupby(PAIR)["strategy"].transform("size")
        return self.choices[chosen == len(STRATEGIES)]

    @cached_property
    def headline(self) -> Verdict:
        """One verdict over all the settings."""
        return self.judge(self.choices)

    @cached_property
    def overall(self) -> dict[str, Any]:
        """The columns of `verdicts`, over all the settings."""
        return self._summarise(self.settings)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """One row for each setting."""
        return pd.DataFrame(
            {"setting": setting.index, **setting.factors, "bayes_error": setting.bayes_error}
            | self._summarise([setting])
            for setting in self.settings
        )

    @property
    def settings_too_short(self) -> int:
        return int(self.verdicts["too_short"].sum())

    @cached_property
    def pooled(self) -> pd.DataFrame | None:
        """Where several layouts were drawn, one row for each value of the other factors."""
        if "layout_seed" not in self.plan.varied:
            return None
        groups: dict[tuple[tuple[str, Any], ...], list[Setting]] = {}
        for setting in self.settings:
            others = tuple(item for item in setting.factors.items() if item[0] != "layout_seed")
            groups.setdefault(others, []).append(setting)
        return pd.DataFrame(
            dict(others)
            | {"bayes_error": round(sum(s.bayes_error or 0 for s in group) / len(group), 6)}
            | self._summarise(group)
            for others, group in groups.items()
        )

    def judge(self, choices: pd.DataFrame, score: str | None = None) -> Verdict:
        """Give one verdict on any of the `choices`, with the interval that suits this study."""
        differences = differences_of(choices, score or self.score)
        layouts = {s.index: s.factors.get("layout_seed", 0) for s in self.settings}
        return judge(
            differences.assign(layout=differences["setting"].map(layouts)), self.shared_rows
        )

    @cached_property
    def _failures(self) -> pd.DataFrame:
        n_classes = self.settings[0].source.n_classes
        return failures(self.measures, chance_loss(self.plan.loss, n_classes))

    def _summarise(self, settings: Sequence[Setting]) -> dict[str, Any]:
        indices = [setting.index for setting in settings]
        paired = self.paired[self.paired["setting"].isin(indices)]
        networks = self._failures[self._failures["setting"].isin(indices)]
        verdict = self.judge(paired)
        by = {strategy: paired[paired["strategy"] == strategy] for strategy in STRATEGIES}
        costs = [self._costs(setting, networks) for setting in settings]
        at_last = (by["duration"]["epoch"] == self.plan.epochs).mean()
        return {
            **{strategy: rows[self.score].mean() for strategy, rows in by.items()},
            "difference": verdict.difference,
            "ci_low": verdict.ci_low,
            "ci_high": verdict.ci_high,
            "verdict": verdict.winner,
            "provisional": verdict.provisional,
            "too_short": bool(at_last > 0.5),
            "pairs": verdict.pairs,
            "dropped": len(settings) * self.plan.replicates - verdict.pairs,
            "ties": verdict.ties,
            "networks": len(networks),
            "diverged": int(networks["diverged"].sum()),
            "stalled": int(networks["stalled"].sum()),
            "median_hidden_units": by["size"]["hidden_units"].median(),
            "median_epoch": by["duration"]["epoch"].median(),
            "at_narrowest": (by["size"]["hidden_units"] == networks["hidden_units"].min()).mean(),
            "at_widest": (by["size"]["hidden_units"] == self.plan.largest_width).mean(),
            "at_first_epoch": (by["duration"]["epoch"] == self.plan.checkpoint_epochs[0]).mean(),
            "at_last_epoch": at_last,
            **{f"oracle_{name}": rows[f"oracle_{self.score}"].mean() for name, rows in by.items()},
            **{f"cost_{name}": sum(c[name] for c in costs) / len(costs) for name in STRATEGIES},
        }

    def _costs(self, setting: Setting, networks: pd.DataFrame) -> dict[str, float]:
        """What one replicate would have trained for each strategy alone: weights × samples seen.

        `duration` pays for every epoch, since it must reach the last one before it can choose.
        """
        source = setting.source
        widths = networks.loc[networks["setting"] == setting.index, "hidden_units"].unique()
        seen = float(source.sizes.train * self.plan.epochs)
        costs = [
            seen * count_weights(source.n_features, w, source.n_classes) for w in sorted(widths)
        ]
        return {"size": sum(costs), "duration": costs[-1], "joint": sum(costs)}
