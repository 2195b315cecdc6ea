"""The plan of a study on a user's table, with defaults that suit its size."""

from collections.abc import Mapping
from typing import Any

from mlp_overlap._core.errors import InputError
from mlp_overlap.plans.knobs import COMPILED_KNOBS, PERCEPTRON_KNOBS
from mlp_overlap.plans.loading import PlanLike, keys_of, load_plan, override
from mlp_overlap.plans.plan import DATA_KEYS, Plan


def table_plan(plan: PlanLike, overrides: Mapping[str, Any], name: str, n_rows: int) -> Plan:
    """Take the training keys of `plan`. The table stands in for all that it says about data.

    Widths become a fixed ladder. A search would not do, because the splits share rows, so it
    would let test rows influence which widths are tried.
    """
    if clash := DATA_KEYS & set(overrides):
        raise InputError(f"{min(clash)} does not apply to a table.")
    keys = override(keys_of(plan), overrides)
    # The plan that a table's study logged says all that it means.
    defaults = {} if keys.get("problem") == "table" else _defaults(n_rows)
    if "model" in keys:
        defaults = {k: v for k, v in defaults.items() if k not in PERCEPTRON_KNOBS + COMPILED_KNOBS}
        defaults |= {"hidden_units": (2, 8, 64)} if defaults else {}  # 0 is our own linear model.
    own = {key: value for key, value in keys.items() if key not in DATA_KEYS}
    resolved = load_plan(defaults | own | {"name": name[:100], "problem": "table"})
    return load_plan(resolved, hidden_units=resolved.ladder(), metric=resolved.score)


def _defaults(n_rows: int) -> dict[str, Any]:
    """More rows make each split more precise and each epoch more steps, so both are fewer.

    Widths are few because each is compiled, which on a small table takes longer than training.
    """
    is_large = n_rows > 20_000
    return {
        "hidden_units": (0, 8, 64),
        "trials": 6,
        "hidden_layers": 2,
        "activation": "relu",
        "learning_rate": 0.003 if is_large else 0.006,
        "weight_decay": 0.03 if is_large else 0.15,  # It acts at every step.
        "batch_size": 512 if is_large else 128 if n_rows > 2_000 else 64,
        "replicates": 5 if n_rows > 200_000 else 10 if is_large else 20,
        "epochs": min(10 * round(20 * (1_000 / n_rows) ** (1 / 3)), 400),
    }
