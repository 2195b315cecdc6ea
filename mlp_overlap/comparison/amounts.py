"""Measures as people read them: errors in percentage points, and the others as they are."""

import math

from mlp_overlap.measures.intervals import Interval

_NAMES = {
    "auc": "AUC",
    "posterior_kl": "posterior KL divergence",
    "train_error": "training error",
    "train_loss": "training loss",
    "val_loss": "validation loss",
}


def scale_of(name: str) -> int:
    """Errors are stored as fractions, and shown in percent."""
    return 100 if name.endswith("_error") else 1


def name_of(metric: str) -> str:
    return _NAMES.get(metric, metric.replace("_", " "))


def number(value: float, metric: str, sign: str = "") -> str:
    """Write a value with enough digits that a small one does not read as zero."""
    if not math.isfinite(value):
        return "–"
    value *= scale_of(metric)
    places = 2 if scale_of(metric) > 1 else 3 if abs(value) >= 0.01 else 4
    if value:
        places = max(places, -math.floor(math.log10(2 * abs(value))))
    return f"{value:{sign}.{places}f}".replace("-", "−")


def span(interval: Interval, metric: str) -> str:
    return f"{number(interval.low, metric)} to {number(interval.high, metric)}"


def with_span(interval: Interval, metric: str, sign: str = "") -> str:
    return f"{number(interval.mean, metric, sign)} ({span(interval, metric)})"


def gap(value: float, metric: str) -> str:
    """Write a difference for a sentence: "0.62 points of excess error", "0.012 in log loss"."""
    unit = "points of" if scale_of(metric) > 1 else "in"
    return f"{number(value, metric)} {unit} {name_of(metric)}"


def level(value: float, metric: str) -> str:
    """Write a score for a sentence: "a test error of 12.30%"."""
    name = name_of(metric)
    unit = " points" if metric == "excess_error" else ("%" if scale_of(metric) > 1 else "")
    return f"{'an' if name[0] in 'Ae' else 'a'} {name} of {number(value, metric)}{unit}"
