"""Labelled rows, and the sources that hand them out one replicate at a time."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from mlp_overlap._core.arrays import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Rows:
    """Inputs `x` (n_samples, n_features), classes `y`, and the true posterior if it is known."""

    x: FloatArray
    y: IntArray
    posterior: FloatArray | None = None


@dataclass(frozen=True, eq=False)
class Sample(Rows):
    """Rows drawn from a problem. `posterior` is (n_samples, n_classes)."""

    posterior: FloatArray


class Replicate(NamedTuple):
    """The rows that one network learns from, is chosen on, and is scored on."""

    train: Rows
    val: Rows
    test: Rows


class Sizes(NamedTuple):
    """The rows in each split of a replicate: the most, where replicates differ."""

    train: int
    val: int
    test: int

    def as_keys(self) -> dict[str, int]:
        """Return the sizes as the keys of a plan."""
        return {f"{split}_size": size for split, size in self._asdict().items()}


class Source(Protocol):
    """Where a setting's replicates come from: a problem, a tracked dataset or a user's table."""

    def __hash__(self) -> int: ...

    @property
    def n_features(self) -> int: ...

    @property
    def n_classes(self) -> int: ...

    @property
    def sizes(self) -> Sizes: ...

    @property
    def ragged(self) -> bool:
        """Whether some replicates have fewer rows than `sizes` says."""

    @property
    def scaled(self) -> bool:
        """Whether the inputs suit a network as they are, and are not to be standardised."""

    def replicate(self, index: int) -> Replicate: ...
