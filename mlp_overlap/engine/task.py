"""What to train, and what training returns. Both are plain data that can cross a network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.models.network import Architecture, Network, Scaling
from mlp_overlap.plans import Plan, Setting

MEASURES = (
    *("train_loss", "val_loss", "train_error", "test_error", "excess_error"),
    *("posterior_distance", "posterior_kl", "balanced_error", "log_loss"),
)

Arrays = Mapping[str, NDArray[Any]]
# Hears each checkpoint's epoch and its measures, one value for each member.
Listener = Callable[[int, Mapping[str, FloatArray]], None]


@dataclass(frozen=True)
class Task:
    """Train some replicates of one candidate on one setting, measuring at each of `checkpoints`.

    An `inspector` makes one more callback, which sees all the replicates at once.
    """

    setting: Setting
    candidate: Candidate
    replicates: range
    checkpoints: tuple[int, ...]
    seed: int
    patiences: tuple[int, ...] = ()
    inspector: Callable[["Task", Any], Any] | None = None

    @classmethod
    def of(cls, plan: Plan, setting: Setting, **knobs: Any) -> "Task":
        candidate = Candidate.of(plan, setting, **knobs)
        return cls(setting, candidate, range(plan.replicates), plan.checkpoint_epochs, plan.seed)

    @property
    def architecture(self) -> Architecture:
        source, recipe = self.setting.source, self.candidate
        return Architecture(
            source.n_features,
            self.candidate.hidden_units,
            source.n_classes,
            recipe.activation,
            recipe.loss,
        )

    @property
    def batch_size(self) -> int:
        wanted, rows = self.candidate.batch_size, self.setting.source.sizes.train
        return rows if wanted == "full" else min(wanted, rows)

    @property
    def bytes_per_member(self) -> int:
        """Estimate a member's memory: its samples, a step's activations, and Adam's state."""
        shape, sizes = self.architecture, self.setting.source.sizes
        columns = shape.n_features + 1 + 2 * shape.n_classes
        step = 3 * self.batch_size * (self.candidate.hidden_units + shape.n_classes)
        return 4 * ((sum(sizes) + 2 * sizes.train) * columns + step + 6 * shape.n_weights)

    def split(self, members: int) -> list["Task"]:
        starts = range(0, len(self.replicates), members)
        return [replace(self, replicates=self.replicates[s : s + members]) for s in starts]


@dataclass(frozen=True, eq=False)
class Curve:
    """A trained task. Each of `arrays` has the replicate as its first axis.

    It holds each measure as (replicates, checkpoints), with NaN where a network has diverged;
    each replicate's input `mean` and `scale` and its `best_weights`, at its lowest `val_loss`;
    and `weights`, (1, checkpoints, n_weights), for replicate 0 alone.
    """

    task: Task
    arrays: Arrays

    @classmethod
    def join(cls, task: Task, parts: Sequence[Arrays]) -> "Curve":
        return cls(task, {key: np.concatenate([part[key] for part in parts]) for key in parts[0]})

    @property
    def measures(self) -> dict[str, FloatArray]:
        return {name: self.arrays[name] for name in MEASURES if name in self.arrays}

    def frame(self) -> pd.DataFrame:
        """Return one row for each replicate and checkpoint."""
        task = self.task
        return pd.DataFrame(
            {
                "setting": task.setting.index,
                "replicate": np.repeat(task.replicates, len(task.checkpoints)),
                "hidden_units": task.candidate.hidden_units,
                "epoch": np.tile(task.checkpoints, len(task.replicates)),
            }
            | {name: values.ravel() for name, values in self.measures.items()}
        )

    def best_network(self, replicate: int = 0) -> Network:
        """Return a replicate's network at its lowest `val_loss`."""
        return self._network(self.arrays["best_weights"][replicate], replicate)

    def network_at(self, epoch: int) -> Network:
        """Return the first replicate's network at a checkpoint."""
        return self._network(self.arrays["weights"][0, self.task.checkpoints.index(epoch)], 0)

    def _network(self, weights: FloatArray, replicate: int) -> Network:
        scaling = Scaling(self.arrays["mean"][replicate], self.arrays["scale"][replicate])
        return Network(self.task.architecture, weights, scaling)
