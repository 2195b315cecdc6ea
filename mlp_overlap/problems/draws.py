"""A problem's replicates: drawn from a seed, or read back from the table of them."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from mlp_overlap._core.samples import Replicate, Sample, Sizes
from mlp_overlap.problems.built_in import is_built_in
from mlp_overlap.problems.catalogue import problem_from_dict
from mlp_overlap.problems.problem import Problem

SPLITS = Sizes._fields


@dataclass(frozen=True, eq=False)
class Draws:
    """Samples that depend on (seed, problem, replicate, split) and on nothing else.

    With `stored`, a table in the form of `frame()`, its rows are used and nothing is drawn.
    """

    problem: Problem
    sizes: Sizes
    seed: int
    replicates: int
    shared_test: bool = False
    stored: pd.DataFrame | None = None
    ragged = scaled = False

    @property
    def n_features(self) -> int:
        return self.problem.n_features

    @property
    def n_classes(self) -> int:
        return self.problem.n_classes

    @property
    def name(self) -> str:
        """Say what the samples are, since MLflow's runs table shows a dataset's name alone."""
        words = (
            f"{self.problem.name!s:.100} bayes {self.problem.bayes_error:.3g} "
            f"train {self.sizes.train} x{self.replicates} seed {self.seed}"
        )
        return re.sub(r"[^\w.-]", "-", words)  # It names a file too.

    def replicate(self, index: int) -> Replicate:
        return Replicate(*(self.sample(index, split) for split in SPLITS))

    def sample(self, replicate: int, split: str) -> Sample:
        position = SPLITS.index(split)
        if self.stored is not None:
            start = replicate * sum(self.sizes) + sum(self.sizes[:position])
            rows = self.stored.iloc[start : start + self.sizes[position]]
            x, posterior = rows[self._inputs].to_numpy(), rows[self._posteriors].to_numpy()
            return Sample(np.ascontiguousarray(x), rows["label"].to_numpy(), posterior)
        owner = 0 if self.shared_test and split == "test" else replicate
        return self.problem.sample(self.sizes[position], (self.seed, self._stream, owner, position))

    def frame(self) -> pd.DataFrame:
        """Return every row: `replicate`, `split`, `x0`…, `label` and `posterior_0`…."""
        if self.stored is not None:
            return self.stored
        samples = [self.sample(r, split) for r in range(self.replicates) for split in SPLITS]
        split_codes = np.tile(np.repeat(range(len(SPLITS)), self.sizes), self.replicates)
        columns = {
            "replicate": np.repeat(range(self.replicates), sum(self.sizes)),
            "split": pd.Categorical.from_codes(split_codes, SPLITS),
            **dict(zip(self._inputs, np.vstack([s.x for s in samples]).T, strict=True)),
            "label": np.concatenate([s.y for s in samples]),
            **dict(zip(self._posteriors, np.vstack([s.posterior for s in samples]).T, strict=True)),
        }
        return pd.DataFrame(columns, copy=False)

    def to_dict(self) -> dict[str, Any]:
        problem = self.problem
        return {
            "problem": problem.to_dict() if is_built_in(problem) else problem.facts(),
            "sizes": list(self.sizes),
            "seed": self.seed,
            "replicates": self.replicates,
            "shared_test": self.shared_test,
        }

    @classmethod
    def from_dict(cls, description: dict[str, Any], stored: pd.DataFrame | None = None) -> Self:
        return cls(
            problem_from_dict(description["problem"]),
            Sizes(*description["sizes"]),
            description["seed"],
            description["replicates"],
            description["shared_test"],
            stored,
        )

    @cached_property
    def _stream(self) -> int:
        return self.problem.stream

    @property
    def _inputs(self) -> list[str]:
        return [f"x{axis}" for axis in range(self.n_features)]

    @property
    def _posteriors(self) -> list[str]:
        return [f"posterior_{label}" for label in range(self.n_classes)]


def digest_of(frame: pd.DataFrame) -> str:
    """Hash every name and value of a table of samples into 32 characters.

    Posteriors count to single precision: their last bits depend on the processor.
    """
    digest = hashlib.sha256()
    for name, column in frame.items():
        if name == "split":
            values = pd.Index(SPLITS).get_indexer(column).astype("<i1")
        else:
            values = column.to_numpy("<f4" if name.startswith("posterior_") else "<f8")
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()[:32]
