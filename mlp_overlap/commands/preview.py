"""Show a plan's settings and the amount of work, without doing any."""

from collections.abc import Sequence

import pandas as pd

from mlp_overlap._core.errors import DryRunStop
from mlp_overlap.plans import Plan, Setting


class DryRun(DryRunStop):
    """What a command would have done."""

    def __init__(self, plan: Plan, settings: Sequence[Setting], curves: int) -> None:
        self.plan, self.settings, self.curves = plan, settings, curves

    def blocks(self) -> list[str | pd.DataFrame]:
        plan = self.plan
        table = pd.DataFrame(
            {"setting": setting.index, "problem": getattr(setting.problem, "name", "table")}
            | dict(setting.factors)
            | {"bayes_error": setting.bayes_error, "train_size": setting.source.sizes.train}
            for setting in self.settings
        )
        networks, checkpoints = self.curves * plan.replicates, len(plan.checkpoint_epochs)
        rows = plan.replicates * sum(sum(s.sizes) for s in {s.source for s in self.settings})
        training = (
            f"Training: {self.curves:,} curves × {plan.replicates} replicates = {networks:,} "
            f"networks of up to {plan.largest_width} hidden units, for {plan.epochs:,} epochs "
            f"each. At {checkpoints} checkpoints, that makes {networks * checkpoints:,} measures."
        )
        return [
            table.dropna(axis="columns", how="all"),
            f"Settings: {len(table)}. Rows of samples: {rows:,}.",
            *([training] if networks else []),
        ]
