"""A table that is ready to split: its features and labels, and an account of how it was read."""

import hashlib
import json
import textwrap
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import IntArray
from mlp_overlap.tables.cells import Notation, fold
from mlp_overlap.tables.messages import counted, listed
from mlp_overlap.tables.spelling import fold_name

Label = str | int | float | bool


@dataclass(frozen=True)
class LeftOut:
    """A column or some rows that were not used, and why."""

    what: str
    reason: str

    def __str__(self) -> str:
        return f"{self.what}: {self.reason}"


@dataclass(frozen=True, eq=False)
class Table:
    """Rows to classify. `load_table` makes one, and only one that can be split.

    `features` holds the `numbers` as float64 and the `categories` as strings, with NaN for a
    gap in either. `labels` index `classes`. `groups` count from 0, and hold the rows that stay
    together: copies, and those that the user grouped. `notes` say where reading took a decision,
    and `notations` how each column's numbers or dates were written.

    Among the categories, the `unpooled` were named in --keep and the `asked` in --categories.
    The `typed` were not plain text in the source. `header` names all the source's columns, and
    `renamed` says that a frame's own names were not these strings, as in an array.
    """

    name: str
    target: str
    features: pd.DataFrame = field(repr=False)
    numbers: tuple[str, ...]
    categories: tuple[str, ...]
    labels: IntArray = field(repr=False)
    classes: tuple[Label, ...]
    groups: IntArray | None = field(default=None, repr=False)
    left_out: tuple[LeftOut, ...] = ()
    unpooled: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    notations: dict[str, Notation] = field(default_factory=dict, repr=False)
    asked: tuple[str, ...] = ()
    typed: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    renamed: bool = False

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the values, whatever their spelling and the order of the columns."""
        sha = hashlib.sha256()

        def add(words: object, values: np.ndarray) -> None:
            sha.update(json.dumps([words, len(values)]).encode())
            # NaN has many bit patterns and zero has two. No real value is infinite.
            sha.update((np.where(np.isnan(values), np.inf, values) + 0.0).astype("<f8").tobytes())

        add([fold_name(self.target), [fold(str(label)) for label in self.classes]], self.labels)
        if self.groups is not None:
            add("groups", self.groups)
        for name in sorted(self.features, key=fold_name):
            column = self.features[name]
            if name in self.numbers:
                add(fold_name(name), column.to_numpy())
            else:
                codes, values = column.factorize()
                spellings = [fold(value) for value in values]
                add([fold_name(name), name in self.unpooled, name in self.asked, spellings], codes)
        return sha.hexdigest()

    def summary(self) -> str:
        """Say in plain text what was read, and what was left out and why."""
        counts = np.bincount(self.labels).tolist()
        classes = [f"{label} ({n:,})" for label, n in zip(self.classes, counts, strict=True)]
        size = [counted(len(self.labels), "row"), counted(self.features.shape[1], "feature")]
        if self.groups is not None:
            size.append(counted(int(self.groups.max()) + 1, "group"))
        lines = [
            f"{self.name}: {', '.join(size)}",
            f"Classes of {self.target}: {listed(classes, 100)}",
        ]
        for kind, names in (("Numbers", self.numbers), ("Categories", self.categories)):
            if names:
                lines.append(f"{kind}: {listed([self._describe(name) for name in names], 200)}")
        for title, items in (("Left out:", _by_reason(self.left_out)), ("Notes:", self.notes)):
            if items:
                lines += [title, *(f"  {item}" for item in items)]
        return "\n".join(
            textwrap.fill(line, 100, subsequent_indent="    ", break_on_hyphens=False)
            for line in lines
        )

    def _describe(self, name: str) -> str:
        column = self.features[name]
        facts = [counted(column.nunique(), "value")] if name in self.categories else []
        if gaps := int(column.isna().sum()):
            facts.append(counted(gaps, "gap"))
        return f"{name} ({', '.join(facts)})" if facts else name


def _by_reason(left_out: tuple[LeftOut, ...]) -> list[str]:
    things: dict[str, list[str]] = {}
    for item in left_out:
        things.setdefault(item.reason, []).append(item.what)
    return [f"{listed(what, 200)}: {reason}" for reason, what in things.items()]
