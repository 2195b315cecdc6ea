"""How large a study may be. Each limit stands well above real use, and is checked up front."""

from mlp_overlap._core.errors import InputError
from mlp_overlap._core.samples import Sizes
from mlp_overlap.plans.plan import Plan

MAX_CURVES = 5_000
MAX_MEASURE_ROWS = 20_000_000
MAX_DATASET_VALUES = 200_000_000
MAX_ACTIVATIONS = 500_000_000
MAX_STORED_WEIGHTS = 200_000_000
MAX_WORK = 10**16


def count_weights(n_features: int, hidden_units: int, n_classes: int) -> int:
    """Count a network's weights, biases included."""
    if not hidden_units:
        return (n_features + 1) * n_classes
    return (n_features + 1) * hidden_units + (hidden_units + 1) * n_classes


def check_size(plan: Plan, n_settings: int, n_features: int, n_classes: int, sizes: Sizes) -> None:
    curves = n_settings * plan.n_widths
    checkpoints = len(plan.checkpoint_epochs)
    weights = count_weights(n_features, plan.largest_width, n_classes)
    batch = sizes.train if plan.batch_size == "full" else min(plan.batch_size, sizes.train)
    for amount, limit, what in (
        (curves, MAX_CURVES, "curves (settings × hidden_units)"),
        (
            curves * plan.replicates * checkpoints,
            MAX_MEASURE_ROWS,
            "measures (settings × hidden_units × replicates × checkpoints)",
        ),
        (
            batch * plan.largest_width,
            MAX_ACTIVATIONS,
            "activations in a step (hidden_units × batch_size, or train_size for a full batch)",
        ),
        (
            weights * (checkpoints + plan.replicates),
            MAX_STORED_WEIGHTS,
            "stored weights (weights of the largest hidden_units × (checkpoints + replicates))",
        ),
        (
            curves * plan.replicates * plan.epochs * sizes.train * weights,
            MAX_WORK,
            "steps of work (settings × hidden_units × replicates × epochs × train_size × weights)",
        ),
    ):
        check_limit(amount, limit, what)


def check_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"The plan needs {amount:,} {what}, past the limit of {limit:,}.")
