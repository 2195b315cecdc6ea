"""A population's samples, standardised and stacked along a leading axis of members."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from mlp_overlap._core.arrays import BoolArray, FloatArray
from mlp_overlap._core.samples import Rows, Source
from mlp_overlap.measures.scores import Scorer, one_hot
from mlp_overlap.models.network import Scaling


@dataclass(frozen=True, eq=False)
class Stack:
    """One split of several members: (members, n_features + 1 or n_classes, n_samples)."""

    x: FloatArray
    targets: BoolArray
    posterior: FloatArray | None

    @classmethod
    def of(cls, splits: Sequence[Rows], scalings: Sequence[Scaling], n_classes: int) -> "Stack":
        x = [scaling.inputs(rows.x) for rows, scaling in zip(splits, scalings, strict=True)]
        posteriors = [rows.posterior.T for rows in splits if rows.posterior is not None]
        return cls(
            np.stack(x),
            one_hot(np.stack([rows.y for rows in splits]), n_classes),
            np.array(posteriors, np.float32) if posteriors else None,
        )

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.targets, self.posterior)


@dataclass(frozen=True, eq=False)
class Block:
    """Neighbouring members whose splits have the same sizes, and so are measured together."""

    members: slice
    train: Stack
    val: Stack
    test: Stack


@dataclass(frozen=True, eq=False)
class Inputs:
    blocks: tuple[Block, ...]
    scalings: tuple[Scaling, ...]

    def training_rows(self, n_samples: int) -> tuple[FloatArray, FloatArray]:
        """Return every member's inputs and targets, short samples padded with rows of zeros."""

        def joined(arrays: list[FloatArray] | list[BoolArray]) -> FloatArray:
            padded = [np.pad(a, [(0, 0), (0, 0), (0, n_samples - a.shape[-1])]) for a in arrays]
            return np.concatenate(padded, dtype=np.float32)

        stacks = [block.train for block in self.blocks]
        return joined([s.x for s in stacks]), joined([s.targets for s in stacks])


_BLOCK_VALUES = 2**17  # Outputs measured at once: they stay in the processor's cache.


@lru_cache(maxsize=4)  # The widths of a setting train one after another, on the same samples.
def inputs_of(source: Source, replicates: range) -> Inputs:
    members = (
        1 if source.ragged else max(_BLOCK_VALUES // (source.n_classes * max(source.sizes)), 1)
    )
    blocks, scalings = [], []
    for start in range(0, len(replicates), members):
        samples = [source.replicate(index) for index in replicates[start : start + members]]
        theirs = [Scaling.of(sample.train.x, source.scaled) for sample in samples]
        splits = (Stack.of(split, theirs, source.n_classes) for split in zip(*samples, strict=True))
        blocks.append(Block(slice(start, start + members), *splits))
        scalings += theirs
    return Inputs(tuple(blocks), tuple(scalings))
