"""A setting's Optuna studies, one for each strategy, which say what candidates to train."""

import math
from typing import Any

import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.trial import TrialState

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.plans import Plan, Setting
from mlp_overlap.plans.fields import WidthRange
from mlp_overlap.plans.spaces import cell_of, knobs_to_train, ladder_of, space_of
from mlp_overlap.plans.strategies import EPOCH, WIDTH, Strategy

_CHECKPOINT = "checkpoint"  # Optuna sees the epoch as the checkpoint's position.
_LADDER_SHARE = 0.7
_MOST_REPEATS = 5  # Proposals of trained widths, before the nearest new width is taken instead.


class Search:
    """Train the `first` candidates, `tell` each curve, and train whatever that returns.

    Listed values are a grid, and TPE proposes widths from a range. The objective is the mean
    `val_loss` over replicates. What is proposed depends on the curves alone, and not on the order
    in which they finish, so a resumed search repeats itself.
    """

    def __init__(self, plan: Plan, setting: Setting, storage: optuna.storages.BaseStorage) -> None:
        self._plan, self._setting, self._epochs = plan, setting, plan.checkpoint_epochs
        self._proposers = [strategy for strategy in plan.strategies if WIDTH in strategy.knobs]
        self._widths = plan.ladder(_LADDER_SHARE)
        self._proposals = 0
        self._studies = {
            strategy: optuna.create_study(
                study_name=f"setting-{setting.index}/{strategy.name}",
                storage=storage,
                direction="minimize",
                sampler=optuna.samplers.TPESampler(seed=plan.seed + offset, n_startup_trials=0),
            )
            for offset, strategy in enumerate(plan.strategies)
        }
        self.first = self._asked = self._candidates(self._widths)
        self._curves: dict[Candidate, FloatArray] = {}
        self._waiting: tuple[Strategy, optuna.Trial] | None = None
        self._rows: list[dict[str, Any]] = []

    @property
    def done(self) -> bool:
        return not self._asked

    def trials(self) -> pd.DataFrame:
        """Return a row for each trial, with its `number` in its strategy's study."""
        rows = pd.DataFrame(self._rows)
        return rows.assign(number=rows.groupby("strategy").cumcount())

    def tell(self, candidate: Candidate, mean_val_loss: FloatArray) -> list[Candidate]:
        """Take a candidate's objective at each checkpoint, and return those to train next."""
        self._curves[candidate] = mean_val_loss
        if not all(asked in self._curves for asked in self._asked):
            return []
        first_origin = "ladder" if isinstance(self._plan.hidden_units, WidthRange) else "grid"
        told = self._finish(*self._waiting) if self._waiting else None
        for trained in self._asked:
            self._share(trained, "shared" if told else first_origin, told)
        more = self._proposers and len(self._widths) < self._plan.n_widths
        self._asked = self._candidates([self._propose()]) if more else []
        return self._asked

    def _candidates(self, widths: list[int]) -> list[Candidate]:
        knobs = knobs_to_train(self._plan, widths)
        return [Candidate.of(self._plan, self._setting, **values) for values in knobs]

    def _share(self, candidate: Candidate, origin: str, told: object) -> None:
        """Give each study every point of a trained candidate that lies in its space."""
        for strategy, study in self._studies.items():
            space = {} if strategy.hindsight else space_of(self._plan, strategy)
            axes = self._axes(strategy, whole=True)
            for checkpoint, epoch in enumerate(self._epochs):
                point = candidate.knobs | {EPOCH: epoch}
                inside = all(point[knob] in values for knob, values in space.items() if values)
                if inside and (strategy, candidate, checkpoint) != told:
                    attributes = self._note(strategy, candidate, checkpoint, origin)
                    trial = optuna.trial.create_trial(
                        params={n: (attributes | {_CHECKPOINT: checkpoint})[n] for n in axes},
                        distributions=axes,
                        user_attrs=attributes,
                        **_outcome(self._curves[candidate][checkpoint], "value"),
                    )
                    study.add_trial(trial)

    def _propose(self) -> int:
        """Let the strategies that choose widths take turns, until TPE names an untrained one."""
        strategy = self._proposers[self._proposals % len(self._proposers)]
        study = self._studies[strategy]
        for attempt in range(1, _MOST_REPEATS + 2):
            trial = study.ask(self._axes(strategy))
            width: int = trial.params[WIDTH]
            if width not in self._widths:
                break
            self._finish(strategy, trial)
            if attempt == _MOST_REPEATS:
                untrained = set(range(min(self._widths), max(self._widths))) - set(self._widths)
                study.enqueue_trial({WIDTH: min(sorted(untrained), key=lambda w: abs(w - width))})
        self._waiting, self._widths = (strategy, trial), [*self._widths, width]
        self._proposals += 1
        return width

    def _finish(self, strategy: Strategy, trial: optuna.Trial) -> tuple[Strategy, Candidate, int]:
        """Tell a proposed trial its objective, and return the point that it stands for."""
        plan, params = self._plan, trial.params
        tuned = {
            knob: next(value for value in values if cell_of(plan, knob, value) == params[knob])
            for knob, values in plan.tune.items()
        }
        candidate = Candidate.of(plan, self._setting, hidden_units=params[WIDTH], **tuned)
        checkpoint: int = params.get(_CHECKPOINT, len(self._epochs) - 1)
        for key, value in self._note(strategy, candidate, checkpoint, "tpe").items():
            trial.set_user_attr(key, value)
        objective = self._curves[candidate][checkpoint]
        self._studies[strategy].tell(trial, **_outcome(objective, "values"))
        return strategy, candidate, checkpoint

    def _note(
        self, strategy: Strategy, candidate: Candidate, checkpoint: int, origin: str
    ) -> dict[str, Any]:
        """Add a row for `trials`, and return what Optuna should keep beside the trial."""
        plan, knobs = self._plan, candidate.knobs
        attributes = {knob: cell_of(plan, knob, knobs[knob]) for knob in plan.chosen_knobs}
        attributes |= {EPOCH: self._epochs[checkpoint], "origin": origin}
        where = {"setting": self._setting.index, "strategy": strategy.name}
        val_loss = float(self._curves[candidate][checkpoint])
        self._rows.append({**where, **attributes, "val_loss": val_loss})
        return attributes

    def _axes(self, strategy: Strategy, whole: bool = False) -> dict[str, BaseDistribution]:
        """Return a study's axes. A strategy with hindsight has more than it can propose along."""
        plan = self._plan
        others = plan.chosen_knobs if whole and strategy.hindsight else plan.tune
        axes: dict[str, BaseDistribution] = {}
        for knob in (*strategy.knobs, *others):
            if knob == WIDTH:
                low = min(self._widths)
                axes[knob] = IntDistribution(low, plan.largest_width, log=low > 0)
            elif knob == EPOCH:
                axes[_CHECKPOINT] = IntDistribution(0, len(self._epochs) - 1)
            else:
                values = [cell_of(plan, knob, value) for value in ladder_of(plan, knob)]
                axes[knob] = CategoricalDistribution(values)
        return axes


def _outcome(objective: float, keyword: str) -> dict[str, Any]:
    """A trial fails if any of its networks diverged."""
    return {keyword: float(objective)} if math.isfinite(objective) else {"state": TrialState.FAIL}
