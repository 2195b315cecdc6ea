"""What to train, and what training returns. Both are plain data that can cross a network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.models.architecture import Architecture
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.models.kinds import architecture_of
from mlp_overlap.models.network import Network, Scaling
from mlp_overlap.plans import Plan, Setting

MEASURES = (
    *("train_loss", "val_loss", "train_error", "test_error", "excess_error"),
    *("posterior_distance", "posterior_kl", "balanced_error", "log_loss", "auc"),
)

Arrays = Mapping[str, NDArray[Any]]
# Hears each checkpoint's epoch and its measures, one value for each member.
Listener = Callable[[int, Mapping[str, FloatArray]], None]


@dataclass(frozen=True)
class Task:
    """Train some replicates of one candidate on one setting, measuring at each of `checkpoints`.

    Each of `patiences` is followed as `EarlyStopping` would, without stopping the training.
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
        source = self.setting.source
        return architecture_of(self.candidate, source.n_features, source.n_classes)

    @property
    def batch_size(self) -> int:
        wanted, rows = self.candidate.batch_size, self.setting.source.sizes.train
        return rows if wanted == "full" else min(wanted, rows)

    @property
    def bytes_per_member(self) -> int:
        """Estimate a member's memory: its samples, a step's activations, and Adam's state."""
        shape, sizes = self.architecture, self.setting.source.sizes
        columns = shape.n_features + 1 + 2 * shape.n_classes
        step = 3 * self.batch_size * (shape.n_activations + shape.n_classes)
        weights = (6 + 2 * len(self.patiences)) * shape.n_weights
        return 4 * ((sum(sizes) + 2 * sizes.train) * columns + step + weights)

    def split(self, members: int) -> list["Task"]:
        starts = range(0, len(self.replicates), members)
        return [replace(self, replicates=self.replicates[s : s + members]) for s in starts]


@dataclass(frozen=True, eq=False)
class Curve:
    """A trained task. Each of `arrays` has the replicate as its first axis.

    It holds each measure as (replicates, checkpoints), with NaN where a network has diverged;
    each replicate's input `mean` and `scale` and its `best_weights`, at its lowest `val_loss`;
    and `weights`, (1, checkpoints, n_weights), for replicate 0 alone. Arrays named `patience_*`
    are (replicates, patiences).
    """

    task: Task
    arrays: Arrays

    @classmethod
    def join(cls, task: Task, parts: Sequence[Arrays]) -> "Curve":
        """Join neighbouring replicates. What only some of them have is NaN for the others."""

        def filled(part: Arrays, name: str, like: NDArray[Any]) -> NDArray[Any]:
            shape = len(part["val_loss"]), *like.shape[1:]
            return part[name] if name in part else np.full(shape, np.nan)

        examples = {name: array for part in parts for name, array in part.items()}
        return cls(
            task,
            {
                name: np.concatenate([filled(part, name, like) for part in parts])
                for name, like in examples.items()
            },
        )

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

    def patience_frame(self) -> pd.DataFrame:
        """Return one row for each replicate and patience that was followed.

        `stopped` is the number of epochs that `EarlyStopping` would have run, `epoch` is the one
        whose weights it would have restored, and the measures are those of these weights.
        """
        task, names = self.task, ("epoch", "stopped", *self.measures)
        absent = np.full((len(task.replicates), len(task.patiences)), np.nan)
        frame = pd.DataFrame(
            {
                "setting": task.setting.index,
                "replicate": np.repeat(task.replicates, len(task.patiences)),
                "patience": np.tile(task.patiences, len(task.replicates)),
            }
            | {name: self.arrays.get(f"patience_{name}", absent).ravel() for name in names}
        )
        followed = frame.dropna(subset="stopped", ignore_index=True)
        return followed.astype(dict.fromkeys(("patience", "epoch", "stopped"), int))

    def best_network(self, replicate: int = 0) -> Network:
        """Return a replicate's network at its lowest `val_loss`."""
        return self._network(self.arrays["best_weights"][replicate], replicate)

    def network_at(self, epoch: int) -> Network:
        """Return the first replicate's network at a checkpoint."""
        return self._network(self.arrays["weights"][0, self.task.checkpoints.index(epoch)], 0)

    def _network(self, weights: FloatArray, replicate: int) -> Network:
        scaling = Scaling(self.arrays["mean"][replicate], self.arrays["scale"][replicate])
        return Network(self.task.architecture, weights, scaling)
