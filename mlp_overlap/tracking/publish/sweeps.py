"""A comparison as MLflow runs and artifacts."""

import pandas as pd

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.plans import Plan
from mlp_overlap.plans.strategies import WIDTH
from mlp_overlap.report.theme import colour_of, mark_of, width_colours
from mlp_overlap.report.trends import Trend
from mlp_overlap.tracking.client.records import DESCRIPTION, Record, points
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.publish.charts import strategy_points
from mlp_overlap.tracking.publish.curves import COLOUR, curve_key
from mlp_overlap.tracking.publish.descriptions import strategy_description

_TABLES = ("choices", "verdicts", "pairs", "patience", "pooled", "baselines", "trials")


def log_trials(study: StudyLog, plan: Plan, trials: pd.DataFrame) -> None:
    """Tag each curve of one setting with the Optuna trials that it served, and with its colour.

    Where there are several settings, their widest curves are shown together, and so differ.
    """
    colours = width_colours(sorted(set(trials[WIDTH])))
    if plan.varied:
        colours[plan.largest_width] = colour_of(trials["setting"].iloc[0])
    for key, served in trials.groupby(["setting", *plan.chosen_knobs]):
        tags = {
            f"mlp_overlap.trials.{strategy}": _spans(numbers.tolist())
            for strategy, numbers in served.groupby("strategy")["number"]
        }
        study.add_to_run(curve_key(*key), Record(tags=tags | {COLOUR: colours[key[1]]}))


def log_comparison(study: StudyLog, comparison: Comparison) -> None:
    overall = comparison.overall
    scores = {f"{name}_{comparison.score}": overall[name] for name in comparison.strategies}
    counts = ("difference", "ci_low", "ci_high", "diverged", "stalled")
    tags = {"mlp_overlap.verdict": comparison.outcome}
    study.log(Record(tags=tags, metrics=points(scores | {key: overall[key] for key in counts})))

    with study.artifact("measures.parquet") as file:
        comparison.measures.to_parquet(file, index=False)
    for name in _TABLES:
        if (table := getattr(comparison, name)) is not None:
            study.log_text(f"{name}.csv", table.to_csv(index=False))
    trend = Trend.of(comparison)
    for strategy in comparison.strategies:
        tags = {COLOUR: mark_of(comparison.plan, strategy).colour}
        tags[DESCRIPTION] = strategy_description(comparison, strategy, study.run)
        record = Record(tags, {"strategy": strategy}, strategy_points(trend, strategy))
        study.log_run(strategy, strategy, "strategy", record)


def _spans(numbers: list[int]) -> str:
    """Write [0, 1, 2, 7] as `0-2, 7`."""
    starts = [n for n in numbers if n - 1 not in numbers]
    ends = [n for n in numbers if n + 1 not in numbers]
    return ", ".join(f"{a}-{b}" if b > a else str(a) for a, b in zip(starts, ends, strict=True))
