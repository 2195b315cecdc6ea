"""Draw a plan's samples and track them."""

from typing import Literal, Unpack, overload

import pandas as pd

from mlp_overlap.commands.call import Call
from mlp_overlap.commands.checks import Design
from mlp_overlap.commands.options import StudyOptions
from mlp_overlap.commands.preview import Preview
from mlp_overlap.commands.results import GenerateResult
from mlp_overlap.plans import PlanLike, settings_of
from mlp_overlap.tracking.publish.generating import dataset_row, log_generated


@overload
def generate(
    plan: PlanLike | None = None,
    *,
    dry_run: Literal[False] = False,
    **options: Unpack[StudyOptions],
) -> GenerateResult: ...
@overload
def generate(
    plan: PlanLike | None = None, *, dry_run: Literal[True], **options: Unpack[StudyOptions]
) -> Preview: ...
def generate(
    plan: PlanLike | None = None, *, dry_run: bool = False, **options: Unpack[StudyOptions]
) -> GenerateResult | Preview:
    """Log each distinct set of a plan's samples as an MLflow dataset with a Parquet file."""
    with Call("generate", options) as call:
        resolved = call.plan(plan)
        design = Design(resolved, settings_of(resolved, progress=call.progress))
        if dry_run:
            return call.preview(design, tasks=())
        with call.open(design, curves=0) as study, study.progress.bar("Drawing"):
            rows = []
            for setting in design.settings:
                rows.append(dataset_row(setting, study.datasets.link(setting.source).dataset))
                study.progress.update(len(rows) / len(design.settings))
            log_generated(study.log, design.settings)
            study.log_result(datasets=rows)
            return study.log.finish(GenerateResult(*study.address, pd.DataFrame(rows)))
