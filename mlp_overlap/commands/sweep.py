"""Search and compare the strategies on generated problems."""

from typing import Any

import pandas as pd

import mlp_overlap
from mlp_overlap.commands.request import Request
from mlp_overlap.commands.results import SweepResult
from mlp_overlap.commands.searching import check_comparable, publish, run_search
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.plans import PlanLike, settings_of


def sweep(plan: PlanLike | pd.DataFrame | None = None, **options: Any) -> SweepResult:
    """Find out whether tuning the size or the duration does better, and log it all to MLflow.

    `plan` is a shipped plan's name, a YAML file or a mapping. `options` override its keys, or
    are `RunOptions`. Given a data frame, first or as `data`, and a `target`, this is `table`.
    """
    if isinstance(plan, pd.DataFrame):
        return mlp_overlap.table(plan, **options)
    if "data" in options:
        return mlp_overlap.table(plan=plan, **options)
    with Request("sweep", options) as request:
        resolved = request.plan(plan)
        check_comparable(resolved)
        settings = settings_of(resolved)
        with request.open(resolved, settings, len(settings) * resolved.n_widths) as bench:
            measures, trials = run_search(bench, resolved, settings)
            comparison = Comparison(resolved, settings, measures, trials)
            return bench.study.finish(publish(bench, comparison))
