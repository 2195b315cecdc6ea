"""What the commands return."""

from dataclasses import dataclass, field

import pandas as pd

from mlp_overlap.comparison import sentences
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.plans import Plan
from mlp_overlap.report import notebook
from mlp_overlap.tracking.publish.links import Urls


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A finished run. `url` opens it, once `ui_command` has started the UI of a local store."""

    run_id: str
    plan: Plan
    url: str
    ui_command: str | None

    def blocks(self) -> list[str | pd.DataFrame]:
        """Return what to show a person: paragraphs, and tables of text."""
        raise NotImplementedError

    def links(self) -> dict[str, str]:
        return {"Open the run": self.url}

    def __repr__(self) -> str:
        return "\n\n".join(
            block if isinstance(block, str) else block.to_string(index=False)
            for block in self.blocks()
        )

    def _repr_html_(self) -> str:
        start = [f"Start the MLflow UI: {self.ui_command}"] if self.ui_command else []
        return notebook.fragment([*self.blocks(), *start], self.links(), self._picture())

    def _picture(self) -> bytes | None:
        return None


@dataclass(frozen=True, eq=False, repr=False)
class GenerateResult(Result):
    """`datasets` has a row for each setting."""

    datasets: pd.DataFrame

    def blocks(self) -> list[str | pd.DataFrame]:
        table = self.datasets.assign(rows=self.datasets["rows"].map("{:,}".format))
        return [
            table.drop(columns="digest"),
            f"To train on one: mlp-overlap train --dataset {self.run_id} --setting 0",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class TrainResult(Result):
    """`metrics` holds the `best_*` values. There is no model if the first replicate diverged."""

    measures: pd.DataFrame
    metrics: dict[str, float]
    model_uri: str | None

    def blocks(self) -> list[str | pd.DataFrame]:
        values = [f"{value:.5g}" for value in self.metrics.values()]
        return [
            pd.DataFrame({"measure": list(self.metrics), "value": values}),
            f"Model: {self.model_uri or 'none, since the network diverged. Lower learning_rate.'}",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult(Result):
    """The tables of a sweep. That of a user's table also has a model."""

    comparison: Comparison
    urls: Urls
    model_uri: str | None = None
    notes: tuple[str, ...] = field(default=())

    @property
    def verdict(self) -> str:
        """The headline, in words."""
        return sentences.headline(self.comparison)

    @property
    def comparison_url(self) -> str:
        """Opens MLflow's charts on the strategies."""
        return self.urls.comparison

    @property
    def verdicts(self) -> pd.DataFrame:
        return self.comparison.verdicts

    @property
    def choices(self) -> pd.DataFrame:
        return self.comparison.choices

    @property
    def measures(self) -> pd.DataFrame:
        return self.comparison.measures

    def blocks(self) -> list[str | pd.DataFrame]:
        baselines = sentences.baseline_table(self.comparison)
        return [
            self.verdict,
            sentences.verdict_table(self.comparison),
            sentences.table_caption(self.comparison),
            *([] if baselines is None else [baselines]),
            *sentences.caveats(self.comparison),
            *self.notes,
        ]

    def links(self) -> dict[str, str]:
        return {
            "Compare strategies": self.urls.comparison,
            "Learning curves": self.urls.curves,
            "Report": self.urls.report,
        }

    def _picture(self) -> bytes:
        from mlp_overlap.report.pictures import (
            headline_picture,
            png,  # Imports Matplotlib.
        )

        return png(headline_picture(self.comparison))
