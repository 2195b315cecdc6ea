"""How far 50-unit networks shrink, and what it costs, on the default problems and on waveform.

Run `python benchmarks/shrinking.py`. It trains the default plan's largest width, and fails if
the grids keep over 16 units on average or any overlap loses over 0.2 points of excess error.
"""

import sys

import pandas as pd

from mlp_overlap.analysis.shrinking_trials import shrinking_table
from mlp_overlap.engine.task import Curve, Task
from mlp_overlap.engine.training import train
from mlp_overlap.measures.intervals import t_interval
from mlp_overlap.plans import load_plan, settings_of

MOST_UNITS, MOST_COST = 16, 0.2


def measure(problem: str) -> pd.DataFrame:
    plan, rows = load_plan("default", problem=problem), []
    for setting in settings_of(plan):
        task = Task.of(plan, setting)
        chosen = shrinking_table(Curve(task, train(task))).query("chosen")
        kept, cost = chosen["hidden_units_kept"], t_interval(100 * chosen["cost"])
        rows.append(
            {"problem": problem, "bayes_error": setting.bayes_error}
            | {"kept": kept.mean(), "fewest": kept.min(), "most": kept.max()}
            | {"excess_before": 100 * chosen["excess_error"].mean() - cost.mean}
            | {"cost": cost.mean, "cost_low": cost.low, "cost_high": cost.high}
        )
    return pd.DataFrame(rows)


if __name__ == "__main__":
    grids = measure("grid")
    print(pd.concat([grids, measure("waveform")]).round(3).to_string(index=False))
    kept, cost = grids["kept"].mean(), grids["cost"].max()
    print(f"\nGrids: {kept:.1f} units kept on average, at a cost of at most {cost:.2f} points.")
    sys.exit(bool(kept > MOST_UNITS or cost > MOST_COST))
