"""What a run should hold, as plain data, and the names of our tags."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from mlflow.entities import DatasetInput

ROLE = "mlp_overlap.role"
SWEEP = "mlp_overlap.sweep"
KEY = "mlp_overlap.key"  # Unique to a run and known before it exists, so that it is made once.
FORMAT = "mlp_overlap.format"
MODEL_URI = "mlp_overlap.model_uri"
RESUMES = "mlp_overlap.resumes"
USER_TAGS = "mlp_overlap.user_tags"  # Their names, so that a resumed study hands them on.
DESCRIPTION = "mlflow.note.content"
PARENT = "mlflow.parentRunId"
RUN_NAME = "mlflow.runName"

RESULTS_FORMAT = 2
LONGEST_TAG = 8_000


class Point(NamedTuple):
    key: str
    value: float
    step: int = 0


@dataclass(frozen=True)
class Record:
    """Values to add to a run. Sending a record twice adds nothing the second time."""

    tags: Mapping[str, object] = field(default_factory=dict)
    params: Mapping[str, object] = field(default_factory=dict)
    metrics: tuple[Point, ...] = ()
    datasets: tuple[DatasetInput, ...] = ()


def points(values: Mapping[str, float | None], step: int = 0) -> tuple[Point, ...]:
    """Keep the finite values. MLflow would sort NaN or infinity among the best."""
    return tuple(
        Point(key, float(value), int(step))
        for key, value in values.items()
        if value is not None and math.isfinite(value)
    )
