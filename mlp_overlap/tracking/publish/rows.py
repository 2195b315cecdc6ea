"""Temporary home."""

import json
from typing import Any

from mlflow.entities import Dataset

from mlp_overlap.plans import Setting


def dataset_row(setting: Setting, dataset: Dataset) -> dict[str, Any]:
    """Describe a setting's tracked samples in one row."""
    profile = json.loads(dataset.profile or "{}")
    return (
        {"setting": setting.index, "name": dataset.name, "digest": dataset.digest}
        | {"rows": profile["num_rows"], "bayes_error": setting.bayes_error}
        | {"bayes_error_se": round(profile["bayes_error_se"], 6)}
    )
