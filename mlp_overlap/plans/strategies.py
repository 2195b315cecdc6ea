"""The table of strategies. A strategy is the knobs that it may choose on validation data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

WIDTH, EPOCH = "hidden_units", "epoch"

# The values that a strategy may give each knob. None stands for all that were measured.
Space = Mapping[str, tuple[Any, ...] | None]


@dataclass(frozen=True)
class Strategy:
    """It chooses `knobs`. The others keep the plan's value, the largest width and the last epoch.

    `values` is its ladder, unless the plan has one already, as it does for widths and epochs. A
    `hindsight` strategy may also take whatever the other strategies had trained.
    """

    name: str
    knobs: tuple[str, ...]
    label: str  # For a legend.
    phrase: str  # For a sentence, with the fields {network} and {epochs}.
    values: tuple[Any, ...] | None = None
    hindsight: bool = False

    @classmethod
    def of(cls, name: str, values: tuple[Any, ...]) -> "Strategy":
        """Return the strategy written `{name: values}`."""
        if name in NAMED:
            return replace(NAMED[name], values=values)
        phrase = f"choosing {name} for {{network}} trained for {{epochs}}"
        return cls(name, (name,), f"choose {name}", phrase, values)

    def to_plain(self) -> Any:
        return self.name if self == NAMED.get(self.name) else {self.name: self.values}


NAMED = {
    strategy.name: strategy
    for strategy in (
        Strategy(
            "size", (WIDTH,), "choose the width", "choosing among widths trained for {epochs}"
        ),
        Strategy("duration", (EPOCH,), "stop the widest early", "stopping {network} early"),
        Strategy(
            "joint",
            (WIDTH, EPOCH),
            "choose everything",
            "choosing among all networks and epochs",
            hindsight=True,
        ),
        Strategy(
            "decay",
            ("weight_decay",),
            "choose the weight decay",
            "choosing the weight decay of {network} trained for {epochs}",
            values=(0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0),
        ),
    )
}
DEFAULT = ("size", "duration", "joint")
HEADLINE = ("size", "duration")
STOPPING = NAMED["duration"]  # What a patience is measured against, whether asked for or not.
