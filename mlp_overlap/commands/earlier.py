"""The study that a call goes on from, and what the call may change about it."""

import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from mlflow.entities import Run

from mlp_overlap._core.errors import AlreadyFinishedError, InputError
from mlp_overlap._core.progress import Progress
from mlp_overlap.plans import Plan, load_plan
from mlp_overlap.plans.code import Code
from mlp_overlap.plans.fields import WidthRange
from mlp_overlap.plans.loading import CODE_KEYS
from mlp_overlap.tracking.client.folder import Folder, Invocation
from mlp_overlap.tracking.client.records import KEY
from mlp_overlap.tracking.client.store import Store
from mlp_overlap.tracking.publish.stored import CURVES, StoredStudy

_FREE = {"data", "name", "register"}  # The data may have moved. Its digest says if it has changed.
_TABLE_SIZES = {"train_size", "val_size", "test_size"}  # They follow from the data.
_MAY_GROW = {"replicates", "hidden_units", "trials", "strategies", "metric", "arguments"}
_ASKED_ANEW = {"register", "upload_rows"}  # An extension shares nothing that it was not told to.
_DIGESTS = {"digest": "data", "model_digest": "model's code", "problem_digest": "problem"}


@dataclass(frozen=True)
class Resumed:
    """An unfinished study, which goes on in its own run and must stay as it was."""

    run: Run
    invocation: Invocation

    @classmethod
    def find(cls, store: Store, run_id: str, command: str) -> "Resumed":
        run = store.run(run_id, "resume")
        if not (key := run.data.tags.get(KEY, "")).isalnum():
            raise InputError(f"resume: run {run_id} is not the main run of an mlp-overlap study.")
        if not (invocation := Folder(key).invocation()):
            if run.info.status == "FINISHED":
                raise AlreadyFinishedError(
                    f"Run {run_id} has finished. There is nothing to resume."
                )
            raise InputError(
                f"resume: there is no saved progress for run {run_id} in {Folder(key).path}. "
                "Resume it on the machine, and as the user, that started it."
            )
        if invocation.command != command:
            raise InputError(f"resume: run {run_id} belongs to the command {invocation.command}.")
        return cls(run, invocation)

    def continued(self, now: Invocation) -> Invocation:
        """Return what to save and to log. The plan stays as it is spelled in the run's params."""
        _refuse_changes("resume", self.invocation, now)
        return replace(now, plan=self.invocation.plan)


@dataclass(frozen=True)
class Extended:
    """A finished study, which a new run repeats with more in it."""

    stored: StoredStudy

    @classmethod
    def find(cls, store: Store, run_id: str, command: str) -> "Extended":
        stored = StoredStudy(store, run_id, "extend")
        if stored.command != command:
            raise InputError(f"extend: run {run_id} belongs to the command {stored.command}.")
        return cls(stored)

    @property
    def invocation(self) -> Invocation:
        kept = {k: v for k, v in self.stored.arguments.items() if k not in _ASKED_ANEW}
        return Invocation(self.stored.command, self.stored.plan.to_dict(), kept)

    def grown(self, given: Plan) -> Plan:
        """Add the earlier study's widths and strategies to those that were given."""
        before = self.stored.plan
        if given.replicates < before.replicates:
            raise InputError(
                f"extend: the study has {before.replicates} replicates already, so replicates "
                f"cannot be {given.replicates}. Give the number that it should have in all."
            )
        strategies = {strategy.name: strategy for strategy in before.strategies}
        for new in given.strategies:
            values = (*(strategies.get(new.name, new).values or ()), *(new.values or ()))
            strategies[new.name] = replace(new, values=tuple(dict.fromkeys(values)) or None)
        widths = None
        searched = (given.hidden_units, given.trials) == (before.hidden_units, before.trials)
        if not (searched and isinstance(given.hidden_units, WidthRange)):
            trained = self.stored.table("measures.parquet")["hidden_units"].unique().tolist()
            widths = sorted({*given.ladder(), *trained})
        return load_plan(
            given, strategies=[s.to_plain() for s in strategies.values()], hidden_units=widths
        )

    def check_code(self, given: Mapping[str, Any]) -> None:
        """Whoever may write to a server could name any code in a run, so the user must name it."""
        for key, value in self.stored.plan:
            if isinstance(value, Code) and key not in given:
                raise InputError(
                    f"extend: the study ran the code {value.reference}, and code that a stored run "
                    f"names is never run unasked. Give {key} again."
                )

    def continued(self, now: Invocation) -> Invocation:
        _refuse_changes(
            "extend", self.invocation, now, {*_MAY_GROW, *_ASKED_ANEW, "extend", "shrink"}
        )
        before, after = self.stored.plan, load_plan(now.plan)
        # A new rival brings its knob's default, which is what the earlier networks had.
        new_rivals = set(after.chosen_knobs) - before.arguments.keys()
        for name in (before.arguments.keys() | after.arguments.keys()) - new_rivals:
            if (earlier := before.arguments.get(name)) != after.arguments.get(name):
                was = list(earlier) if earlier else "at its default"
                raise InputError(f"extend: the study was started with {name} {was}.")
        return now

    def unpack_curves(self, folder: Folder, progress: Progress) -> None:
        """Put the earlier study's trained networks where the new one will find them."""
        if archive := self.stored.file(CURVES):
            with zipfile.ZipFile(archive) as curves:
                curves.extractall(folder.curves)
        else:
            progress.note("The earlier run did not keep its networks, so all are trained again.")


def _refuse_changes(
    option: str, earlier: Invocation, now: Invocation, may_change: Collection[str] = ()
) -> None:
    before, after = (load_plan(i.plan).to_dict() | i.arguments for i in (earlier, now))
    free = {*may_change, *_FREE}
    # A user's code may have moved too, and has a digest. A built-in problem has only its name.
    free |= {key for key in CODE_KEYS if ":" in before.get(key, "") and ":" in after.get(key, "")}
    if now.command == "table":
        free |= _TABLE_SIZES
        if "digest" not in earlier.arguments:  # Format 1: all is trained again, however it is read.
            free |= now.arguments.keys()
    keys = (before.keys() | after.keys()) - free
    changed = sorted(key for key in keys if before.get(key) != after.get(key))
    if digests := [_DIGESTS[key] for key in changed if key in _DIGESTS]:
        raise InputError(f"{option}: the {digests[0]} has changed since the study was started.")
    if changed:
        key = changed[0]
        rule = " Only replicates, widths and strategies can be added." if option == "extend" else ""
        raise InputError(
            f"{option}: the plan has changed. The study was started with {key} {before.get(key)}, "
            f"not {after.get(key)}.{rule}"
        )
