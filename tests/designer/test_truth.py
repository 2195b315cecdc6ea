import base64
import io

import numpy as np
import pytest
from PIL import Image
from scipy.stats import norm

from mlp_overlap.designer.draft import Draft, draft_of
from mlp_overlap.designer.examples import EXAMPLES
from mlp_overlap.designer.plan_file import PlanFile
from mlp_overlap.designer.truth import in_other_measure, preview
from mlp_overlap.plans import load_plan, settings_of


def sketch(layout=((0,), (1,)), classes=2, measure="sigma", overlaps=(0.2,), **more):
    return Draft(layout=layout, classes=classes, measure=measure, overlaps=overlaps, **more)


def test_two_prototypes_have_the_textbook_truth():
    truth = preview({}, sketch()).truth
    assert truth.bayes_error == pytest.approx(norm.cdf(-0.25 / 0.2), abs=1e-8)
    assert truth.priors == [0.5, 0.5]
    x0, x1 = np.reshape(truth.boundary, (-1, 2)).T
    assert (x0 == 50).all()
    assert x1.min() < 0 < 100 < x1.max()


def test_x0_runs_right_and_x1_runs_up():
    # Class 0 is at the bottom left, class 1 at the top left and class 2 at the bottom right.
    draft = sketch([[0, 1], [2, -1]], 3, overlaps=[0.3], bounds=[(10, 14), (-3, 3)])
    truth = preview({}, draft).truth
    centres = [np.mean(points, axis=0) for points in truth.sample]
    # The standard error of a mean is at most 7.5 / √333 = 0.4.
    np.testing.assert_allclose(centres, [(25, 75), (25, 25), (75, 75)], atol=2)
    image = np.array(Image.open(io.BytesIO(base64.b64decode(truth.posterior.split(",")[1]))))
    strongest = [image[corner].argmax() for corner in [(-1, 0), (0, 0), (-1, -1)]]
    assert strongest == [2, 0, 1]  # Blue, orange, green.


@pytest.mark.parametrize("sigma", [1e-9, 1e-3, 1e6])
def test_extreme_sigmas_still_draw(sigma):
    truth = preview({}, EXAMPLES["easy"].model_copy(update={"overlaps": (sigma,)})).truth
    assert np.isfinite([point for line in truth.boundary for point in line]).all()
    assert sum(map(len, truth.sample)) == 1000


@pytest.mark.parametrize(
    "text",
    [
        "name: default",
        "sigma: [0.1, 0.2]\nlayout_seed: [5, 6]\nempty_cells: 3\nclasses: 3",
        "bayes_error: [0.2, 0.3]\nlabel_noise: [0.1, 0]\nirrelevant_features: 4",
        "cells: 3x2\nprototypes: [[1, 2], [6]]\nsigma: 2\nbounds: [0, 9]\nlabel_noise: 0.2",
    ],
)
def test_each_overlap_shows_the_first_settings_of_the_plan(path, text):
    path.write_text(text)
    file, settings = PlanFile(path), settings_of(load_plan(path))
    draft = file.draft()
    for shown in range(len(draft.overlaps)):
        truth = preview(file.keys(), draft.model_copy(update={"shown": shown})).truth
        assert truth.bayes_error == settings[shown].problem.bayes_error
        assert truth.priors == settings[shown].problem.priors.tolist()


@pytest.mark.parametrize(
    ("draft", "message"),
    [
        (sketch([[0, 0]]), "Class 1 has no cell. Paint one: a problem needs at least two classes."),
        (sketch([[1, 2]], 3), "Class 0 has no cell. Paint one, or lower the number of classes."),
        (sketch([[-1, -1]]), "The grid is empty."),
        (sketch(bounds=[(0, 1), (1, 1)]), "low < high"),
        (sketch(overlaps=[-1]), "sigma cannot be -1"),
    ],
)
def test_an_unfinished_draft_is_explained(draft, message):
    result = preview({}, draft)
    assert result.truth is None
    assert message in result.obstacle


@pytest.mark.parametrize("keys", [{}, {"label_noise": 0.1}])
def test_the_slider_leads_back_from_an_unreachable_error(keys):
    layout = [[0, 0], [0, 1]]
    result = preview(keys, sketch(layout, measure="bayes_error", overlaps=[0.4]))
    assert "cannot be reached" in result.obstacle
    for end in result.span:
        truth = preview(keys, sketch(layout, measure="bayes_error", overlaps=[end])).truth
        assert truth.bayes_error == pytest.approx(end, abs=1e-6)


def test_changing_the_measure_keeps_the_problems():
    errors = sketch(measure="bayes_error", overlaps=[0.001, 0.1, 0.3], shown=1)
    sigmas, remark = in_other_measure({}, errors)
    assert (sigmas.measure, sigmas.shown, remark) == ("sigma", 1, "")
    # Both directions round to four digits, and a small error is ten times as sensitive as sigma.
    assert sigmas.overlaps == pytest.approx(-0.25 / norm.ppf(errors.overlaps), rel=5e-4)
    assert in_other_measure({}, sigmas)[0].overlaps == pytest.approx(errors.overlaps, rel=5e-3)


@pytest.mark.parametrize(
    "draft",
    [sketch(overlaps=[1e-3, 2e-3], shown=1), sketch(measure="bayes_error", overlaps=[0.6, 0.7])],
)
def test_overlaps_without_a_counterpart_become_one_that_works(draft):
    converted, remark = in_other_measure({}, draft)
    assert len(converted.overlaps) == 1
    assert "moved to the slider's end. The 2 overlaps became 1." in remark
    assert preview({}, converted).truth


def test_painting_over_several_random_layouts_is_announced():
    keys = {"layout_seed": [0, 1, 2]}
    assert preview(keys, draft_of(keys)).notes == [
        "This is the first of the plan's 3 random layouts."
    ]
    warning = "Saving replaces the plan's 3 random layouts with this one."
    assert preview(keys, sketch()).warning == warning


def test_a_misspelt_key_is_pointed_out():
    assert preview({"sigam": 1}, sketch()).notes == ["Unknown keys are kept as they are: sigam."]


def test_the_examples_deserve_their_names():
    easy, hard = (preview({}, EXAMPLES[name]).truth for name in ("easy", "hard"))
    assert (len(easy.priors), len(hard.priors)) == (3, 2)
    assert easy.bayes_error < 0.01
    assert hard.bayes_error > 0.2
