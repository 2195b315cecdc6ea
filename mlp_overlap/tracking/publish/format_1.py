"""Read a run of format 1, which had no `result.json`, as if it had one."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import pandas as pd
from mlflow.entities import Run
from scipy.special import stdtrit

from mlp_overlap._core.errors import InputError
from mlp_overlap.engine.task import MEASURES
from mlp_overlap.plans import Cell, Plan, load_plan, settings_of
from mlp_overlap.plans.code import Code
from mlp_overlap.plans.settings import cells_of
from mlp_overlap.tracking.client.records import ROLE
from mlp_overlap.tracking.publish.datasets import linked_datasets
from mlp_overlap.tracking.publish.generating import dataset_row

Tables = Callable[[str], pd.DataFrame]

_COMMANDS = {"dataset": "generate", "analysis": "analyze"}
_TRAIN_METRICS = (
    *(f"best_{name}" for name in ("epoch", *MEASURES)),
    *("diverged", "bayes_error", "hidden_units_kept"),
    *("shrunk_test_error", "shrunk_excess_error", "shrinking_cost"),
)


def upgraded(run: Run, plan: Plan, table: Tables) -> tuple[Plan, dict[str, Any]]:
    """Return the run's plan and the facts that `log_result` would have logged."""
    if any(isinstance(value, Code) for _, value in plan):
        raise InputError(f"Run {run.info.run_id} is damaged: no plan of format 1 names any code.")
    role, metrics = run.data.tags[ROLE], run.data.metrics
    facts: dict[str, Any] = {"arguments": {}, "shared_rows": 0.0, "steps": [], "notes": []}
    if plan.problem == "table":
        return load_plan(plan, metric="test_error"), facts | _of_table(run, plan, table)
    settings, datasets = settings_of(plan), linked_datasets(run)
    return plan, facts | {
        "command": _COMMANDS.get(role, role),
        "settings": [{f.name: getattr(s, f.name) for f in fields(Cell)} for s in settings],
        "metrics": {name: metrics[name] for name in _TRAIN_METRICS if name in metrics},
        "datasets": [dataset_row(s, datasets[s.index]) for s in settings if s.index in datasets],
    }


def _of_table(run: Run, plan: Plan, table: Tables) -> dict[str, Any]:
    # Always naming one class misses all but one of them, which tells how many there were.
    constant = table("baselines.csv").query("baseline == 'commonest class'")
    n_classes = round(1 / (1 - constant["balanced_error"].max()))
    unknown = {"n_classes": n_classes, "bayes_error": None, "information": None}
    settings = [
        {"index": index, "factors": {name: cell[name] for name in plan.varied}} | unknown
        for index, cell in enumerate(cells_of(plan))
    ]
    return {"command": "table", "settings": settings, "shared_rows": _shared_rows(plan, table)}


def _shared_rows(plan: Plan, table: Tables) -> float:
    """Recover it from a logged interval, because grouped splits differ from the plan's sizes."""
    errors = table("choices.csv").pivot(index=["setting", "replicate"], columns="strategy")
    gaps = errors["test_error"].reindex(columns=plan.pair).diff(axis="columns").iloc[:, 1].dropna()
    for row in table("verdicts.csv").itertuples():
        if row.pairs > 1 and (variance := gaps[row.setting].var()) > 1e-20:
            spread = (row.ci_high - row.difference) / stdtrit(row.pairs - 1, 0.975)
            return float(spread**2 / variance - 1 / row.pairs)
    return plan.test_size / (plan.train_size[0] + plan.val_size)
