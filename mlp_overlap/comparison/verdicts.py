"""Which of two contenders did better on a measure, and how far that can be trusted."""

from dataclasses import dataclass

import pandas as pd

from mlp_overlap.comparison.choices import PAIR
from mlp_overlap.measures.intervals import CONFIDENCE, Interval, t_interval

UNCLEAR, TOO_SHORT, MIXED = "unclear", "too_short", "mixed"

FIRM_REPLICATES = 20
FIRM_LAYOUTS = 5
_FIRM_UNTIED = 15


@dataclass(frozen=True)
class Verdict:
    """The paired difference `first` − `second` in `metric`, over independent `units`.

    `doubt` says why the verdict is provisional, and is empty if it is not.
    """

    first: str
    second: str
    metric: str
    difference: float
    ci_low: float
    ci_high: float
    units: int
    unit: str  # replicate, layout or split.
    pairs: int
    ties: int
    doubt: str

    @property
    def winner(self) -> str:
        """The name of the contender that is clearly better, or `unclear`."""
        _, low, high = self.advantage(self.second)
        return self.second if low > 0 else self.first if high < 0 else UNCLEAR

    @property
    def order(self) -> tuple[str, str]:
        """The winner and the loser, or `second` and `first` if there is no winner."""
        won = self.winner == self.first
        return (self.first, self.second) if won else (self.second, self.first)

    @property
    def by_mean(self) -> tuple[str, str]:
        """The two contenders, the one with the better mean first."""
        behind = self.advantage(self.second).mean < 0
        return (self.first, self.second) if behind else (self.second, self.first)

    @property
    def provisional(self) -> bool:
        return bool(self.doubt)

    def advantage(self, name: str) -> Interval:
        """Return how much better the named contender did than the other."""
        if (name == self.second) == (direction(self.metric) > 0):
            return Interval(self.difference, self.ci_low, self.ci_high)
        return Interval(0 - self.difference, 0 - self.ci_high, 0 - self.ci_low)


def direction(metric: str) -> int:
    """Return the sign that turns a measure into one where lower is better."""
    return -1 if metric == "auc" else 1


def units_of(rows: pd.DataFrame, column: str) -> pd.Series:
    """Average a column within each independent unit: the layout if there are several."""
    several = "layout" in rows and rows["layout"].nunique() > 1
    return rows.groupby("layout" if several else "replicate")[column].mean()


def judge(
    scores: pd.DataFrame,
    pair: tuple[str, str],
    metric: str,
    shared_rows: float = 0.0,
    confidence: float = CONFIDENCE,
) -> Verdict:
    """Judge two values of the column `strategy`, in the replicates where both have a score.

    The interval is over `units_of` the differences. `shared_rows` is that of `t_interval`.
    """
    first, second = (scores[scores["strategy"] == name].set_index(PAIR) for name in pair)
    gaps = first.assign(gap=first[metric] - second[metric]).dropna(subset="gap").reset_index()
    units = units_of(gaps, "gap")
    draws = gaps.groupby(list({units.index.name, "replicate"}))["gap"].mean()
    unit = "split" if shared_rows else units.index.name
    doubt = ""
    if len(draws) < FIRM_REPLICATES:
        doubt = f"fewer than {FIRM_REPLICATES} {'splits' if shared_rows else 'replicates'}"
    elif (draws != 0).sum() < max(_FIRM_UNTIED, len(draws) / 2):
        doubt = "many ties"
    elif unit == "layout" and len(units) < FIRM_LAYOUTS:
        doubt = f"fewer than {FIRM_LAYOUTS} layouts"
    interval, ties = t_interval(units, shared_rows, confidence), int((gaps["gap"] == 0).sum())
    return Verdict(*pair, metric, *interval, len(units), unit, len(gaps), ties, doubt)
