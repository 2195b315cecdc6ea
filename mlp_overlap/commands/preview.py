"""Show a plan's settings and the amount of work, without doing any."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from mlp_overlap.commands.checks import Design
from mlp_overlap.commands.results import Shown
from mlp_overlap.engine.task import Task
from mlp_overlap.execution.cost import seconds_for
from mlp_overlap.plans import Plan


@dataclass(frozen=True, eq=False, repr=False)
class Preview(Shown):
    """What a command would have done. A search may train other widths than those in `tasks`."""

    design: Design
    tasks: Sequence[Task]
    workers: int | None = None

    @property
    def plan(self) -> Plan:
        return self.design.plan

    @property
    def seconds(self) -> float:
        """A rough estimate of the time that training would take."""
        return seconds_for(self.tasks, self.workers)

    def blocks(self) -> list[str | pd.DataFrame]:
        plan, settings = self.plan, self.design.settings
        table = pd.DataFrame(
            {"setting": setting.index, "problem": getattr(setting.problem, "name", "table")}
            | dict(setting.factors)
            | {"bayes_error": setting.bayes_error, "train_size": setting.source.sizes.train}
            for setting in settings
        )
        networks, checkpoints = len(self.tasks) * plan.replicates, len(plan.checkpoint_epochs)
        rows = plan.replicates * sum(sum(s.sizes) for s in {s.source for s in settings})
        training = (
            f"Training: {len(self.tasks):,} curves × {plan.replicates} replicates = {networks:,} "
            f"networks of up to {plan.largest_width} hidden units, for {plan.epochs:,} epochs "
            f"each. At {checkpoints} checkpoints, that makes {networks * checkpoints:,} measures."
        )
        return [
            table.dropna(axis="columns", how="all"),
            f"Settings: {len(table)}. Rows of samples: {rows:,}.",
            *(
                [training, f"It would train for roughly {_roughly(self.seconds)}."]
                if networks
                else []
            ),
        ]


def _roughly(seconds: float) -> str:
    units = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
    unit = next((unit for unit, length in units.items() if seconds >= 2 * length), "seconds")
    amount = max(seconds / units[unit], 2)
    one_digit = round(amount, -math.floor(math.log10(amount)))
    return f"{one_digit:,.0f} {unit}"
