"""Search and compare the strategies on generated problems."""

from typing import Any

from mlp_overlap.commands.request import Request
from mlp_overlap.commands.results import SweepResult
from mlp_overlap.commands.searching import check_comparable, publish, run_search
from mlp_overlap.plans import PlanLike, settings_of
from mlp_overlap.search.comparison import Comparison


def sweep(plan: PlanLike | None = None, **options: Any) -> SweepResult:
    """Find out whether tuning the size or the duration does better, and log it all to MLflow.

    `plan` is a shipped plan's name, a YAML file or a mapping. `options` override its keys, or
    are `RunOptions`.
    """
    with Request("sweep", options) as request:
        resolved = request.plan(plan)
        check_comparable(resolved)
        settings = settings_of(resolved)
        with request.open(resolved, settings, len(settings) * resolved.n_widths) as bench:
            measures, trials = run_search(bench, resolved, settings)
            return publish(bench, Comparison(resolved, settings, measures, trials))
