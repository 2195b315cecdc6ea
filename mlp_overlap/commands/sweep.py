"""Search and compare the strategies on generated problems."""

from typing import Any, Literal, Unpack, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mlp_overlap.commands.call import Call
from mlp_overlap.commands.checks import check_comparable, design_of
from mlp_overlap.commands.options import SweepOptions, TableOptions
from mlp_overlap.commands.preview import Preview
from mlp_overlap.commands.results import SweepResult
from mlp_overlap.commands.searching import likely_tasks, publish, search
from mlp_overlap.plans import PlanLike


@overload
def sweep(
    plan: PlanLike | None = None,
    *,
    dry_run: Literal[False] = False,
    **options: Unpack[SweepOptions],
) -> SweepResult: ...
@overload
def sweep(
    plan: PlanLike | None = None, *, dry_run: Literal[True], **options: Unpack[SweepOptions]
) -> Preview: ...
@overload
def sweep(
    plan: pd.DataFrame | ArrayLike, target: str | ArrayLike, **options: Unpack[TableOptions]
) -> SweepResult: ...
def sweep(plan: Any = None, target: Any = None, *, dry_run: bool = False, **options: Any) -> Any:
    """Find out whether tuning the size or the duration does better, and log it all to MLflow.

    `plan` is a shipped plan's name, a YAML file or a mapping, and `options` override its keys.
    Given rows, first or as `data`, and a `target`, this is `table`.
    """
    if target is not None or "data" in options or isinstance(plan, pd.DataFrame | np.ndarray):
        from mlp_overlap.commands.table import table  # Imports the readers of files.

        as_table: dict[str, Any] = {"plan" if "data" in options else "data": plan, **options}
        return table(target=target, dry_run=dry_run, **as_table)  # type: ignore[call-overload]
    with Call("sweep", options, own=["extend"]) as call:
        resolved = call.plan(plan)
        check_comparable(resolved)
        design = design_of(resolved, call.progress)
        tasks = likely_tasks(design)
        if dry_run:
            return call.preview(design, tasks)
        with call.open(design, len(tasks)) as study:
            comparison, searched = search(study)
            return study.log.finish(publish(searched, comparison))
