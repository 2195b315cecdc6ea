"""A table's scorecard in words: what is predicted, how well, and whether a network was worth it."""

from collections.abc import Callable

import pandas as pd

from mlp_overlap.comparison import amounts
from mlp_overlap.comparison.baselines import COMMONEST, MOST_ROWS, TREES
from mlp_overlap.comparison.held_out import DELIVERED
from mlp_overlap.comparison.scorecard import interval_of
from mlp_overlap.comparison.summaries import Summary, heading
from mlp_overlap.comparison.verdicts import direction
from mlp_overlap.measures.estimates import SCORES
from mlp_overlap.measures.intervals import Interval
from mlp_overlap.tables.messages import counted, listed
from mlp_overlap.tables.table import Table

_PHRASES = {TREES: "boosted trees", "linear": "a linear model", COMMONEST: "the commonest class"}
_MOST_NAMED = 8


def opening(table: Table, scores: pd.DataFrame) -> list[str]:
    """Return the first two paragraphs of a result. A simpler model that won comes first."""
    own = scores.set_index("model").loc[DELIVERED]
    error = interval_of(own, "test_error")
    low, high = (amounts.number(end, "test_error") for end in error[1:])
    names = [*table.features]
    columns = f"{counted(len(names), 'column')} ({listed(names, _MOST_NAMED)})"
    how_well = (
        f"The model predicts {table.target} from {columns}, and learnt from "
        f"{counted(len(table.labels), 'row')}. It was wrong on "
        f"{amounts.number(error.mean, 'test_error')}% of held-out rows (95% interval {low}% to "
        f"{high}%), with {amounts.level(own['log_loss'], 'log_loss')}."
    )
    lost = any(gap.high < 0 for gap in advantages(scores).values())
    return [_worth(scores), how_well] if lost else [how_well, _worth(scores)]


def advantages(scores: pd.DataFrame) -> dict[str, Interval]:
    """Return how much better the delivered model did than each baseline, the strongest first."""
    found = {}
    for name, row in scores.set_index("model").drop(DELIVERED).iterrows():
        mean, *ends = (0 + direction(row["metric"]) * v for v in interval_of(row, "difference"))
        found[str(name)] = Interval(mean, *sorted(ends))
    return dict(sorted(found.items(), key=lambda item: item[1].mean))


def summary(scores: pd.DataFrame, write: Callable[[Interval, str], str] | None = None) -> Summary:
    """Return the scores as text, by default without intervals, and what they are an estimate of."""
    write = write or (lambda interval, score: amounts.number(interval.mean, score))
    table = {"model": scores["model"]} | {
        heading(score): [write(interval_of(row, score), score) for _, row in scores.iterrows()]
        for score in SCORES
    }
    rows, judges = scores.iloc[0][["rows", "judges"]]
    limit = f" A baseline learns from at most {MOST_ROWS:,} rows." if rows > MOST_ROWS else ""
    return Summary(
        pd.DataFrame(table),
        f"Each of {rows:,} rows was judged only by the splits in which it was a test row, usually "
        f"{judges}, with their answers averaged. The delivered model averages the networks of all "
        f"the splits, so on new rows it tends to do a little better.{limit}",
    )


def _worth(scores: pd.DataFrame) -> str:
    metric, gaps = scores["metric"].iloc[0], advantages(scores)

    def by(gap: Interval) -> str:
        return f"{amounts.gap(gap.mean, metric)} (95% interval {amounts.span(gap, metric)})"

    winner = next((name for name, gap in gaps.items() if gap.high < 0), None)
    if winner:
        mean, low, high = gaps[winner]
        lead = by(Interval(-mean, -high, -low))
        name = _PHRASES[winner].capitalize()
        return f"{name} beat the network, by {lead}, so the network was not worth it here."
    if not gaps[COMMONEST].low > 0:
        return (
            "The network did not clearly beat guessing the commonest class: its advantage was "
            f"{by(gaps[COMMONEST])}."
        )
    beaten = [_PHRASES[name] for name, gap in gaps.items() if gap.low > 0]
    if len(beaten) == len(gaps):
        return (
            f"The network was worth it: it beat {beaten[0]} by {by(next(iter(gaps.values())))}, "
            f"and {' and '.join(beaten[1:])} by more."
        )
    rival, gap = next((name, gap) for name, gap in gaps.items() if not gap.low > 0)
    return (
        f"It is unclear whether the network was worth it: it beat {' and '.join(beaten)}, but its "
        f"advantage over {_PHRASES[rival]} was {by(gap)}."
    )
