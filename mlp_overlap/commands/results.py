"""What the commands return."""

from dataclasses import dataclass

import pandas as pd

from mlp_overlap.analysis import summary
from mlp_overlap.analysis.tables import Analysis
from mlp_overlap.comparison import sentences, summaries, worth
from mlp_overlap.comparison.caveats import caveats
from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.plans import Plan
from mlp_overlap.report import notebook
from mlp_overlap.tracking.publish.links import Urls
from mlp_overlap.tracking.publish.trainings import about_the_model


class Shown:
    """Something that shows itself alike in a terminal and in `print`."""

    def blocks(self) -> list[str | pd.DataFrame]:
        """Return what to show a person: paragraphs, and tables of text."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(
            block if isinstance(block, str) else block.to_string(index=False)
            for block in self.blocks()
        )


@dataclass(frozen=True, eq=False, repr=False)
class Result(Shown):
    """A finished run. `url` opens it, once `ui_command` has started the UI of a local store."""

    run_id: str
    plan: Plan
    url: str | None
    ui_command: str | None

    def links(self) -> dict[str, str]:
        return {"Open the run": self.url} if self.url else {}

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
            *about_the_model(self.metrics, self.plan.replicates),
            pd.DataFrame({"measure": list(self.metrics), "value": values}),
            f"Model: {self.model_uri or 'none, since the network diverged. Lower learning_rate.'}",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisResult(Result):
    """`analysis` holds every table. The main one is `curves`, logged as `analysis.parquet`."""

    analysis: Analysis

    @property
    def curves(self) -> pd.DataFrame:
        return self.analysis.curves

    def blocks(self) -> list[str | pd.DataFrame]:
        analysis = self.analysis
        return [
            summary.headline(analysis),
            *summary.terms(analysis),
            summary.summary_table(analysis),
            summary.summary_caption(analysis),
            *summary.caveats(analysis),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult(Result):
    """The tables of a sweep, and what to do.

    `steps` are the advice in words, and `advice` is the text of `advice.py`. That of a user's table
    also has a model, with its `scores`, its `registered_uri` and the commands for `serving` it.
    """

    comparison: Comparison
    urls: Urls
    steps: tuple[str, ...] = ()
    advice: str | None = None
    notes: tuple[str, ...] = ()
    opening: tuple[str, ...] = ()
    model_uri: str | None = None
    scores: pd.DataFrame | None = None
    registered_uri: str | None = None
    serving: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        """The headline, in words."""
        return sentences.headline(self.comparison)

    @property
    def comparison_url(self) -> str | None:
        """Opens MLflow's charts on the strategies."""
        return self.urls.comparison

    @property
    def verdicts(self) -> pd.DataFrame:
        return self.comparison.verdicts

    @property
    def pairs(self) -> pd.DataFrame:
        return self.comparison.pairs

    @property
    def patience(self) -> pd.DataFrame:
        return self.comparison.patience

    @property
    def choices(self) -> pd.DataFrame:
        return self.comparison.choices

    @property
    def measures(self) -> pd.DataFrame:
        return self.comparison.measures

    def blocks(self) -> list[str | pd.DataFrame]:
        comparison = self.comparison
        return [
            *self.opening,
            *(() if self.scores is None else worth.summary(self.scores)),
            self.verdict,
            *sentences.ranking(comparison),
            *(block for table in summaries.summaries(comparison) for block in table),
            *caveats(comparison),
            *(block for table in summaries.patiences(comparison) for block in table),
            *self.steps,
            *self.notes,
            *self.serving,
        ]

    def links(self) -> dict[str, str]:
        links = {
            "Compare strategies": self.urls.comparison,
            "Learning curves": self.urls.curves,
            "Report": self.urls.report,
        }
        return {title: url for title, url in links.items() if url}

    def _picture(self) -> bytes:
        from mlp_overlap.report.pictures import headline_picture, png  # Imports Matplotlib.

        return png(headline_picture(self.comparison))
