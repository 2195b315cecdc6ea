"""The `mlflow.dataset_source` that gives back the very rows that were logged."""

from __future__ import annotations

import json
import tempfile
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

from mlflow.data.dataset_source import DatasetSource

from mlp_overlap._core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from mlp_overlap.problems.draws import Draws

FORMAT = 1
_LONGEST_RECIPE = 60_000  # MLflow keeps 65,535 characters of a source.


@dataclass(frozen=True)
class SamplesSource(DatasetSource):
    """Generated samples: the file `path` of a run, and the `recipe` that draws them again."""

    TYPE = "mlp-overlap"

    name: str
    digest: str
    run_id: str
    path: str
    recipe: dict[str, Any] | None

    def load(self) -> pd.DataFrame:
        """Return the rows from the stored file or, if that is gone, by drawing them again."""
        return self.draws().frame()

    def draws(self) -> Draws:
        from mlp_overlap.problems.draws import Draws, digest_of

        if (frame := self._download()) is not None:
            recipe = frame.attrs.pop(self.TYPE, self.recipe)
            fault = f"its file {self.path} in run {self.run_id} has been changed"
        elif (recipe := self.recipe) and recipe["problem"]["kind"] != "recorded":
            frame = Draws.from_dict(recipe).frame()
            fault = "its file cannot be fetched, and this version of NumPy draws other values"
        else:
            raise InputError(f"The file of the dataset {self.name} cannot be fetched.")
        try:
            intact = recipe is not None and digest_of(frame) == self.digest
        except (TypeError, ValueError):
            intact = False
        if not intact:
            raise self._mismatch(fault)
        return Draws.from_dict(self.recipe or recipe, frame)

    def write(self, frame: pd.DataFrame, file: BinaryIO) -> None:
        labelled = frame.copy(deep=False)
        labelled.attrs[self.TYPE] = self.recipe
        # Random numbers have no repeats for a dictionary to find.
        labelled.to_parquet(file, index=False, use_dictionary=["replicate", "split", "label"])

    def to_dict(self) -> dict[str, Any]:
        fits = len(json.dumps(self.recipe)) < _LONGEST_RECIPE
        return {"format": FORMAT, **asdict(self), "recipe": self.recipe if fits else None}

    @classmethod
    def from_dict(cls, source_dict: dict[Any, Any]) -> SamplesSource:
        fields = dict(source_dict)
        if (version := fields.pop("format")) != FORMAT:
            raise InputError(
                f"This dataset's source has format {version}, and this release reads format "
                f"{FORMAT}. Upgrade mlp-overlap."
            )
        return cls(**fields)

    def _download(self) -> pd.DataFrame | None:
        import mlflow
        import pandas as pd

        with tempfile.TemporaryDirectory() as folder:
            try:
                path = mlflow.MlflowClient().download_artifacts(self.run_id, self.path, folder)
            except (mlflow.MlflowException, OSError):
                return None
            try:
                return pd.read_parquet(path)
            except (OSError, ValueError):
                raise self._mismatch(f"its file {self.path} is damaged") from None

    def _mismatch(self, fault: str) -> InputError:
        return InputError(f"The dataset {self.name} no longer matches its digest: {fault}.")

    @staticmethod
    def _get_source_type() -> str:
        return SamplesSource.TYPE

    @staticmethod
    def _can_resolve(raw_source: Any) -> bool:
        return False

    @classmethod
    def _resolve(cls, raw_source: Any) -> SamplesSource:
        raise NotImplementedError("No path or URI stands for generated samples.")
