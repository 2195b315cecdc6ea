"""Where a study goes, and the tags that the user puts on it."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Number

from mlflow.entities import Experiment, Run

from mlp_overlap._core.errors import InputError
from mlp_overlap.tracking.client.records import DESCRIPTION, LONGEST_TAG, PARENT, RUN_NAME
from mlp_overlap.tracking.client.store import Store

_KEY = re.compile(r"\w[\w./: -]{0,249}")


@dataclass(frozen=True)
class Destination:
    """Where a study goes. `resumed` is its own earlier run, and `offered` that of `mlflow run`.

    The study's main run becomes a child of `parent_run_id`. All its runs get the user's `tags`.
    """

    store: Store
    experiment: Experiment
    run_name: str
    resumed: Run | None = None
    offered: Run | None = None
    parent_run_id: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)


def checked_tags(tags: object) -> dict[str, str]:
    """Return the user's tags as text, or refuse those that MLflow would refuse or we would need."""
    if not isinstance(tags, Mapping):
        raise InputError(f'tags must map names to values, as in {{"team": "risk"}}, not {tags!r}.')
    for key, value in tags.items():
        if not (isinstance(key, str) and _KEY.fullmatch(key) and posixpath.normpath(key) == key):
            raise InputError(
                f"tags: {key!r} cannot name a tag. A name starts with a letter or a digit, may "
                "also hold spaces and _ - . / :, and has at most 250 characters."
            )
        if key.startswith("mlp_overlap.") or key in {PARENT, RUN_NAME, DESCRIPTION}:
            raise InputError(f"tags: mlp-overlap sets {key} itself. Choose another name.")
        if not isinstance(value, str | Number) or len(str(value)) > LONGEST_TAG:
            raise InputError(
                f"tags: the value of {key} must be a number, or text of at most "
                f"{LONGEST_TAG:,} characters."
            )
    return {key: str(value) for key, value in tags.items()}
