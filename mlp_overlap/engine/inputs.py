"""A population's samples, standardised and stacked along a leading axis of members."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mlp_overlap._core.arrays import BoolArray, FloatArray
from mlp_overlap._core.samples import Source
from mlp_overlap.measures.scores import Scorer, one_hot
from mlp_overlap.models.network import Scaling

_BLOCK_VALUES = 2**17  # Outputs scored at once: they stay in the processor's cache.
_MOST_KEPT_VALUES = 2**25


@dataclass(frozen=True, eq=False)
class Block:
    """Neighbouring members whose splits lie in the same columns, and so are scored together."""

    members: slice
    train: slice
    val: slice
    test: slice
    posterior: FloatArray | None
    scorer: Scorer


@dataclass(frozen=True, eq=False)
class Inputs:
    """`x` and `targets` are (members, n_features + 1 or n_classes, all the samples).

    The training samples come first, then the validation and the test samples. A member with fewer
    than the others is padded with repeats of its own, which belong to no class.
    """

    x: FloatArray
    targets: BoolArray
    blocks: tuple[Block, ...]
    scalings: tuple[Scaling, ...]


def inputs_of(source: Source, replicates: range) -> Inputs:
    """The candidates of a setting train one after another, so small samples are kept."""
    values = len(replicates) * sum(source.sizes) * source.n_features
    return (_stacked if values > _MOST_KEPT_VALUES else _kept)(source, replicates)


def forget_inputs() -> None:
    _kept.cache_clear()


def _stacked(source: Source, replicates: range) -> Inputs:
    sizes, count = source.sizes, len(replicates)
    starts, columns = (0, sizes.train, sizes.train + sizes.val), sum(sizes)
    x = np.zeros((count, source.n_features + 1, columns), np.float32)
    targets = np.zeros((count, source.n_classes, columns), bool)
    together = 1 if source.ragged else max(_BLOCK_VALUES // (source.n_classes * max(sizes)), 1)
    blocks, scalings = [], []
    for first in range(0, count, together):
        members, posteriors = slice(first, first + together), []
        for member, index in enumerate(replicates[members], first):
            sample = source.replicate(index)
            scalings.append(Scaling.of(sample.train.x, source.scaled))
            places = [slice(s, s + len(rows.y)) for s, rows in zip(starts, sample, strict=True)]
            for rows, place, size in zip(sample, places, sizes, strict=True):
                padding = [(0, 0), (0, size - len(rows.y))]
                inputs = scalings[-1].inputs(rows.x)
                padded = np.pad(inputs, padding, "wrap") if size > len(rows.y) else inputs
                x[member, :, place.start : place.start + size] = padded
                targets[member, :, place] = one_hot(rows.y, source.n_classes)
            if sample.test.posterior is not None:
                posteriors.append(sample.test.posterior.T)
        train, val, test = places
        posterior = np.array(posteriors, np.float32) if posteriors else None
        scorer = Scorer(targets[members, :, test], posterior)
        blocks.append(Block(members, train, val, test, posterior, scorer))
    return Inputs(x, targets, tuple(blocks), tuple(scalings))


_kept = lru_cache(maxsize=4)(_stacked)
