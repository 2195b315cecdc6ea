"""A comparison as MLflow runs and artifacts."""

import pandas as pd

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.engine.task import MEASURES
from mlp_overlap.plans import Plan
from mlp_overlap.report.theme import mark_of
from mlp_overlap.report.trends import Trend
from mlp_overlap.tracking.client.records import Point, Record, points
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.publish.curves import curve_key
from mlp_overlap.tracking.publish.views import MEAN

_ORACLE = "oracle_test_error", "oracle_excess_error"
_RENAMED = {"epoch": "epochs"}


def log_trials(study: StudyLog, plan: Plan, trials: pd.DataFrame) -> None:
    """Tag each curve of one setting with the numbers of the Optuna trials that it served."""
    for key, served in trials.groupby(["setting", *plan.chosen_knobs]):
        tags = {
            f"mlp_overlap.trials.{strategy}": _spans(numbers.tolist())
            for strategy, numbers in served.groupby("strategy")["number"]
        }
        study.add_to_run(curve_key(*key), Record(tags=tags))


def log_comparison(study: StudyLog, comparison: Comparison) -> None:
    overall = comparison.overall
    scores = {f"{name}_{comparison.score}": overall[name] for name in comparison.strategies}
    counts = ("difference", "ci_low", "ci_high", "diverged", "stalled")
    tags = {"mlp_overlap.verdict": comparison.outcome}
    study.log(Record(tags=tags, metrics=points(scores | {key: overall[key] for key in counts})))

    with study.artifact("measures.parquet") as file:
        comparison.measures.to_parquet(file, index=False)
    for name in ("choices", "verdicts", "pairs", "patience", "pooled", "baselines", "trials"):
        if (table := getattr(comparison, name)) is not None:
            study.log_text(f"{name}.csv", table.to_csv(index=False))
    trend = Trend.of(comparison)
    for strategy in comparison.strategies:
        record = Record(
            tags={"mlflow.runColor": mark_of(comparison.plan, strategy).colour},
            params={"strategy": strategy},
            metrics=_by_setting(comparison, strategy) + _by_leading_factor(trend, strategy),
        )
        study.log_run(strategy, strategy, "strategy", record, nested=False)


def _chosen(comparison: Comparison) -> list[str]:
    """The columns of the choices whose means a strategy's run holds."""
    wanted = [*comparison.plan.chosen_knobs, "epoch", *MEASURES, *_ORACLE]
    return [name for name in comparison.choices.select_dtypes("number") if name in wanted]


def _by_setting(comparison: Comparison, strategy: str) -> tuple[Point, ...]:
    """One step for each setting: its numeric factors, and the means of what was chosen."""
    choices = comparison.paired[comparison.paired["strategy"] == strategy]
    means = choices[_chosen(comparison)].groupby(choices["setting"]).mean()
    chosen = means.rename(columns=_RENAMED).to_dict("index")
    return tuple(
        point
        for setting in comparison.settings
        for point in points(
            {name: value for name, value in setting.factors.items() if type(value) in {int, float}}
            | {"bayes_error": setting.bayes_error}
            | chosen.get(setting.index, {}),
            step=setting.index,
        )
    )


def _by_leading_factor(trend: Trend, strategy: str) -> tuple[Point, ...]:
    """Average over layouts and other factors, or MLflow's lines would zigzag through them."""
    if not trend.averages:
        return ()
    columns = _chosen(trend.comparison)
    means = pd.DataFrame({name: trend.level(strategy, name)["mean"] for name in columns})
    if trend.is_numeric:
        means[trend.name] = trend.values
    rows = means.rename(columns=_RENAMED).add_prefix(MEAN).to_dict("index")
    return tuple(point for step, row in rows.items() for point in points(row, step))


def _spans(numbers: list[int]) -> str:
    """Write [0, 1, 2, 7] as `0-2, 7`."""
    starts = [n for n in numbers if n - 1 not in numbers]
    ends = [n for n in numbers if n + 1 not in numbers]
    return ", ".join(f"{a}-{b}" if b > a else str(a) for a, b in zip(starts, ends, strict=True))
