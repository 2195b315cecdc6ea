"""How far the largest network's training went, which says whether a comparison means anything."""

from enum import StrEnum

import pandas as pd

# Shares of all that there is to learn.
_STILL_IMPROVING = 0.01  # Gained during the second half of training.
_RISEN = 0.02  # Lost again since the best checkpoint.
_LEFT_TO_LEARN = 0.15
_BEYOND_NOISE = 0.04  # Left to learn of a known truth, beyond what a finite sample explains.
# Shares by which the training loss lies below the validation loss.
_FITS_NOISE = 0.15
_MEMORISED = 0.3

_LEAST_TO_LEARN = 0.02  # In nats. Where nothing can be learnt, noise must not count as progress.
_BEATS_CHANCE = 0.95
_HALFWAY = 0.6


class Stage(StrEnum):
    OVERLEARNT = "overlearnt"
    LEVELLED = "levelled"  # It learnt, and stayed as good: there was no overfitting to prevent.
    IMPROVING = "improving"
    PLATEAU = "plateau"  # It stands still, far from what can be learnt.

    @property
    def too_short(self) -> bool:
        return self in {Stage.IMPROVING, Stage.PLATEAU}


def stage_of(means: pd.DataFrame, error: str, chance: float, floor: float) -> Stage:
    """Read a network's mean curves, whose index is the epoch.

    `error` names the column that measures its probabilities on test data. `chance` is that error
    for a classifier that ignores its inputs, and `floor` the lowest that is known to be possible,
    which is zero where the error is measured against the true posterior.
    Only a rise that comes with fitting the sample counts as overlearning, since a network on its
    first plateau also gets a little worse before it gets much better.
    """
    curve = means[error].dropna()
    earlier = curve[curve.index <= _HALFWAY * curve.index.max()]
    if earlier.empty:
        return Stage.IMPROVING
    best, last = curve.min(), curve.iloc[-1]
    floor = min(floor, best)
    span = max(chance - floor, _LEAST_TO_LEARN)
    end = means.loc[curve.index[-1]]
    train, val = end["train_loss"], end["val_loss"]
    # Far above its best, a network that has memorised its sample wanders both ways.
    if earlier.iloc[-1] - last > _STILL_IMPROVING * span and last - best < _LEFT_TO_LEARN * span:
        return Stage.IMPROVING
    if last - best > _RISEN * span and val - train > _FITS_NOISE * val:
        return Stage.OVERLEARNT
    allowed = _LEFT_TO_LEARN * span
    if not floor:
        allowed = min(allowed, _BEYOND_NOISE * span + max(val - train, 0))
    if best - floor <= allowed and best < _BEATS_CHANCE * chance:
        return Stage.OVERLEARNT if last - best > _RISEN * span else Stage.LEVELLED
    return Stage.OVERLEARNT if val - train > _MEMORISED * val else Stage.PLATEAU
