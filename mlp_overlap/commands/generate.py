"""Draw a plan's samples and track them."""

import json
from typing import Any

import pandas as pd

from mlp_overlap.commands.request import Request
from mlp_overlap.commands.results import GenerateResult
from mlp_overlap.plans import PlanLike, settings_of
from mlp_overlap.tracking.client.records import Record, points
from mlp_overlap.tracking.publish.pictures import log_sample_pictures


def generate(plan: PlanLike | None = None, **options: Any) -> GenerateResult:
    """Log each distinct set of a plan's samples as an MLflow dataset with a Parquet file."""
    with Request("generate", options) as request:
        resolved = request.plan(plan)
        settings = settings_of(resolved)
        with request.open(resolved, settings, curves=0) as bench, bench.progress.bar("Drawing"):
            study, rows = bench.study, []
            for setting in settings:
                dataset = bench.datasets.link(setting.source).dataset
                profile = json.loads(dataset.profile or "{}")
                rows.append(
                    {"setting": setting.index, "name": dataset.name, "digest": dataset.digest}
                    | {"rows": profile["num_rows"], "bayes_error": setting.bayes_error}
                    | {"bayes_error_se": round(profile["bayes_error_se"], 6)}
                )
                bench.progress.update(len(rows) / len(settings))
            overlaps = (points({"bayes_error": s.bayes_error}, s.index) for s in settings)
            study.log(Record(metrics=sum(overlaps, ())))
            log_sample_pictures(study, settings)
            return study.finish(
                GenerateResult(
                    study.run_id, resolved, study.url, study.store.ui_command, pd.DataFrame(rows)
                )
            )
