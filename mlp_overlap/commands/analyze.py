"""Look inside the hidden layer, split the error into bias and variance, and shrink."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack, overload

from mlp_overlap._core.errors import InputError
from mlp_overlap.analysis.eligibility import check_inspectable
from mlp_overlap.analysis.tables import Analysis, inspector, tables_of
from mlp_overlap.commands.call import Call, OpenStudy
from mlp_overlap.commands.checks import design_of
from mlp_overlap.commands.options import StudyOptions
from mlp_overlap.commands.preview import Preview
from mlp_overlap.commands.results import AnalysisResult
from mlp_overlap.engine.task import Task
from mlp_overlap.plans import Plan, PlanLike, Setting, load_plan
from mlp_overlap.plans.knobs import COMPILED_KNOBS, PERCEPTRON_KNOBS
from mlp_overlap.plans.limits import check_limit
from mlp_overlap.plans.loading import keys_of
from mlp_overlap.tracking.publish.analyses import log_analysis, log_inspected_curve

MAX_HIDDEN_UNITS = 1_024  # Each checkpoint of each network solves an eigenproblem of this order.
MAX_LAYER_VALUES = 50_000_000
MAX_UNIT_ROWS = 20_000_000
MAX_POPULATION_BYTES = 2**30


@overload
def analyze(
    plan: PlanLike | None = None,
    *,
    dry_run: Literal[False] = False,
    **options: Unpack[StudyOptions],
) -> AnalysisResult: ...
@overload
def analyze(
    plan: PlanLike | None = None, *, dry_run: Literal[True], **options: Unpack[StudyOptions]
) -> Preview: ...
def analyze(
    plan: PlanLike | None = None, *, dry_run: bool = False, **options: Unpack[StudyOptions]
) -> AnalysisResult | Preview:
    """Repeat the study of Brad et al. on any plan, by default `brad`, and log it to MLflow.

    The replicates share one test sample, and a range of widths becomes a ladder of `trials`.
    """
    with Call("analyze", options) as call:
        resolved = call.plan(plan, default=_default_plan(own_model="model" in call.overrides))
        design = design_of(_adapted(call, resolved), call.progress)
        tasks = tasks_of(design.plan, design.settings)
        _check(design.plan, tasks)
        if dry_run:
            return call.preview(design, tasks)
        with call.open(design, len(tasks)) as study:
            analysis = _inspect(study, tasks)
            log_analysis(study.log, analysis)
            study.log_result()
            return study.log.finish(AnalysisResult(*study.address, analysis))


def tasks_of(plan: Plan, settings: Sequence[Setting]) -> list[Task]:
    """List the inspected tasks of a plan, each setting's longest first."""
    return [
        replace(Task.of(plan, setting, hidden_units=width), inspector=inspector)
        for setting in settings
        for width in reversed(plan.ladder())
    ]


def _default_plan(own_model: bool) -> dict[str, Any]:
    """A user's model keeps its own layers and training, on the paper's problem and widths."""
    keys = keys_of("brad")
    own = {
        key: value for key, value in keys.items() if key not in PERCEPTRON_KNOBS + COMPILED_KNOBS
    }
    return own | {"hidden_units": [w for w in keys["hidden_units"] if w]} if own_model else keys


def _adapted(call: Call, plan: Plan) -> Plan:
    if plan.replicates < 2:
        raise InputError("replicates must be at least 2 in an analysis, to give a variance.")
    if "shared_test" in call.overrides and not plan.shared_test:
        raise InputError("shared_test cannot be false in an analysis: variance needs one sample.")
    if plan.test_size < 2:
        raise InputError("test_size must be at least 2 in an analysis, to give a covariance.")
    return load_plan(plan, shared_test=True, hidden_units=plan.ladder())


def _check(plan: Plan, tasks: Sequence[Task]) -> None:
    for task in tasks:
        check_inspectable(task.candidate, task.setting.source.n_features, task.setting.n_classes)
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


def _inspect(study: OpenStudy, tasks: Sequence[Task]) -> Analysis:
    plan, tables = study.design.plan, {}
    with study.progress.bar("Training"):
        for task in tasks:
            study.trainer.request(task)
        for curve in study.trainer.finished():
            tables[curve.task] = tables_of(curve, plan)
            log_inspected_curve(study.log, study.datasets, curve, tables[curve.task]["curves"])
    return Analysis.join(plan, study.design.settings, tables)
