"""Look inside the hidden layer, split the error into bias and variance, and shrink."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from mlp_overlap._core.errors import InputError
from mlp_overlap.analysis import summary
from mlp_overlap.analysis.tables import Analysis, inspector, tables_of
from mlp_overlap.commands.request import Request, Workbench
from mlp_overlap.commands.results import Result
from mlp_overlap.engine.task import Task
from mlp_overlap.plans import Plan, PlanLike, Setting, load_plan, settings_of
from mlp_overlap.plans.limits import check_limit
from mlp_overlap.tracking.publish.analyses import log_analysis, log_inspected_curve

MAX_HIDDEN_UNITS = 1_024  # Each checkpoint of each network solves an eigenproblem of this order.
MAX_LAYER_VALUES = 50_000_000
MAX_UNIT_ROWS = 20_000_000
MAX_POPULATION_BYTES = 2**30


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisResult(Result):
    """`analysis` holds every table. The main one is `curves`, logged as `analysis.parquet`."""

    analysis: Analysis

    @property
    def curves(self) -> pd.DataFrame:
        return self.analysis.curves

    def blocks(self) -> list[str | pd.DataFrame]:
        analysis = self.analysis
        return [
            summary.headline(analysis),
            summary.summary_table(analysis),
            summary.summary_caption(analysis),
            *summary.caveats(analysis),
        ]


def analyze(plan: PlanLike | None = None, **options: Any) -> AnalysisResult:
    """Repeat the study of Brad et al. on any plan, by default `brad`, and log it to MLflow.

    The replicates share one test sample, and a range of widths becomes a ladder of `trials`.
    `options` override the plan's keys, or are `RunOptions`.
    """
    with Request("analyze", options) as request:
        resolved = _adapted(request, request.plan(plan, default="brad"))
        settings = settings_of(resolved)
        tasks = tasks_of(resolved, settings)
        _check_size(resolved, tasks)
        with request.open(resolved, settings, len(tasks)) as bench:
            study, analysis = bench.study, _inspect(bench, resolved, settings, tasks)
            log_analysis(study, analysis)
            return study.finish(
                AnalysisResult(study.run_id, resolved, study.url, study.store.ui_command, analysis)
            )


def tasks_of(plan: Plan, settings: Sequence[Setting]) -> list[Task]:
    """List the inspected tasks of a plan, each setting's longest first."""
    return [
        replace(Task.of(plan, setting, hidden_units=width), inspector=inspector)
        for setting in settings
        for width in reversed(plan.ladder())
    ]


def _adapted(request: Request, plan: Plan) -> Plan:
    if plan.replicates < 2:
        raise InputError("replicates must be at least 2 in an analysis, to give a variance.")
    if "shared_test" in request.overrides and not plan.shared_test:
        raise InputError("shared_test cannot be false in an analysis: variance needs one sample.")
    if plan.test_size < 2:
        raise InputError("test_size must be at least 2 in an analysis, to give a covariance.")
    return load_plan(plan, shared_test=True, hidden_units=plan.ladder())


def _check_size(plan: Plan, tasks: Sequence[Task]) -> None:
    check_limit(plan.largest_width, MAX_HIDDEN_UNITS, "hidden_units in an analysis")
    check_limit(
        plan.largest_width * plan.test_size,
        MAX_LAYER_VALUES,
        "activations at a checkpoint (hidden_units × test_size)",
    )
    check_limit(
        sum(task.candidate.hidden_units for task in tasks)
        * plan.replicates
        * len(plan.checkpoint_epochs),
        MAX_UNIT_ROWS,
        "rows about single units (settings × sum of hidden_units × replicates × checkpoints)",
    )
    check_limit(
        max(task.bytes_per_member for task in tasks) * plan.replicates,
        MAX_POPULATION_BYTES,
        "bytes to train a width's replicates together (lower replicates, or the sample sizes)",
    )


def _inspect(
    bench: Workbench, plan: Plan, settings: Sequence[Setting], tasks: Sequence[Task]
) -> Analysis:
    tables = {}
    with bench.progress.bar("Training"):
        for task in tasks:
            bench.trainer.request(task)
        for curve in bench.trainer.finished():
            tables[curve.task] = tables_of(curve, plan)
            log_inspected_curve(bench.study, bench.datasets, curve, tables[curve.task]["curves"])
    return Analysis.join(plan, settings, tables)
