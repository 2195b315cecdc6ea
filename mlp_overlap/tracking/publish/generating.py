"""What the run of `generate` holds beside its datasets."""

import json
from collections.abc import Sequence
from typing import Any

from mlflow.entities import Dataset

from mlp_overlap.plans import Setting
from mlp_overlap.tracking.client.records import DESCRIPTION, Record, points
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.client.ui import run_link
from mlp_overlap.tracking.publish.pictures import SAMPLES, log_sample_pictures


def dataset_row(setting: Setting, dataset: Dataset) -> dict[str, Any]:
    """Describe a setting's tracked samples in one row."""
    profile = json.loads(dataset.profile or "{}")
    return {
        "setting": setting.index,
        "name": dataset.name,
        "digest": dataset.digest,
        "rows": profile["num_rows"],
        "bayes_error": setting.bayes_error,
        "bayes_error_se": round(profile["bayes_error_se"], 6),
    }


def log_generated(study: StudyLog, settings: Sequence[Setting]) -> None:
    description = (
        f"[See the samples]({run_link(study.run, SAMPLES)})\n\n"
        "This run holds generated samples with their true posteriors, as one dataset for each "
        f"setting from 0 to {len(settings) - 1}. To train on one:\n\n"
        f"`mlp-overlap train --dataset {study.run_id} --setting 0`"
    )
    overlaps = (points({"bayes_error": s.bayes_error}, s.index) for s in settings)
    study.log(Record({DESCRIPTION: description}, metrics=sum(overlaps, ())))
    log_sample_pictures(study, settings)
