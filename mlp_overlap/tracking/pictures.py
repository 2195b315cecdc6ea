"""The pictures of `generate` and `train`, as artifacts of their runs."""

from mlp_overlap.networks.task import Curve
from mlp_overlap.tracking.study import Study


def log_training_pictures(study: Study, curve: Curve) -> None:
    """Log the mean learning curves."""
    from mlp_overlap.report.pictures import learning_picture

    with study.artifact("pictures/learning-curves.png") as file:
        learning_picture(curve).savefig(file, format="png")
