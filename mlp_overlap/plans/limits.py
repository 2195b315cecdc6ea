"""How large a study may be. Each limit stands well above real use, and is checked up front."""

from itertools import pairwise

from mlp_overlap._core.errors import InputError
from mlp_overlap._core.samples import Sizes
from mlp_overlap.plans.plan import Plan
from mlp_overlap.plans.spaces import count_candidates, knobs_to_train

MAX_CURVES = 5_000
MAX_MEASURE_ROWS = 20_000_000
MAX_DATASET_VALUES = 200_000_000
MAX_ACTIVATIONS = 500_000_000
MAX_STORED_WEIGHTS = 200_000_000
MAX_WORK = 10**16


def count_weights(
    n_features: int, hidden_units: int, n_classes: int, hidden_layers: int = 1
) -> int:
    """Count a perceptron's weights, biases included."""
    sizes = [n_features, *([hidden_units] * hidden_layers if hidden_units else []), n_classes]
    return sum((inputs + 1) * units for inputs, units in pairwise(sizes))


def check_size(plan: Plan, n_settings: int, n_features: int, n_classes: int, sizes: Sizes) -> None:
    curves = n_settings * max(count_candidates(plan), plan.n_widths)
    checkpoints = len(plan.checkpoint_epochs)
    widest = [] if plan.model else knobs_to_train(plan, [plan.largest_width])
    depth = max([*plan.hidden_layers, *(knobs.get("hidden_layers", 1) for knobs in widest)])
    weights = count_weights(n_features, plan.largest_width, n_classes, depth)
    batch = sizes.train if plan.batch_size == "full" else min(plan.batch_size, sizes.train)
    for amount, limit, what in (
        (curves, MAX_CURVES, "curves (settings × candidates)"),
        (
            curves * plan.replicates * checkpoints,
            MAX_MEASURE_ROWS,
            "measures (settings × candidates × replicates × checkpoints)",
        ),
        (
            batch * plan.largest_width * depth,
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
            "steps of work (settings × candidates × replicates × epochs × train_size × weights)",
        ),
    ):
        check_limit(amount, limit, what)


def check_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"The plan needs {amount:,} {what}, past the limit of {limit:,}.")
