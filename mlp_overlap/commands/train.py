"""Train one width on one setting, and log its model."""

from functools import partial
from typing import Literal, Unpack, overload

from mlp_overlap._core.errors import InputError
from mlp_overlap.analysis import shrinking
from mlp_overlap.analysis.eligibility import check_shrinkable
from mlp_overlap.analysis.shrinking_trials import seen_inputs, shrinking_metrics, shrinking_table
from mlp_overlap.commands.call import Call, OpenStudy
from mlp_overlap.commands.checks import design_of
from mlp_overlap.commands.options import TrainOptions
from mlp_overlap.commands.preview import Preview
from mlp_overlap.commands.results import TrainResult
from mlp_overlap.comparison.choices import lowest
from mlp_overlap.engine.task import Task
from mlp_overlap.plans import Plan, PlanLike, load_plan
from mlp_overlap.plans.loading import SHIPPED, keys_of
from mlp_overlap.plans.plan import DATA_KEYS
from mlp_overlap.plans.settings import cells_of
from mlp_overlap.tracking.client.records import Record, points
from mlp_overlap.tracking.publish.curves import LiveCurve, best_of, mean_curves
from mlp_overlap.tracking.publish.datasets import Tracked, fetch
from mlp_overlap.tracking.publish.pictures import log_training_pictures
from mlp_overlap.tracking.publish.trainings import MODEL, describe_training


@overload
def train(
    plan: PlanLike | None = None,
    *,
    dry_run: Literal[False] = False,
    **options: Unpack[TrainOptions],
) -> TrainResult: ...
@overload
def train(
    plan: PlanLike | None = None, *, dry_run: Literal[True], **options: Unpack[TrainOptions]
) -> Preview: ...
def train(
    plan: PlanLike | None = None, *, dry_run: bool = False, **options: Unpack[TrainOptions]
) -> TrainResult | Preview:
    """Train a plan's largest width on one of its settings, or on the rows that a run tracked.

    It trains one replicate unless `replicates` or a plan of your own says more. The model is the
    first replicate's, at its lowest `val_loss`. With `shrink`, it keeps only the hidden units that
    it needs to reproduce its outputs.
    """
    with Call("train", options, own=["dataset", "setting", "shrink"]) as call:
        whole, saved = call.plan(plan), plan is None and bool(call.earlier)
        setting, shrink = options.get("setting"), bool(call.arguments.get("shrink"))
        if not (saved or "replicates" in call.overrides or _says_how_many(plan)):
            whole = load_plan(whole, replicates=1)
        if "hidden_units" in call.overrides and whole.n_widths > 1:
            raise InputError("hidden_units must be one width for train. To compare, use sweep.")
        tracked = None
        if run_id := call.arguments.get("dataset"):
            tracked = fetch(call.store, run_id, call.arguments.get("setting"))
            seed = whole.seed if saved or "seed" in call.overrides else tracked.draws.seed
            whole, setting = _on_dataset(call, load_plan(whole, seed=seed), tracked), None
        # A saved plan is narrowed already.
        narrowed = _narrowed(call, whole, None if saved and not whole.varied else setting)
        design = design_of(narrowed, call.progress, tracked.draws if tracked else None)
        task = Task.of(design.plan, design.settings[0])
        if shrink:
            check_shrinkable(task.candidate, task.setting.source.n_features, task.setting.n_classes)
        if dry_run:
            return call.preview(design, [task])
        with call.open(design, curves=1) as study:
            if tracked:
                study.datasets.adopt(tracked.draws, tracked.dataset)
            return study.log.finish(_train(study, task, shrink))


def _train(study: OpenStudy, task: Task, shrink: bool) -> TrainResult:
    from mlp_overlap.tracking.publish.models import save_keras  # Imports TensorFlow.

    log, setting = study.log, task.setting
    with study.progress.bar("Training"):
        study.trainer.request(task, LiveCurve(log, task))
        study.datasets.link(setting.source)
        (curve,) = study.trainer.finished()
    measures, metrics = curve.frame(), best_of(curve) | {"bayes_error": setting.bayes_error or 0.0}
    with log.artifact("measures.parquet") as file:
        measures.to_parquet(file, index=False)
    log_training_pictures(log, curve)
    network, model_uri = curve.best_network(), None
    if network.is_finite:
        own = lowest(measures).iloc[0][["epoch", *curve.measures]].to_dict()
        if shrink:
            table = shrinking_table(curve)
            log.log_text("shrinking.csv", table.to_csv(index=False))
            network = shrinking.shrink(network, seen_inputs(setting.source.replicate(0)))
            shrunk = table[table["chosen"]].iloc[0]
            own = shrunk[["epoch", "hidden_units_kept", "test_error", "excess_error"]].to_dict()
            metrics |= shrinking_metrics(table)
        own = {MODEL + name: float(value) for name, value in own.items()}
        model_uri, metrics = log.log_model(partial(save_keras, network), own), own | metrics
    log.log(Record(metrics=mean_curves(curve) + points(metrics)))
    describe_training(log, metrics, len(task.replicates))
    study.log_result(metrics=metrics)
    return TrainResult(*study.address, measures, metrics, model_uri)


def _says_how_many(plan: PlanLike | None) -> bool:
    """The replicates of a shipped plan are meant for sweeps."""
    return plan is not None and str(plan).lower() not in SHIPPED and "replicates" in keys_of(plan)


def _narrowed(call: Call, plan: Plan, setting: int | None) -> Plan:
    """Cut a plan down to one setting and one width."""
    cells = list(cells_of(plan))
    if setting is None and (listed := set(plan.varied) & set(call.overrides)):
        raise InputError(f"{min(listed)} must be one value for train, unless setting picks one.")
    if setting is not None and not 0 <= setting < len(cells):
        raise InputError(f"setting must be between 0 and {len(cells) - 1}, not {setting}.")
    chosen = {name: cells[setting or 0][name] for name in plan.varied}
    if chosen and setting is None:
        values = ", ".join(f"{name} {value}" for name, value in chosen.items())
        call.progress.note(
            f"The plan has {len(cells)} settings. Training the first ({values}); --setting picks "
            "another."
        )
    return load_plan(plan, hidden_units=plan.largest_width, **chosen)


def _on_dataset(call: Call, plan: Plan, tracked: Tracked) -> Plan:
    """Describe the dataset's rows in the plan, so that the logged plan tells the truth."""
    draws = tracked.draws
    if clash := DATA_KEYS & set(call.overrides):
        raise InputError(f"{min(clash)} cannot be given with dataset, whose rows are fixed.")
    if plan.replicates > draws.replicates:
        raise InputError(
            f"replicates is {plan.replicates}, but the dataset has {draws.replicates}."
        )
    return load_plan(
        {key: value for key, value in keys_of(plan).items() if key not in DATA_KEYS},
        problem=draws.problem,
        **draws.sizes.as_keys(),
        shared_test=draws.shared_test,
    )
