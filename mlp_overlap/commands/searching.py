"""The search that `sweep` and `table` share, and how its outcome is published."""

from collections.abc import Sequence
from typing import Any

import optuna
import pandas as pd

from mlp_overlap._core.errors import InputError
from mlp_overlap.commands.request import Workbench
from mlp_overlap.commands.results import SweepResult
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.engine.task import Task
from mlp_overlap.plans import Plan, Setting
from mlp_overlap.report.sweep import sweep_report
from mlp_overlap.search.journal import MemoryJournal
from mlp_overlap.search.studies import Search
from mlp_overlap.tracking.publish.curves import log_curve
from mlp_overlap.tracking.publish.descriptions import REPORT
from mlp_overlap.tracking.publish.links import log_links
from mlp_overlap.tracking.publish.pictures import log_headline_picture
from mlp_overlap.tracking.publish.sweeps import log_comparison, log_trials


def check_comparable(plan: Plan) -> None:
    for count, rule in (
        (plan.replicates, "replicates must be at least 2 in a sweep, to give an interval"),
        (plan.n_widths, "hidden_units must hold at least 2 widths in a sweep, such as 5,50"),
        (len(plan.checkpoint_epochs), "checkpoints and epochs must give at least 2 checkpoints"),
    ):
        if count < 2:
            raise InputError(f"{rule}.")


def run_search(
    bench: Workbench, plan: Plan, settings: Sequence[Setting], also: Sequence[int] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Train what the studies ask for, and `also` these widths. Return measures and trials.

    Each curve is logged as soon as it is trained.
    """
    journal = MemoryJournal()
    storage = optuna.storages.JournalStorage(journal)
    searches = [Search(setting.index, plan, storage) for setting in settings]
    frames, trials = {}, {}
    with bench.progress.bar("Training"):
        for setting, search in zip(settings, searches, strict=True):
            for width in [*reversed(search.first_widths), *also]:  # The longest first.
                bench.trainer.request(Task.of(plan, setting, hidden_units=width))
        for curve in bench.trainer.finished():
            setting, width = curve.task.setting, curve.task.candidate.hidden_units
            search = searches[setting.index]
            if width not in also:
                for proposed in search.tell(width, curve.measures["val_loss"].mean(axis=0)):
                    bench.trainer.request(Task.of(plan, setting, hidden_units=proposed))
            frames[setting.index, width] = curve.frame()
            log_curve(bench.study, bench.datasets, curve)
            if search.done and setting.index not in trials:
                trials[setting.index] = search.trials()
                log_trials(bench.study, trials[setting.index])
    bench.study.log_text("optuna.log", journal.text())
    return _in_order(frames), _in_order(trials)


def publish(
    bench: Workbench,
    comparison: Comparison,
    model_uri: str | None = None,
    notes: Sequence[str] = (),
) -> SweepResult:
    """Log the tables, the report and the links."""
    study = bench.study
    log_comparison(study, comparison)
    study.log_text(REPORT, sweep_report(comparison, bench.trainer.curve, notes))
    log_headline_picture(study, comparison)
    urls = log_links(study, comparison, notes)
    run = study.run_id, comparison.plan, study.url, study.store.ui_command
    return SweepResult(*run, comparison, urls, model_uri, tuple(notes))


def _in_order(frames: dict[Any, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([frames[key] for key in sorted(frames)], ignore_index=True)
