"""What the run of `train` says about its model."""

from collections.abc import Mapping

from mlp_overlap.comparison import amounts
from mlp_overlap.tracking.client.records import DESCRIPTION, Record
from mlp_overlap.tracking.client.study_log import StudyLog
from mlp_overlap.tracking.client.ui import run_link
from mlp_overlap.tracking.publish.descriptions import as_text
from mlp_overlap.tracking.publish.pictures import LEARNING

MODEL = "model_"  # Before the measures of the logged model itself.


def about_the_model(metrics: Mapping[str, float], replicates: int) -> list[str]:
    """Give the model's own scores, and say what the run's other metrics are instead."""
    if f"{MODEL}epoch" not in metrics:
        return []
    test, excess = (amounts.level(metrics[MODEL + m], m) for m in ("test_error", "excess_error"))
    kept = metrics.get(f"{MODEL}hidden_units_kept")
    whose = "the first replicate's network" if replicates > 1 else "the network"
    others = f"means over all {replicates} replicates" if replicates > 1 else "the whole network's"
    epoch, shrunk = metrics[f"{MODEL}epoch"], f", shrunk to {kept:.0f} units" if kept else ""
    return [
        f"The model has {test} and {excess}. It is {whose} at epoch {epoch:,.0f}, where its "
        f"validation loss was lowest{shrunk}.",
        f"The metrics named {MODEL}* are the model's own. The others are {others}: best_* at the "
        "best checkpoint, and the plain ones at every checkpoint, so that MLflow shows the last.",
    ]


def describe_training(study: StudyLog, metrics: Mapping[str, float], replicates: int) -> None:
    told = about_the_model(metrics, replicates) or ["There is no model: the network diverged."]
    link = f"[See the learning curves]({run_link(study.run, LEARNING)})"
    study.log(Record({DESCRIPTION: "\n\n".join([link, *map(as_text, told)])}))
