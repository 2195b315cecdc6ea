import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2, multivariate_normal, norm

from mlp_overlap import GridProblem, InputError
from mlp_overlap.problems import layouts

Q = norm.cdf(-1.25)
THREE = [[0, 0, 1], [2, -1, 1]]


@pytest.mark.parametrize(
    ("layout", "exact"),
    [
        ([0, 1], Q),
        ([[0], [1]], Q),
        ([[0, 1], [1, 0]], 2 * Q * (1 - Q)),
        (np.indices((2,) * 3).sum(axis=0) % 2, (1 - (1 - 2 * Q) ** 3) / 2),
    ],
)
def test_bayes_error_matches_the_closed_form(layout, exact):
    problem = GridProblem(layout, sigma=0.2)
    assert problem.bayes_error == pytest.approx(exact, abs=1e-7)
    assert problem.bayes_error_se == 0


def test_in_many_dimensions_the_bayes_error_is_estimated_and_says_how_well():
    parity = GridProblem(np.indices((2,) * 6).sum(axis=0) % 2, sigma=0.2)
    assert 0 < parity.bayes_error_se < 0.0003
    exact = (1 - (1 - 2 * Q) ** 6) / 2
    assert parity.bayes_error == pytest.approx(exact, abs=4 * parity.bayes_error_se)


def test_three_classes_with_an_empty_cell():
    problem = GridProblem(THREE, sigma=0.15)
    assert problem.priors == pytest.approx([0.4, 0.4, 0.2])
    assert problem.bayes_error == pytest.approx(0.08323, abs=1e-5)
    assert problem.posterior([[0.5, 0.5]])[0] == pytest.approx(
        [0.810273, 0.126484, 0.063242], abs=1e-6
    )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(2, 4), min_size=1, max_size=4), st.floats(0.05, 2), st.integers(0, 99))
def test_densities_are_the_mean_of_each_class_s_gaussians(cells, sigma, seed):
    layout = layouts.random_layout(cells, 2, math.prod(cells) // 4, seed)
    problem = GridProblem(layout, sigma, bounds=(-1, 3))
    x = problem.sample(20, seed).x
    for label in range(2):
        centres = -1 + (np.argwhere(layout == label) + 0.5) * 4 / np.array(cells)
        expected = np.mean([multivariate_normal(m, sigma**2).pdf(x) for m in centres], axis=0)
        assert problem.density(x)[:, label] == pytest.approx(expected, rel=1e-9, abs=1e-100)


def test_samples_agree_with_the_density():
    problem, n = GridProblem(THREE, sigma=0.15), 200_000
    sample = problem.sample(n, seed=0)
    edges, fine = np.linspace(0, 1, 6), (np.arange(200) + 0.5) / 200
    mesh = np.stack(np.meshgrid(fine, fine, indexing="ij"), axis=-1).reshape(-1, 2)
    joint = (problem.density(mesh) * problem.priors).T.reshape(3, 5, 40, 5, 40)
    expected = n * joint.sum(axis=(2, 4)) / 200**2
    seen = np.array([np.histogram2d(*sample.x[sample.y == c].T, edges)[0] for c in range(3)])
    usable = expected > 10
    assert ((seen - expected) ** 2 / expected)[usable].sum() < chi2.ppf(0.999, usable.sum())


@pytest.mark.parametrize("far", [10, 1e6, 1e300])
def test_posteriors_far_from_every_prototype_are_finite(far):
    posterior = GridProblem(THREE, sigma=0.001).posterior([[far, far], [-far, 0], [0.75, 0.5]])
    assert posterior.sum(axis=1) == pytest.approx(1)
    # The middle of the empty cell is as near to class 1 as to class 2, and far from class 0.
    assert posterior[2] == pytest.approx([0, 0.5, 0.5], abs=1e-6)


@pytest.mark.parametrize("wanted", [1e-4, 0.1, 0.55])
def test_sigma_is_solved_for_in_any_units(wanted):
    unit = GridProblem(THREE, bayes_error=wanted)
    scaled = GridProblem(THREE, bounds=(500, 1500), bayes_error=wanted)
    assert unit.bayes_error == pytest.approx(wanted, abs=1e-6)
    assert scaled.sigma == pytest.approx(1000 * unit.sigma)


@pytest.mark.parametrize(("cells", "points"), [((4, 4), 1_000_000), ((100, 100), 100_000)])
def test_posteriors_take_memory_in_proportion_to_the_result(cells, points):
    problem = GridProblem(layouts.random_layout(cells), sigma=0.01)
    x = np.random.default_rng(0).random((points, 2))
    tracemalloc.start()
    posterior = problem.posterior(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * posterior.nbytes + 4e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"layout": [0, 1], "sigma": 0}, "sigma must be"),
        ({"layout": [0, 1]}, "either sigma or bayes_error"),
        ({"layout": [0, 0, 0, 1], "bayes_error": 0.3}, "limit of 0.25"),
        ({"layout": [0, 2], "sigma": 1}, "class 1 has no cell"),
        ({"layout": [-1, -1], "sigma": 1}, "class 0 has no cell"),
        ({"layout": [[0, 1], [1]], "sigma": 1}, "regular nested list"),
        ({"layout": [0, 1], "sigma": 1, "bounds": (1, 0)}, "bounds must be"),
    ],
)
def test_bad_grids_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        GridProblem(**arguments)


def test_lists_and_pictures_describe_the_same_layout():
    assert layouts.layout_from_lists((2, 3), [[1, 3], [5, 6], [2]]).tolist() == THREE
    assert layouts.layout_from_picture("1 1\n0 .\n0 2\n").tolist() == THREE
    assert layouts.layout_from_picture("11\n0.\n02").tolist() == THREE
    assert layouts.picture_of(np.array(THREE)) == "1 1\n0 .\n0 2\n"


def test_random_layouts_are_balanced():
    layout = layouts.random_layout((4, 4), classes=3, empty_cells=4, seed=5)
    assert np.unique(layout, return_counts=True)[1].tolist() == [4, 4, 4, 4]


@pytest.mark.parametrize("cells", [(316, 316), (2,) * 16, (100_000,)])
def test_the_overlap_of_a_huge_grid_is_not_solved_for(cells):
    with pytest.raises(InputError, match="Give sigma instead"):
        GridProblem(layouts.random_layout(cells), bayes_error=0.1)


def test_a_huge_grid_gets_a_rougher_bayes_error_that_says_so():
    parity = GridProblem(np.indices((2,) * 13).sum(axis=0) % 2, sigma=0.12)
    exact = (1 - (1 - 2 * norm.cdf(-0.25 / 0.12)) ** 13) / 2
    assert 0.0003 < parity.bayes_error_se < 0.002
    assert parity.bayes_error == pytest.approx(exact, abs=4 * parity.bayes_error_se)
