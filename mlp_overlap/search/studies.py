"""A setting's three Optuna studies, which say what widths to train."""

import math
from typing import Any

import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import TrialState

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.plans import Plan
from mlp_overlap.plans.fields import WidthRange

STRATEGIES = ("size", "duration", "joint")

_LADDER_SHARE = 0.7
_PATIENCE = 5  # Proposals of trained widths, before the nearest new width is taken instead.


class Search:
    """Train `first_widths`, `tell` each curve, and train whatever widths that returns.

    The objective is the mean `val_loss` over replicates. What is proposed depends on the curves
    alone, and not on the order in which they finish, so a resumed search repeats itself.
    """

    def __init__(self, setting: int, plan: Plan, storage: optuna.storages.BaseStorage) -> None:
        self._setting, self._plan, self._epochs = setting, plan, plan.checkpoint_epochs
        self.first_widths = plan.ladder(_LADDER_SHARE)
        self._first_origin = "ladder" if isinstance(plan.hidden_units, WidthRange) else "grid"
        low, high = self.first_widths[0], self.first_widths[-1]
        self._space: dict[str, BaseDistribution] = {
            "hidden_units": IntDistribution(low, high, log=low > 0),
            "checkpoint": IntDistribution(0, len(self._epochs) - 1),
        }
        self._studies = {
            strategy: optuna.create_study(
                study_name=f"setting-{setting}/{strategy}",
                storage=storage,
                direction="minimize",
                sampler=optuna.samplers.TPESampler(seed=plan.seed + offset, n_startup_trials=0),
            )
            for offset, strategy in enumerate(STRATEGIES)
        }
        self._curves: dict[int, FloatArray] = {}
        self._waiting: tuple[str, optuna.Trial] | None = None
        self._rows: list[dict[str, Any]] = []

    @property
    def done(self) -> bool:
        return len(self._curves) == self._plan.n_widths

    def trials(self) -> pd.DataFrame:
        """Return a row for each trial, with its `number` in its strategy's study."""
        rows = pd.DataFrame(self._rows)
        return rows.assign(number=rows.groupby("strategy").cumcount())

    def tell(self, width: int, mean_val_loss: FloatArray) -> list[int]:
        """Take a width's objective at each checkpoint, and return the widths to train next."""
        self._curves[width] = mean_val_loss
        if self._waiting:
            strategy, trial = self._waiting
            self._share(width, "shared", told=(strategy, self._finish(strategy, trial)))
        elif len(self._curves) < len(self.first_widths):
            return []
        else:
            for rung in self.first_widths:
                self._share(rung, self._first_origin)
        return [] if self.done else [self._propose()]

    def _share(self, width: int, origin: str, told: tuple[str, int] | None = None) -> None:
        """Give each study every point of a trained width that lies in its space."""
        everywhere = range(len(self._epochs))
        spaces = {
            "size": everywhere[-1:],
            "duration": everywhere if width == self._plan.largest_width else (),
            "joint": everywhere,
        }
        for strategy, checkpoints in spaces.items():
            space = self._space_of(strategy)
            for checkpoint in checkpoints:
                if (strategy, checkpoint) == told:
                    continue
                point = {"hidden_units": width, "checkpoint": checkpoint}
                trial = optuna.trial.create_trial(
                    params={name: point[name] for name in space},
                    distributions=space,
                    user_attrs=self._note(strategy, width, checkpoint, origin),
                    **_outcome(self._curves[width][checkpoint], "value"),
                )
                self._studies[strategy].add_trial(trial)

    def _propose(self) -> int:
        """Let `size` and `joint` take turns, until TPE names a width that is not yet trained."""
        strategy = ("size", "joint")[(len(self._curves) - len(self.first_widths)) % 2]
        study = self._studies[strategy]
        for attempt in range(1, _PATIENCE + 2):
            trial = study.ask(self._space_of(strategy))
            width: int = trial.params["hidden_units"]
            if width not in self._curves:
                break
            self._finish(strategy, trial)
            if attempt == _PATIENCE:
                untrained = set(range(min(self._curves), max(self._curves))) - set(self._curves)
                nearest = min(sorted(untrained), key=lambda other: abs(other - width))
                study.enqueue_trial({"hidden_units": nearest})
        self._waiting = strategy, trial
        return width

    def _finish(self, strategy: str, trial: optuna.Trial) -> int:
        width = trial.params["hidden_units"]
        checkpoint: int = trial.params.get("checkpoint", len(self._epochs) - 1)
        for key, value in self._note(strategy, width, checkpoint, "tpe").items():
            trial.set_user_attr(key, value)
        self._studies[strategy].tell(trial, **_outcome(self._curves[width][checkpoint], "values"))
        return checkpoint

    def _note(self, strategy: str, width: int, checkpoint: int, origin: str) -> dict[str, Any]:
        """Add a row for `trials`, and return what Optuna should keep beside the trial."""
        attributes = {"hidden_units": width, "epoch": self._epochs[checkpoint], "origin": origin}
        value = float(self._curves[width][checkpoint])
        self._rows.append(
            {"setting": self._setting, "strategy": strategy, **attributes, "val_loss": value}
        )
        return attributes

    def _space_of(self, strategy: str) -> dict[str, BaseDistribution]:
        fixed = {"size": "checkpoint", "duration": "hidden_units"}.get(strategy)
        return {name: axis for name, axis in self._space.items() if name != fixed}


def _outcome(objective: float, keyword: str) -> dict[str, Any]:
    """A trial fails if any of its networks diverged."""
    return {keyword: float(objective)} if math.isfinite(objective) else {"state": TrialState.FAIL}
