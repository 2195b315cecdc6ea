"""The paper's claims, each put to an analysis that repeats its experiment."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlp_overlap.analysis.tables import CORRELATION_BINS, Analysis

_WIDTHS = [0, 5, 10, 15, 35, 60]
_SCALES = (1.0, 0.01)
_LAST_PLOTTED = 750
_TABLE_2 = pd.Series({15: 12, 35: 26, 60: 20})  # Its row for f = 10.

# Whether a claim holds in our means, and the figure that says so.
Finding = tuple[bool, str]


@dataclass(frozen=True)
class _Run:
    """One initialisation's curves, with the width as the index."""

    curves: pd.DataFrame

    def at(self, epoch: int = _LAST_PLOTTED) -> pd.DataFrame:
        return self.curves[self.curves["epoch"] == epoch]

    @property
    def final(self) -> pd.DataFrame:
        return self.at(self.curves["epoch"].max())

    @property
    def minima(self) -> pd.DataFrame:
        plotted = self.curves[self.curves["epoch"] <= _LAST_PLOTTED]
        return plotted.sort_values("paper_error").groupby(level=0).head(1).sort_index()


def repeats_the_paper(analysis: Analysis) -> bool:
    plan = analysis.plan
    return (
        (plan.problem, plan.activation, plan.ladder()) == ("waveform", "tanh", _WIDTHS)
        and (plan.varied, set(plan.init_scale)) == (("init_scale",), set(_SCALES))
        and {50, _LAST_PLOTTED} <= set(plan.checkpoint_epochs)
        and bool((analysis.curves["networks"] == plan.replicates).all())
    )


def claims_table(analysis: Analysis) -> pd.DataFrame:
    """Judge each claim from both initialisations, since the paper seldom says which it used."""
    curves = analysis.curves.set_index("hidden_units")
    large, small = (_Run(curves[curves["init_scale"] == scale]) for scale in _SCALES)
    rows = [[claim, *(_said(test(run)) for run in (large, small))] for claim, test in _CLAIMS]
    for claim, measure, sign in _CLAIMS_FOR_SMALL_WEIGHTS:
        before, after = measure(large), measure(small)
        rows.append([claim, f"{before:.3g}", _said((sign * (after - before) > 0, f"{after:.3g}"))])
    return pd.DataFrame(rows, columns=["The paper", "From ±1", "From ±0.01"])


def tally(table: pd.DataFrame) -> str:
    held = table.map(lambda answer: answer.startswith("Yes:")).any(axis="columns").sum()
    return f"{held} of the paper's {len(table)} claims hold from at least one initialisation."


def _said(finding: Finding) -> str:
    return f"{'Yes' if finding[0] else 'No'}: {finding[1]}"


def _weak_correlations(run: _Run) -> Finding:
    share = run.final.loc[[5, 15, 35], CORRELATION_BINS[-1]].mean()
    return share <= 0.01, f"{share:.0%}"


def _some_are(kind: str) -> Callable[[_Run], Finding]:
    def test(run: _Run) -> Finding:
        count = run.final.loc[15, f"{kind}_units"]
        return count >= 1, f"{count:.1f} of 15"

    return test


def _below_potential(run: _Run) -> Finding:
    sizes = run.final.loc[_TABLE_2.index, "effective_units_10"]
    return bool((sizes <= sizes.index - 1).all()), f"{sizes[60]:.1f} of 60"


def _table_2(run: _Run) -> Finding:
    sizes = run.final.loc[_TABLE_2.index, "effective_units_10"]
    close = np.allclose(sizes, _TABLE_2, rtol=0.25)
    return close, ", ".join(f"{size:.0f}" for size in sizes)


def _fewer_when_wider(run: _Run) -> Finding:
    narrow, wide = run.final.loc[[35, 60], "effective_units_60"]
    return wide < narrow, f"{wide:.1f}, {narrow:.1f}"


def _minimum_near_100(run: _Run) -> Finding:
    epoch = run.minima["epoch"].median()
    return 50 <= epoch <= 200, f"at {epoch:.0f}"


def _peaks(values: Callable[[_Run], pd.Series], *widths: int) -> Callable[[_Run], Finding]:
    """Claim that `values` is highest at one of `widths`."""

    def test(run: _Run) -> Finding:
        width = values(run).idxmax()
        return width in widths, f"{width} units"

    return test


def _climbs(values: Callable[[_Run], pd.Series]) -> Callable[[_Run], Finding]:
    """Claim that `values` is above zero at every width with a hidden layer."""

    def test(run: _Run) -> Finding:
        rises = values(run).drop(0, errors="ignore").dropna() > 0
        return bool(rises.all()), f"{rises.sum()} of {len(rises)}"

    return test


_CLAIMS: list[tuple[str, Callable[[_Run], Finding]]] = [
    ("At most 1% of pairs have |r| ≥ 0.5", _weak_correlations),
    ("Some units end constant", _some_are("constant")),
    ("Some units end binary", _some_are("binary")),
    ("Effective size < width (f = 10)", _below_potential),
    ("15, 35, 60 units count as 12, 26, 20 (f = 10)", _table_2),
    ("60 units count as fewer than 35 (f = 60)", _fewer_when_wider),
    ("Held-out error is lowest near epoch 100", _minimum_near_100),
    ("5 units reach the lowest error", _peaks(lambda run: -run.minima["paper_error"], 5)),
    (
        "Each widening raises the final error",
        _climbs(lambda r: r.at()["paper_error"].drop(0).diff()),
    ),
    (
        "10 or 15 units overlearn most",
        _peaks(lambda run: run.at()["paper_error"] - run.minima["paper_error"], 10, 15),
    ),
    ("Each widening lowers the training error", _climbs(lambda r: -r.at()["train_loss"].diff())),
    ("5 units end with the lowest bias", _peaks(lambda run: -run.at()["paper_bias"], 5)),
    (
        "Variance grows after epoch 50",
        _climbs(lambda run: run.at()["paper_variance"] - run.at(50)["paper_variance"]),
    ),
    ("15 units end with the most variance", _peaks(lambda run: run.at()["paper_variance"], 15)),
]

# Measured at 15 units, the paper's example. The sign is that of the change claimed.
_CLAIMS_FOR_SMALL_WEIGHTS: list[tuple[str, Callable[[_Run], float], int]] = [
    (
        "Small weights: more constant or binary units",
        lambda run: 15 - run.final.loc[15, "graded_units"],
        +1,
    ),
    ("Small weights: a lower effective size", lambda r: r.final.loc[15, "effective_units_60"], -1),
    ("Small weights: a lower error", lambda run: run.minima.loc[15, "paper_error"], -1),
]
