"""Train one width on one setting, and log its model."""

from functools import partial
from typing import Any

from mlp_overlap._core.errors import InputError
from mlp_overlap.analysis import shrinking
from mlp_overlap.analysis.shrinking_trials import seen_inputs, shrinking_metrics, shrinking_table
from mlp_overlap.commands.request import Request, Workbench
from mlp_overlap.commands.results import TrainResult
from mlp_overlap.engine.task import Curve, Task
from mlp_overlap.models.network import Network
from mlp_overlap.plans import Plan, PlanLike, Setting, load_plan, settings_of
from mlp_overlap.plans.loading import SHIPPED, keys_of
from mlp_overlap.plans.plan import DATA_KEYS
from mlp_overlap.plans.settings import cells_of
from mlp_overlap.tracking.client.records import Record, points
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.publish.curves import LiveCurve, best_of, mean_curves
from mlp_overlap.tracking.publish.datasets import Tracked, fetch
from mlp_overlap.tracking.publish.pictures import log_training_pictures


def train(
    plan: PlanLike | None = None,
    *,
    dataset: str | None = None,
    setting: int | None = None,
    shrink: bool | None = None,
    **options: Any,
) -> TrainResult:
    """Train a plan's largest width on one of its settings, or on the rows that a run tracked.

    It trains one replicate unless `replicates` or a plan of your own says more. The model is the
    first replicate's, at its lowest `val_loss`. With `shrink`, it keeps only the hidden units that
    it needs to reproduce its outputs.
    """
    own = {"dataset": dataset, "setting": setting, "shrink": shrink}
    with Request("train", options, **own) as request:
        whole, saved = request.plan(plan), plan is None and bool(request.options.resume)
        if not (saved or "replicates" in request.overrides or _says_how_many(plan)):
            whole = load_plan(whole, replicates=1)
        if "hidden_units" in request.overrides and whole.n_widths > 1:
            raise InputError("hidden_units must be one width for train. To compare, use sweep.")
        tracked = None
        if run_id := request.arguments.get("dataset"):
            tracked = fetch(request.store, run_id, request.arguments.get("setting"))
            seed = whole.seed if saved or "seed" in request.overrides else tracked.draws.seed
            whole, setting = _on_dataset(request, load_plan(whole, seed=seed), tracked), None
        # A saved plan is narrowed already.
        resolved = _narrowed(request, whole, None if saved and not whole.varied else setting)
        settings = settings_of(resolved, tracked.draws if tracked else None)
        shrink = bool(request.arguments.get("shrink"))
        with request.open(resolved, settings, curves=1) as bench:
            if tracked:
                bench.datasets.adopt(tracked.draws, tracked.dataset)
            return bench.study.finish(_train(bench, resolved, settings[0], shrink))


def _train(bench: Workbench, plan: Plan, setting: Setting, shrink: bool) -> TrainResult:
    from mlp_overlap.tracking.publish.models import save_keras  # Imports TensorFlow.

    study = bench.study
    task = Task.of(plan, setting, hidden_units=plan.largest_width)
    with bench.progress.bar("Training"):
        bench.trainer.request(task, LiveCurve(study, task))
        bench.datasets.link(setting.source)
        (curve,) = bench.trainer.finished()
    measures, metrics = curve.frame(), best_of(curve) | {"bayes_error": setting.bayes_error or 0.0}
    with study.artifact("measures.parquet") as file:
        measures.to_parquet(file, index=False)
    log_training_pictures(study, curve)
    network = curve.best_network()
    if shrink:
        network, costs = _shrunk(study, curve)
        metrics |= costs
    model_uri = study.log_model(partial(save_keras, network)) if network.is_finite else None
    study.log(Record(metrics=mean_curves(curve) + points(metrics)))
    return TrainResult(
        study.run_id, plan, study.url, study.store.ui_command, measures, metrics, model_uri
    )


def _shrunk(study: StudyLog, curve: Curve) -> tuple[Network, dict[str, float]]:
    """Return the first replicate's shrunk network, and means over all, as `best_*` are."""
    table = shrinking_table(curve)
    study.log_text("shrinking.csv", table.to_csv(index=False))
    sample = curve.task.setting.source.replicate(0)
    network = shrinking.shrink(curve.best_network(), seen_inputs(sample))
    return network, shrinking_metrics(table)


def _says_how_many(plan: PlanLike | None) -> bool:
    """The replicates of a shipped plan are meant for sweeps."""
    return plan is not None and plan not in SHIPPED and "replicates" in keys_of(plan)


def _narrowed(request: Request, plan: Plan, setting: int | None) -> Plan:
    """Cut a plan down to one setting and one width."""
    cells = list(cells_of(plan))
    if setting is None and (listed := set(plan.varied) & set(request.overrides)):
        raise InputError(f"{min(listed)} must be one value for train, unless setting picks one.")
    if setting is not None and not 0 <= setting < len(cells):
        raise InputError(f"setting must be between 0 and {len(cells) - 1}, not {setting}.")
    chosen = {name: cells[setting or 0][name] for name in plan.varied}
    if chosen and setting is None:
        values = ", ".join(f"{name} {value}" for name, value in chosen.items())
        request.progress.note(
            f"The plan has {len(cells)} settings. Training the first ({values}); --setting picks "
            "another."
        )
    return load_plan(plan, hidden_units=plan.largest_width, **chosen)


def _on_dataset(request: Request, plan: Plan, tracked: Tracked) -> Plan:
    """Describe the dataset's rows in the plan, so that the logged plan tells the truth."""
    draws = tracked.draws
    if clash := DATA_KEYS & set(request.overrides):
        raise InputError(f"{min(clash)} cannot be given with dataset, whose rows are fixed.")
    if plan.replicates > draws.replicates:
        raise InputError(
            f"replicates is {plan.replicates}, but the dataset has {draws.replicates}."
        )
    return load_plan(
        {key: value for key, value in plan.to_dict().items() if key not in DATA_KEYS},
        problem=draws.problem,
        **draws.sizes.as_keys(),
        shared_test=draws.shared_test,
    )
