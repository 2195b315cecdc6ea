"""The search that `sweep` and `table` share, and how its outcome is published."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import optuna
import pandas as pd

from mlp_overlap.commands.call import OpenStudy
from mlp_overlap.commands.checks import Design
from mlp_overlap.commands.results import SweepResult
from mlp_overlap.comparison.advice import advise, in_words, replicates_to_settle
from mlp_overlap.comparison.choices import costs_of
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.comparison.script import advice_script
from mlp_overlap.engine.task import Curve, Task
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.plans import Plan, Setting
from mlp_overlap.plans.code import Code
from mlp_overlap.plans.spaces import cell_of, columns_of, knobs_to_train, patiences_of
from mlp_overlap.report.sweep import sweep_report
from mlp_overlap.search.journal import MemoryJournal
from mlp_overlap.search.studies import Search
from mlp_overlap.tracking.publish.curves import log_curve
from mlp_overlap.tracking.publish.descriptions import REPORT
from mlp_overlap.tracking.publish.links import log_links
from mlp_overlap.tracking.publish.pictures import log_headline_picture
from mlp_overlap.tracking.publish.stored import ADVICE, log_curves
from mlp_overlap.tracking.publish.sweeps import log_comparison, log_trials


def task_of(plan: Plan, setting: Setting, candidate: Candidate) -> Task:
    patiences = patiences_of(plan, {knob: candidate.knobs[knob] for knob in plan.chosen_knobs})
    return replace(Task.of(plan, setting), candidate=candidate, patiences=patiences)


def likely_tasks(design: Design) -> list[Task]:
    """List as many tasks as a search will train, with evenly spaced widths for its proposals."""
    plan = design.plan
    return [
        task_of(plan, setting, Candidate.of(plan, setting, **knobs))
        for setting in design.settings
        for knobs in knobs_to_train(plan, plan.ladder())
    ]


@dataclass
class Searched:
    """The curves that a search has trained, as tables, and a way back to each."""

    study: OpenStudy
    candidates: dict[tuple[Any, ...], Candidate] = field(default_factory=dict)
    _frames: dict[tuple[Any, ...], tuple[pd.DataFrame, ...]] = field(default_factory=dict)

    def add(self, curve: Curve) -> None:
        task = curve.task
        knobs = columns_of(self.study.design.plan, task.candidate.knobs)
        key = self._key(task.setting.index, knobs)
        work = task.architecture.n_weights * task.setting.source.sizes.train * task.checkpoints[-1]
        cost = pd.DataFrame([{"setting": task.setting.index, "replicate": 0, "work": float(work)}])
        frames = curve.frame(), curve.patience_frame(), cost
        self.candidates[key] = task.candidate
        self._frames[key] = tuple(_with_knobs(frame, knobs) for frame in frames)

    def curve(self, setting: int, row: Mapping[str, Any]) -> Curve:
        """Read the curve whose knobs a row of the tables holds."""
        return self.study.trainer.curve(setting, self.candidates[self._key(setting, row)])

    def comparison(self, trials: pd.DataFrame) -> Comparison:
        design = self.study.design
        by_kind = zip(*(self._frames[key] for key in sorted(self._frames)), strict=True)
        measures, patience, work = (_joined(frames) for frames in by_kind)
        costs = costs_of(work, design.plan)
        return Comparison(design.plan, design.settings, measures, costs, trials, patience)

    def _key(self, setting: int, row: Mapping[str, Any]) -> tuple[Any, ...]:
        return setting, *(row[knob] for knob in self.study.design.plan.chosen_knobs)


def search(study: OpenStudy) -> tuple[Comparison, Searched]:
    """Train what each setting's Optuna studies ask for. Log each curve as soon as it is trained."""
    plan, settings = study.design.plan, study.design.settings
    journal, searched, trials = MemoryJournal(), Searched(study), {}
    storage = optuna.storages.JournalStorage(journal)
    searches = [Search(plan, setting, storage) for setting in settings]
    with study.progress.bar("Training"):
        for setting, asking in zip(settings, searches, strict=True):
            for candidate in reversed(asking.first):  # The longest first.
                study.trainer.request(task_of(plan, setting, candidate))
        for curve in study.trainer.finished():
            setting = curve.task.setting
            asking = searches[setting.index]
            for candidate in asking.tell(curve.task.candidate, curve.measures["val_loss"].mean(0)):
                study.trainer.request(task_of(plan, setting, candidate))
            searched.add(curve)
            knobs = curve.task.candidate.knobs
            chosen = {knob: cell_of(plan, knob, knobs[knob]) for knob in plan.chosen_knobs[1:]}
            log_curve(study.log, study.datasets, curve, chosen)
            if asking.done:
                trials[setting.index] = asking.trials()
                log_trials(study.log, plan, trials[setting.index])
    study.log.log_text("optuna.log", journal.text())
    return searched.comparison(_joined([trials[s.index] for s in settings])), searched


def publish(
    searched: Searched,
    comparison: Comparison,
    notes: Sequence[str] = (),
    opening: Sequence[str] = (),
    report: Callable[..., str] = sweep_report,
) -> SweepResult:
    """Log the tables, the advice, the `report` and the links. `opening` precedes the verdict."""
    study, log = searched.study, searched.study.log
    steps, script = [], None
    if advice := advise(comparison):
        words = in_words(comparison, advice)
        script = advice_script(comparison.plan, advice, words, study.design.builder)
        log.log_text(ADVICE, script)
        steps = [f"What to do: {words}", _where_to_find_it(log.run_id)]
    if settling := replicates_to_settle(comparison):
        steps.append(f"{settling[1]}: {_extending(comparison.plan, log.run_id, settling[0])}")
    log_comparison(log, comparison)
    study.log_result(shared_rows=comparison.shared_rows, steps=steps, notes=notes, opening=opening)
    log.log_text(REPORT, report(comparison, searched.curve, steps, notes))
    log_headline_picture(log, comparison)
    urls = log_links(log, comparison, [*notes, *steps], opening)
    log_curves(log)
    return SweepResult(
        *study.address,
        comparison=comparison,
        urls=urls,
        steps=tuple(steps),
        advice=script,
        notes=tuple(notes),
        opening=tuple(opening),
    )


def _where_to_find_it(run_id: str) -> str:
    command = f"mlflow artifacts download -r {run_id} -a {ADVICE} -d ."
    return f"{ADVICE} does that in plain Keras. To fetch it: {command}"


def _extending(plan: Plan, run_id: str, replicates: int) -> str:
    code = {key: value for key, value in plan if isinstance(value, Code)}
    if any(value.given is not None for value in code.values()):
        given = "".join(f", {key}=..." for key in code)
        return f'sweep(extend="{run_id}", replicates={replicates}{given})'
    own = [part for key, value in code.items() for part in (f"--{key}", value.reference)]
    return shlex.join(
        ["mlp-overlap", "sweep", "--extend", run_id, "--replicates", str(replicates), *own]
    )


def _with_knobs(frame: pd.DataFrame, knobs: Mapping[str, Any]) -> pd.DataFrame:
    first = ["setting", "replicate", *knobs]
    return frame.assign(**knobs)[[*first, *frame.columns.drop(first, errors="ignore")]]


def _joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
