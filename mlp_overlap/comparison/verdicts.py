"""Whether `size` or `duration` did better, and how far that can be trusted."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from mlp_overlap.comparison.choices import PAIR
from mlp_overlap.measures.intervals import Interval, t_interval

FIRM_REPLICATES = 20
FIRM_LAYOUTS = 5
_FIRM_UNTIED = 15


@dataclass(frozen=True)
class Verdict:
    """The paired difference `size` − `duration`, with its 95% interval over independent `units`.

    `doubt` says why the verdict is provisional, and is empty if it is not.
    """

    difference: float
    ci_low: float
    ci_high: float
    units: int
    unit: Literal["replicate", "layout", "split"]
    pairs: int
    ties: int
    doubt: str

    @property
    def winner(self) -> Literal["duration", "size", "unclear"]:
        return "duration" if self.ci_low > 0 else "size" if self.ci_high < 0 else "unclear"

    @property
    def lead(self) -> Interval:
        """The winner's advantage, or that of `duration` if there is no winner."""
        if self.winner == "size":
            return Interval(-self.difference, -self.ci_high, -self.ci_low)
        return Interval(self.difference, self.ci_low, self.ci_high)

    @property
    def provisional(self) -> bool:
        return bool(self.doubt)


def differences_of(choices: pd.DataFrame, score: str) -> pd.DataFrame:
    """Return `setting`, `replicate` and `difference`, for the pairs in which both chose."""
    scores = choices.pivot(index=PAIR, columns="strategy", values=score)
    scores = scores.reindex(columns=["size", "duration"])
    return (scores["size"] - scores["duration"]).dropna().rename("difference").reset_index()


def judge(differences: pd.DataFrame, shared_rows: float = 0.0) -> Verdict:
    """Give one verdict on the pairs of one or more settings.

    Pairs are first averaged within each replicate or, if the column `layout` tells several
    apart, within each layout. `shared_rows` is that of `t_interval`.
    """
    layouts = differences["layout"].nunique() if "layout" in differences else 0
    key: Literal["layout", "replicate"] = "layout" if layouts > 1 else "replicate"
    units = differences.groupby(key)["difference"].mean()
    draws = differences.groupby(list({key, "replicate"}))["difference"].mean()
    untied = int((draws != 0).sum())
    unit = "split" if shared_rows else key
    doubt = ""
    if len(draws) < FIRM_REPLICATES:
        doubt = f"fewer than {FIRM_REPLICATES} {'splits' if shared_rows else 'replicates'}"
    elif untied < max(_FIRM_UNTIED, len(draws) / 2):
        doubt = "many ties"
    elif 1 < layouts < FIRM_LAYOUTS:
        doubt = f"fewer than {FIRM_LAYOUTS} layouts"
    ties = int((differences["difference"] == 0).sum())
    return Verdict(*t_interval(units, shared_rows), len(units), unit, len(differences), ties, doubt)
