"""The plan of a study on a user's table, with defaults that suit its size."""

from collections.abc import Mapping
from typing import Any

from mlp_overlap._core.errors import InputError
from mlp_overlap.plans.loading import PlanLike, keys_of, load_plan
from mlp_overlap.plans.plan import DATA_KEYS, Plan

_FULL_BATCH_ROWS = 2_000


def table_plan(plan: PlanLike, overrides: Mapping[str, Any], name: str, n_rows: int) -> Plan:
    """Take the training keys of `plan`. The table stands in for all that it says about data.

    Widths become a fixed ladder: in a search, one split's test rows would be another's
    validation rows, and so would guide what the first may choose from.
    """
    if clash := DATA_KEYS & set(overrides):
        raise InputError(f"{min(clash)} does not apply to a table.")
    own = {key: value for key, value in keys_of(plan).items() if key not in DATA_KEYS}
    resolved = load_plan(
        _defaults(n_rows) | own | {"name": name[:100]}, problem="table", **overrides
    )
    return load_plan(resolved, hidden_units=resolved.ladder())


def _defaults(n_rows: int) -> dict[str, Any]:
    """More rows make each split more precise and each epoch more steps, so both are fewer."""
    common = {
        "hidden_units": "2:64",
        "trials": 6,
        "replicates": 20 if n_rows <= 20_000 else 10 if n_rows <= 200_000 else 5,
    }
    if n_rows <= _FULL_BATCH_ROWS:
        return common | {"epochs": 1_000}
    return common | {
        "epochs": 10 * round(30 * (_FULL_BATCH_ROWS / n_rows) ** 0.3),
        "batch_size": 128 if n_rows <= 20_000 else 256,
        "learning_rate": 0.005,
    }
