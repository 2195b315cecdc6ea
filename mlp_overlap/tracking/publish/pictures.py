"""Still pictures as artifacts. Matplotlib is slow to import, so it waits until it is needed."""

from collections.abc import Sequence

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.engine.task import Curve
from mlp_overlap.plans import Setting
from mlp_overlap.tracking.client.study_log import StudyLog

HEADLINE = "comparison.png"


def log_headline_picture(study: StudyLog, comparison: Comparison) -> None:
    from mlp_overlap.report.pictures import headline_picture, png, svg

    figure = headline_picture(comparison)
    _log(study, HEADLINE, png(figure))
    _log(study, "comparison.svg", svg(figure))


def log_sample_pictures(study: StudyLog, settings: Sequence[Setting]) -> None:
    from mlp_overlap.report.pictures import png, samples_picture

    _log(study, "samples.png", png(samples_picture(settings)))


def log_training_pictures(study: StudyLog, curve: Curve) -> None:
    from mlp_overlap.report.pictures import boundary_picture, learning_picture, png

    _log(study, "learning-curves.png", png(learning_picture(curve)))
    if (problem := curve.task.setting.problem) and problem.has_density:
        _log(study, "boundary.png", png(boundary_picture(curve, problem)))


def _log(study: StudyLog, name: str, picture: bytes) -> None:
    with study.artifact(name) as file:
        file.write(picture)
