from collections import Counter

import numpy as np
import pytest

from mlp_overlap.problems import GridProblem, NoisyProblem, WaveformProblem
from mlp_overlap.problems.recorded import RecordedProblem
from mlp_overlap.report.geometry import View, boundary_of


def view_of(problem):
    return View.of(problem, problem.sample(300, seed=0))


@pytest.mark.parametrize("n_axes", [2, 3])
def test_a_ball_s_boundary_is_closed_and_has_its_radius(n_axes):
    distance = np.linalg.norm(np.indices([21] * n_axes) - 10, axis=0)
    vertices, faces = boundary_of(np.stack([distance, np.full_like(distance, 6.3)]))
    # A chord across one cell sags by at most n_axes / (8 × radius).
    assert np.linalg.norm(vertices - 10, axis=1) == pytest.approx(6.3, abs=0.1)
    sides = faces if n_axes == 2 else np.sort([faces, np.roll(faces, 1, axis=1)], axis=0).T
    joints = sides.ravel() if n_axes == 2 else map(tuple, sides.reshape(-1, 2))
    assert set(Counter(joints).values()) == {2}


@pytest.mark.parametrize(
    "problem",
    [
        GridProblem([0, 1], 0.2),
        GridProblem([[0], [1]], 0.2),
        GridProblem([[[0]], [[1]]], 0.2),
        NoisyProblem(GridProblem([[0], [1]], 0.2), irrelevant_features=5),
    ],
)
def test_the_bayes_boundary_between_two_cells_is_their_border(problem):
    vertices = view_of(problem).bayes.vertices
    assert len(vertices) > 10
    assert vertices[:, 0] == pytest.approx(0.5)


def test_a_problem_without_its_code_has_no_bayes_boundary():
    recorded = RecordedProblem("mine", 2, [0.5, 0.5], 0.1, 0.0, 0.3)
    view = View.of(recorded, GridProblem([[0], [1]], 0.2).sample(50, seed=0))
    assert view.bayes.path().size == 0


def test_a_projected_boundary_lies_where_two_classes_tie():
    view = view_of(WaveformProblem())
    posterior = view.problem.posterior(view.origin + view.bayes.vertices @ view.basis)
    _, second, first = np.sort(posterior, axis=1).T
    assert view.points.shape == (300, 2)
    assert np.median(first - second) < 0.01
