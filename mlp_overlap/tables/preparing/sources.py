"""A table as a source of replicates. They share its rows, and each has its own encoder."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mlp_overlap._core.arrays import IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap._core.samples import Replicate, Rows, Sizes
from mlp_overlap.tables.cells import Encoder
from mlp_overlap.tables.limits import MAX_ENCODED_VALUES
from mlp_overlap.tables.preparing.encoding import encoded_width, fit_encoder
from mlp_overlap.tables.preparing.splits import Split, split_rows
from mlp_overlap.tables.table import Table


@dataclass(frozen=True, eq=False)
class TableSplits:
    """Repeated stratified splits of one table. Each of its numbers gets up to so many `ramps`."""

    table: Table
    seed: int
    replicates: int
    ramps: int = 0
    _encoders: dict[int, Encoder] = field(default_factory=dict, init=False, repr=False)
    scaled = True

    def __post_init__(self) -> None:
        if (values := len(self.table.labels) * self.n_features) > MAX_ENCODED_VALUES:
            raise InputError(
                f"With its categories spread into columns, the table has {values:,} values and "
                f"the limit is {MAX_ENCODED_VALUES:,}. Use a part of it, or --drop some columns."
            )

    @cached_property
    def n_features(self) -> int:
        return encoded_width(self.table, self.ramps)

    @property
    def n_classes(self) -> int:
        return len(self.table.classes)

    @property
    def ragged(self) -> bool:
        return bool((self._counts != self._counts[0]).any())

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes(*self._counts.max(axis=0).tolist())

    @property
    def shared_rows(self) -> float:
        """The test rows ÷ all other rows, which sets how much the splits' scores correlate."""
        train, val, test = self._counts.mean(axis=0)
        return float(test / (train + val))

    def split(self, index: int) -> Split:
        return split_rows(self.table, self.seed, index)

    def encoder(self, index: int) -> Encoder:
        if index not in self._encoders:
            self._encoders[index] = fit_encoder(self.table, self.split(index).train, self.ramps)
        return self._encoders[index]

    def replicate(self, index: int) -> Replicate:
        split = self.split(index)
        return Replicate(
            *(self.encoded(index, rows) for rows in (split.train, split.val, split.test))
        )

    def encoded(self, index: int, rows: IntArray) -> Rows:
        """A split may lack some categories, but its networks have as many inputs as the others."""
        encoder = self.encoder(index)
        x = np.zeros((len(rows), self.n_features), np.float32, order="F")
        encoder.encode([column[rows] for column in self._values], x)
        return Rows(x, self.table.labels[rows])

    @cached_property
    def _values(self) -> list[Any]:
        return self.encoder(0).read(self.table.features)

    @cached_property
    def _counts(self) -> IntArray:
        splits = map(self.split, range(1 if self.table.groups is None else self.replicates))
        return np.array([(len(s.train), len(s.val), len(s.test)) for s in splits])
