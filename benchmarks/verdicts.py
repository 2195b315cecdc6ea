"""Put the verdict's rules to studies whose truth is known.

python benchmarks/verdicts.py short       # Is a training that was cut short always flagged?
python benchmarks/verdicts.py generated   # How often is a false winner named on a problem?
python benchmarks/verdicts.py tables      # And on a table?
python benchmarks/verdicts.py twice       # And if an unclear study is extended?
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.stats import ttest_1samp

from mlp_overlap.commands.checks import Design
from mlp_overlap.commands.searching import Searched, likely_tasks
from mlp_overlap.comparison.replay import cut_short
from mlp_overlap.engine.task import Curve
from mlp_overlap.engine.training import train
from mlp_overlap.plans import load_plan, settings_of
from mlp_overlap.plans.for_tables import table_plan
from mlp_overlap.tables.preparing.sources import TableSplits
from mlp_overlap.tables.reading.loading import load_table

ENDINGS = (10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000, 3000)
LONGER = sorted({*ENDINGS, *np.geomspace(1, 6000, 30).round().astype(int).tolist()})
PROBLEMS = {
    "grids": {"layout_seed": [10, 11, 12], "bayes_error": [0.02, 0.1, 0.3]},
    "grids, 100 samples": {"layout_seed": [13, 14], "bayes_error": [0.02, 0.2], "train_size": 100},
    "grids, momentum": {"layout_seed": [15, 16], "bayes_error": 0.1, "optimizer": "momentum"},
    "6x6 grid": {"cells": "6x6", "bayes_error": 0.05},
    "four classes": {"classes": 4, "bayes_error": 0.1},
    "noisy inputs": {"irrelevant_features": 5, "bayes_error": 0.1},
    **{name: {"problem": name} for name in ("waveform", "twonorm", "ringnorm", "ripley")},
}
MUCH = 0.005  # Of excess error. A network that could still gain this much was cut short.


def compare(plan, source=None):
    """Train a plan's ladder of widths and compare, with no search and no MLflow."""
    design = Design(plan, settings_of(plan, source))
    searched = Searched(SimpleNamespace(design=design))
    tasks = [replace(task, patiences=()) for task in likely_tasks(design)]
    with ThreadPoolExecutor(2) as threads:
        for task, arrays in zip(tasks, threads.map(train, tasks), strict=True):
            searched.add(Curve(task, arrays))
    return searched.comparison(pd.DataFrame())


def short():
    """Train twice as long as the longest ending, so that each shorter one's future is known."""
    rows = []
    for seed, (name, problem) in enumerate(PROBLEMS.items(), start=100):
        common = {"hidden_units": [2, 50], "replicates": 10, "test_size": 2000, "seed": seed}
        whole = compare(load_plan(**problem, **common, epochs=6000, checkpoints=LONGER))
        largest = whole.measures.query("hidden_units == 50")
        errors = largest.groupby(["setting", "epoch"])["excess_error"].mean()
        for ending in ENDINGS:
            for setting, stage in cut_short(whole, ending).stages.items():
                to_gain = errors[setting].loc[:ending].min() - errors[setting].min()
                rows.append((name, setting, ending, str(stage), stage.too_short, to_gain))
    table = pd.DataFrame(rows, columns=["problem", "setting", "ending", "stage", "flag", "to_gain"])
    print(pd.crosstab(table["stage"], (table["to_gain"] > MUCH).rename("could still gain much")))
    print("The most that was left to gain without a flag:")
    print(table[~table["flag"]].nlargest(5, "to_gain").to_string(index=False))


def generated(pool=600, studies=400):
    """Draw studies from a large pool of replicates, whose own mean is then the truth."""
    rng = np.random.default_rng(0)
    whole = compare(load_plan("quick", replicates=pool, test_size=1000))
    by_replicate = whole.measures.groupby("replicate").indices
    for metric in ("excess_error", "test_error", "posterior_kl"):
        judged = replace(whole, plan=load_plan(whole.plan, metric=metric))
        for replicates in (8, 20, 40):
            plan, outcomes = load_plan(judged.plan, replicates=replicates), []
            for _ in range(studies):
                drawn = [by_replicate[r] for r in rng.integers(pool, size=replicates)]
                rows = whole.measures.iloc[np.concatenate(drawn)].reset_index(drop=True)
                rows["replicate"] = np.repeat(range(replicates), len(drawn[0]))
                outcomes.append(replace(judged, plan=plan, measures=rows).headline)
            report(f"{metric}, {replicates} replicates", outcomes, judged.headline.difference)


def tables(count=200):
    """Draw whole tables from one problem. The truth is the mean over all of them."""
    problem = settings_of(load_plan(bayes_error=0.2))[0].problem
    studies = []
    for seed in range(count):
        sample = problem.sample(300, seed)
        rows = load_table(pd.DataFrame(sample.x).add_prefix("x").assign(y=sample.y), "y")
        plan = table_plan({}, {}, "table", len(sample.y))
        splits = TableSplits(rows, seed, plan.replicates)
        comparison = compare(load_plan(plan, **splits.sizes.as_keys()), splits)
        studies.append(replace(comparison, shared_rows=splits.shared_rows))
    for metric in ("log_loss", "test_error", "auc"):
        verdicts = [study.judge(study.plan.pair, metric=metric) for study in studies]
        report(f"{metric}, {count} tables", verdicts, np.mean([v.difference for v in verdicts]))


def twice(replicates=40, studies=200_000):
    """Two level strategies, and a second look with twice the replicates if the first is unclear."""
    gaps = np.random.default_rng(0).normal(size=(studies, 2 * replicates))
    first, second = (ttest_1samp(g, 0, axis=1).pvalue < 0.05 for g in (gaps[:, :replicates], gaps))
    print(f"False winners: {first.mean():.1%} at one look, {(first | second).mean():.1%} at two.")


def report(name, verdicts, truth):
    """An interval that misses the truth would name a winner if the two were level."""
    missed = np.mean([not v.ci_low <= truth <= v.ci_high for v in verdicts])
    wrong = np.mean([v.ci_high < 0 < truth or truth < 0 < v.ci_low for v in verdicts])
    print(f"{name}: truth {truth:.4f}, missed {missed:.1%}, wrong winner {wrong:.1%}", flush=True)


if __name__ == "__main__":
    {"short": short, "generated": generated, "tables": tables, "twice": twice}[sys.argv[1]]()
