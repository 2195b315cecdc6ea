"""From a study's measures to its choices and its verdicts."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd

from mlp_overlap.comparison import choices as choosing
from mlp_overlap.comparison.choices import PAIR, open_to
from mlp_overlap.comparison.stages import Stage, stage_of
from mlp_overlap.comparison.verdicts import MIXED, TOO_SHORT, Verdict, judge, units_of
from mlp_overlap.measures.intervals import CONFIDENCE, Interval, t_interval
from mlp_overlap.measures.losses import chance_loss
from mlp_overlap.plans import Cell, Plan
from mlp_overlap.plans.strategies import EPOCH, STOPPING, WIDTH

Pair = tuple[str, str]

_PAIR_COLUMNS = "metric", "first", "second", "difference", "ci_low", "ci_high"


@dataclass(frozen=True, eq=False)
class Comparison:
    """Everything that follows from `measures`, which has a row for each network and checkpoint.

    `costs` has each strategy's cost by setting, and `patience` the largest network as stopped by
    each patience. For a user's table, `shared_rows` is the test rows ÷ all other rows, and
    `baselines` holds the test scores of simpler models by `setting`, `replicate` and `baseline`.
    """

    plan: Plan
    settings: Sequence[Cell]
    measures: pd.DataFrame
    costs: pd.DataFrame
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    patience: pd.DataFrame = field(default_factory=pd.DataFrame)
    shared_rows: float = 0.0
    baselines: pd.DataFrame | None = None

    @property
    def score(self) -> str:
        """The measure that verdicts compare."""
        return self.plan.score

    @property
    def strategies(self) -> list[str]:
        return [strategy.name for strategy in self.plan.strategies]

    @cached_property
    def varied(self) -> list[str]:
        """The factors in which these settings differ."""
        return [f for f in self.plan.varied if len({s.factors[f] for s in self.settings}) > 1]

    @cached_property
    def choices(self) -> pd.DataFrame:
        return choosing.choose_with_oracle(self.measures, self.plan)

    @cached_property
    def paired(self) -> pd.DataFrame:
        """The choices of replicates in which both headline strategies chose, so means compare."""
        chose = self.choices["strategy"].isin(self.plan.pair)
        return self.choices[
            chose.groupby([self.choices[key] for key in PAIR]).transform("sum") == 2
        ]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The paired choices and the baselines, each under its name in the column `strategy`."""
        if self.baselines is None:
            return self.paired
        return pd.concat([self.paired, self.baselines.rename(columns={"baseline": "strategy"})])

    def judge(
        self,
        pair: Pair,
        scores: pd.DataFrame | None = None,
        metric: str | None = None,
        confidence: float = CONFIDENCE,
    ) -> Verdict:
        """Judge any pair on any measure, with the interval that suits this study."""
        scores = self._with_layouts(self.scores if scores is None else scores)
        return judge(scores, pair, metric or self.score, self.shared_rows, confidence)

    def mean(self, rows: pd.DataFrame, column: str) -> Interval:
        """Return a column's mean over some of the `scores`, pooled as the verdicts are."""
        return t_interval(units_of(self._with_layouts(rows), column), self.shared_rows)

    def confidence(self, pair: Pair) -> float:
        """Return the confidence of the interval between two strategies.

        The headline's pair was named beforehand. The others allow for the number of pairs, by
        Bonferroni's rule, so that more rivals do not bring more false winners.
        """
        others = math.comb(len(self.strategies), 2) if set(pair) != set(self.plan.pair) else 1
        return 1 - (1 - CONFIDENCE) / others

    @cached_property
    def rivalries(self) -> list[Verdict]:
        """The verdicts between the strategies that a user could follow: those without hindsight."""
        names = [strategy.name for strategy in self.plan.strategies if not strategy.hindsight]
        return [
            self.judge(p, confidence=self.confidence(p)) for p in itertools.combinations(names, 2)
        ]

    @cached_property
    def recipes(self) -> list["Comparison"]:
        """A comparison for each recipe, from the lowest validation loss to the highest.

        Results are averaged over problems, but never over recipes: a user takes only one.
        """
        groups = grouped(self.settings, lambda name: name in self.plan.recipe_factors)
        if len(groups) == 1:
            return [self]
        return sorted(map(self._only, groups), key=lambda recipe: recipe.val_loss)

    @property
    def lead(self) -> "Comparison":
        """The recipe that the headline and the advice are about."""
        return self.recipes[0]

    @cached_property
    def val_loss(self) -> float:
        """The mean over replicates of their lowest validation loss."""
        return float(self.measures.groupby(PAIR)["val_loss"].min().fillna(math.inf).mean())

    @cached_property
    def headline(self) -> Verdict:
        """The leading recipe's verdict, over all its settings."""
        return self.lead.judge(self.plan.pair)

    @cached_property
    def outcome(self) -> str:
        """The whole study in one word: the winner's name, `unclear`, `too_short` or `mixed`."""
        lead, *others = (recipe.overall["verdict"] for recipe in self.recipes)
        return str(lead if lead == TOO_SHORT or set(others) <= {lead} else MIXED)

    @cached_property
    def overall(self) -> dict[str, Any]:
        """The columns of `verdicts`, over all the leading recipe's settings."""
        if self.lead is not self:
            return self.lead.overall
        row = self._summarise(self.settings)
        opposed = set(self.plan.pair) <= set(self.table["verdict"])
        return row | {"verdict": MIXED} if opposed and row["verdict"] != TOO_SHORT else row

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """One row for each setting."""
        return pd.DataFrame(
            {"setting": setting.index, **setting.factors, "bayes_error": setting.bayes_error}
            | self._summarise([setting])
            | {"stage": str(self.stages[setting.index])}
            for setting in self.settings
        )

    @cached_property
    def pooled(self) -> pd.DataFrame | None:
        """Where several layouts were drawn, one row for each value of the other factors."""
        if "layout_seed" not in self.plan.varied:
            return None
        return pd.DataFrame(
            {name: value for name, value in group[0].factors.items() if name != "layout_seed"}
            | {"bayes_error": round(sum(s.bayes_error or 0 for s in group) / len(group), 6)}
            | self._summarise(group)
            for group in grouped(self.settings, lambda name: name != "layout_seed")
        )

    @property
    def table(self) -> pd.DataFrame:
        """The verdicts as they are shown: pooled over layouts, if there are several."""
        return self.verdicts if self.pooled is None else self.pooled

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """One row for each setting and pair: of two strategies, or of one and a baseline."""
        rest = itertools.combinations(self.strategies, 2)
        ours = [self.plan.pair, *(pair for pair in rest if set(pair) != set(self.plan.pair))]
        measured = self.baselines is not None and self.score in self.baselines
        baselines = self.scores["strategy"].unique() if measured else ()
        theirs = [(b, s) for b in baselines if b not in self.strategies for s in self.strategies]
        rows = []
        for setting in self.settings:
            scores = rows_of(self.scores, [setting])
            for pair in (*ours, *theirs):
                confidence = self.confidence(pair) if pair in ours else CONFIDENCE
                verdict = self.judge(pair, scores, confidence=confidence)
                short = self.stages[setting.index].too_short and pair in ours and verdict.units > 1
                rows.append(
                    {
                        "setting": setting.index,
                        **{name: getattr(verdict, name) for name in _PAIR_COLUMNS},
                        "verdict": TOO_SHORT if short else verdict.winner,
                        "confidence": confidence,
                        "provisional": verdict.provisional,
                    }
                )
        return pd.DataFrame(rows)

    @cached_property
    def stages(self) -> dict[int, Stage]:
        """How far the largest network got in each setting."""
        largest = open_to(self.measures, self.plan, STOPPING)
        return {s.index: self.stage(s, rows_of(largest, [s])) for s in self.settings}

    def stage(self, setting: Cell, largest: pd.DataFrame) -> Stage:
        """Read a setting's measures of the largest network, or of the best one if it is tuned."""
        knobs = list(self.plan.chosen_knobs)
        means = largest.groupby([*knobs, EPOCH]).mean(numeric_only=True).dropna(subset="val_loss")
        if means.empty:
            return Stage.OVERLEARNT  # All diverged, and more epochs would not help.
        means = means.xs(means["val_loss"].idxmin()[:-1], level=knobs)
        if self.baselines is None:
            return stage_of(means, "posterior_kl", setting.information or 0, floor=0)
        losses = self.baselines.groupby("baseline")["log_loss"].mean()
        return stage_of(means, "log_loss", losses["commonest class"], floor=losses.min())

    @cached_property
    def failures(self) -> pd.DataFrame:
        chance = chance_loss(self.plan.loss or "cross_entropy", self.settings[0].n_classes)
        return choosing.failures(self.measures, self.plan, chance)

    def _with_layouts(self, rows: pd.DataFrame) -> pd.DataFrame:
        layouts = {s.index: s.factors.get("layout_seed", 0) for s in self.settings}
        return rows.assign(layout=rows["setting"].map(layouts))

    def _only(self, settings: Sequence[Cell]) -> "Comparison":
        names = ("measures", "trials", "patience", "baselines")
        tables = {name: rows_of(t, settings) for name in names if _filled(t := getattr(self, name))}
        return replace(self, settings=settings, **tables)

    def _summarise(self, settings: Sequence[Cell]) -> dict[str, Any]:
        plan, indices = self.plan, [setting.index for setting in settings]
        paired, networks = rows_of(self.paired, settings), rows_of(self.failures, settings)
        verdict = self.judge(plan.pair, paired)
        too_short = any(self.stages[index].too_short for index in indices)
        by = {name: paired[paired["strategy"] == name] for name in self.strategies}
        # What each knob was given by the strategy that is about that knob.
        chosen = {s.knobs[0]: by[s.name][s.knobs[0]] for s in plan.strategies if not s.hindsight}
        widths, epochs = (chosen.get(knob, pd.Series()) for knob in (WIDTH, EPOCH))
        return {
            **{name: rows[self.score].mean() for name, rows in by.items()},
            "difference": verdict.difference,
            "ci_low": verdict.ci_low,
            "ci_high": verdict.ci_high,
            "verdict": TOO_SHORT if too_short and verdict.units > 1 else verdict.winner,
            "provisional": verdict.provisional,
            "too_short": too_short,
            "pairs": verdict.pairs,
            "dropped": len(settings) * plan.replicates - verdict.pairs,
            "ties": verdict.ties,
            "networks": len(networks),
            "diverged": int(networks["diverged"].sum()),
            "stalled": int(networks["stalled"].sum()),
            **{f"median_{knob}": middle(values) for knob, values in chosen.items()},
            "at_narrowest": (widths == networks[WIDTH].min()).mean(),
            "at_widest": (widths == plan.largest_width).mean(),
            "at_first_epoch": (epochs == plan.checkpoint_epochs[0]).mean(),
            "at_last_epoch": (epochs == plan.epochs).mean(),
            **{f"oracle_{name}": rows[f"oracle_{self.score}"].mean() for name, rows in by.items()},
            **self.costs.loc[indices].mean(),
        }


def grouped(settings: Iterable[Cell], counts: Callable[[str], bool]) -> list[list[Cell]]:
    """Gather the settings that agree in every factor that `counts`."""
    groups = defaultdict(list)
    for setting in settings:
        groups[tuple(v for name, v in setting.factors.items() if counts(name))].append(setting)
    return list(groups.values())


def rows_of(table: pd.DataFrame, settings: Iterable[Cell]) -> pd.DataFrame:
    return table[table["setting"].isin([setting.index for setting in settings])]


def _filled(table: pd.DataFrame | None) -> bool:
    return table is not None and len(table) > 0


def middle(values: pd.Series) -> Any:
    """Return a median that is one of the values, and so was really trained."""
    # A ladder with a word on it, such as `full`, is held as text, and still sorts as numbers.
    ranked = values.sort_values().sort_values(
        key=partial(pd.to_numeric, errors="coerce"), kind="stable"
    )
    return ranked.iloc[(len(values) - 1) // 2] if len(values) else math.nan
