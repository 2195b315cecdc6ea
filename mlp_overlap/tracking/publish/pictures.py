"""Still pictures as artifacts. Matplotlib is slow to import, so it waits until it is needed."""

from collections.abc import Sequence

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.engine.task import Curve
from mlp_overlap.plans import Setting
from mlp_overlap.tracking.client.study_log import StudyLog

SAMPLES, LEARNING = "samples.png", "learning-curves.png"
THUMBNAIL = "comparison-small.png"


def log_headline_picture(study: StudyLog, comparison: Comparison) -> None:
    from mlp_overlap.report.pictures import headline_picture, png, svg

    figure = headline_picture(comparison)
    _log(study, "comparison.png", png(figure))
    _log(study, "comparison.svg", svg(figure))
    _log(study, THUMBNAIL, png(headline_picture(comparison, panels=1)))


def log_sample_pictures(study: StudyLog, settings: Sequence[Setting]) -> None:
    from mlp_overlap.report.pictures import png, samples_picture

    _log(study, SAMPLES, png(samples_picture(settings)))


def log_training_pictures(study: StudyLog, curve: Curve) -> None:
    from mlp_overlap.report.pictures import boundary_picture, learning_picture, png

    _log(study, LEARNING, png(learning_picture(curve)))
    if (problem := curve.task.setting.problem) and problem.has_density:
        _log(study, "boundary.png", png(boundary_picture(curve, problem)))


def _log(study: StudyLog, name: str, picture: bytes) -> None:
    with study.artifact(name) as file:
        file.write(picture)
