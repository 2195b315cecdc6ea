"""An analysis as MLflow runs and artifacts."""

import pandas as pd

from mlp_overlap.analysis import summary
from mlp_overlap.analysis.hidden import Summary
from mlp_overlap.analysis.shrinking_trials import shrinking_metrics
from mlp_overlap.analysis.tables import Analysis
from mlp_overlap.engine.task import Curve
from mlp_overlap.report.analysis.document import analysis_report
from mlp_overlap.tracking.client.records import DESCRIPTION, Record, points
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.client.ui import run_link
from mlp_overlap.tracking.publish.curves import curve_key, log_curve
from mlp_overlap.tracking.publish.datasets import Datasets
from mlp_overlap.tracking.publish.descriptions import REPORT

_CURVE_METRICS = ["loss", "bias2", "variance", *Summary._fields]


def log_inspected_curve(
    study: StudyLog, datasets: Datasets, curve: Curve, rows: pd.DataFrame
) -> None:
    """Log a curve's nested run, and add its `rows` of the analysis with the epoch as the step."""
    log_curve(study, datasets, curve)
    by_epoch = rows.set_index("epoch")[_CURVE_METRICS].to_dict("index")
    metrics = tuple(point for epoch, row in by_epoch.items() for point in points(row, epoch))
    task = curve.task
    study.add_to_run(
        curve_key(task.setting.index, task.candidate.hidden_units), Record(metrics=metrics)
    )


def log_analysis(study: StudyLog, analysis: Analysis) -> None:
    """Log the tables, the report, and the largest width's metrics with a step for each setting."""
    for name, table in {
        "analysis": analysis.curves,
        "measures": analysis.measures,
        "units": analysis.units,
        "histograms": analysis.histograms,
    }.items():
        with study.artifact(f"{name}.parquet") as file:
            table.to_parquet(file, index=False)
    study.log_text("shrinking.csv", analysis.shrinking.to_csv(index=False))
    study.log_text(REPORT, analysis_report(analysis))

    final, shrinking = analysis.final, analysis.shrinking
    largest = final[final["hidden_units"] == analysis.plan.largest_width].set_index("setting")
    metrics = tuple(
        point
        for setting, row in largest[["noise", *_CURVE_METRICS]].to_dict("index").items()
        for point in points(
            row | shrinking_metrics(shrinking[shrinking["setting"] == setting]), setting
        )
    )
    # The link comes first: in a folded description, only the first two lines take clicks.
    link = f"[**Open the report**]({run_link(study.run, REPORT)})"
    sentences = [summary.headline(analysis), *summary.caveats(analysis), *summary.terms(analysis)]
    description = "\n\n".join([link, *sentences])
    study.log(Record(tags={DESCRIPTION: description}, metrics=metrics))
