import json
import time

import numpy as np
import pytest

from mlp_overlap import (
    GridProblem,
    InputError,
    MixtureProblem,
    NoisyProblem,
    WaveformProblem,
    problem_from_dict,
)
from mlp_overlap._core.samples import Sizes
from mlp_overlap.problems import check_problem, is_built_in
from mlp_overlap.problems.draws import Draws, digest_of
from tests.problems.own import Boxes, Two

SAME_AS_TWO = {"means": Two.means, "labels": [0, 1], "sigma": Two.sigmas, "weights": Two.priors}


def changed(**members):
    return type("Mine", (Two,), members)()


def test_four_members_give_the_posterior_and_the_bayes_error():
    mine, exact = Two(), MixtureProblem(**SAME_AS_TWO)
    sample = mine.sample(2**15 + 1, seed=0)  # One row more than a chunk.
    assert np.allclose(sample.posterior, exact.posterior(sample.x))
    assert np.allclose(mine.log_density(sample.x), exact.log_density(sample.x))
    assert mine.bayes_error == pytest.approx(exact.bayes_error, abs=4 * mine.bayes_error_se)
    assert (mine.name, is_built_in(mine), is_built_in(exact)) == ("Two", False, True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_density_may_be_zero(noise):
    problem = NoisyProblem(Boxes(), 1, noise)
    check_problem(problem)
    expected = [[1 - noise, noise], [0.5, 0.5], [0.5, 0.5]]
    assert np.allclose(problem.posterior([[0.5, 0], [1.5, 0], [9, 0]]), expected)
    assert problem.bayes_error == pytest.approx(0.25 + noise / 2, abs=0.001)
    assert not is_built_in(problem)


def test_a_subclass_of_a_built_in_problem_runs_its_own_methods():
    class Swapped(MixtureProblem):
        priors = (0.3, 0.7)

        def draw(self, n_samples, rng):
            x, y = super().draw(n_samples, rng)
            return 3 * x, 1 - y

        def log_density(self, x):
            return super().log_density(x / 3)[:, ::-1]

    mine, parent = Swapped(**SAME_AS_TWO), MixtureProblem(**SAME_AS_TWO)
    check_problem(mine)
    x = parent.sample(9, seed=0).x
    assert np.allclose(mine.posterior(3 * x), parent.posterior(x)[:, ::-1])
    assert mine.bayes_error_se > 0  # The parent's closed form no longer vouches for it.
    assert (mine.name, is_built_in(mine)) == ("Swapped", False)
    with pytest.raises(InputError, match="needs the code of Swapped"):
        problem_from_dict(mine.to_dict()).sample(1)


@pytest.mark.parametrize(
    ("parent", "arguments"),
    [
        (GridProblem, {"layout": np.arange(100).reshape(10, 10), "sigma": 0.05}),
        (GridProblem, {"layout": [[0, 1], [1, 0]], "sigma": 0.05}),
        (MixtureProblem, {"means": [[0], [1]], "labels": [0, 1], "sigma": 1, "weights": [999, 1]}),
        (NoisyProblem, {"problem": WaveformProblem(), "irrelevant_features": 60}),
    ],
)
def test_right_problems_pass(parent, arguments):
    mine = type("Mine", (parent,), {})(**arguments)
    check_problem(mine)
    assert np.allclose(mine.sample(9, 0).posterior, parent(**arguments).sample(9, 0).posterior)


def draw_then(change):
    return {"draw": lambda self, n, rng: change(*Two().draw(n, rng))}


def density_then(change):
    return {"log_density": lambda self, x: change(Two().log_density(x))}


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"sigmas": 1.1 * Two.sigmas}, "draw and log_density disagree"),
        ({"sigmas": Two.sigmas**2}, "draw and log_density disagree"),
        ({"means": Two.means + np.array([0.15, -0.15])}, "draw and log_density disagree"),
        (density_then(lambda logs: logs[:, ::-1]), "draw and log_density disagree"),
        (density_then(lambda logs: logs + np.log(Two.sigmas)), "draw and log_density disagree"),
        (density_then(lambda logs: logs + np.log(Two.priors)), "draw and log_density disagree"),
        (density_then(np.exp), "draw and log_density disagree"),
        (density_then(np.transpose), r"here \(101, 2\), not \(2, 101\)"),
        (density_then(np.log), "returned NaN"),
        (density_then(lambda logs: logs - logs.mean(axis=0)), "that row alone"),
        (density_then(lambda logs: 1 / 0), "log_density failed with ZeroDivisionError"),
        ({"priors": [0.65, 0.35]}, "draw and priors disagree"),
        ({"priors": [7, 3]}, "sum to 1, not 10"),
        ({"priors": None}, "priors must hold"),
        ({"n_features": 3}, r"shapes \(101, 3\) and \(101,\), not \(101, 2\)"),
        (draw_then(lambda x, y: x), "must return the arrays x and y"),
        (draw_then(lambda x, y: (x, y + 1)), "the class 2"),
        (draw_then(lambda x, y: (x / 0, y)), "NaN or infinity"),
        (draw_then(lambda x, y: (x + time.perf_counter(), y)), "randomness from rng"),
        (draw_then(lambda x, y: (np.ones_like(x), y)), "the same rows for every seed"),
    ],
)
def test_a_slip_is_named(slip, message):
    with pytest.raises(InputError, match=f"problem: in Mine, .*{message}"):
        check_problem(changed(**slip))


def test_stored_rows_are_described_without_the_code():
    draws = Draws(changed(name="a/b", to_dict=lambda self: 1 / 0), Sizes(5, 5, 5), 0, 2)
    stored = Draws.from_dict(json.loads(json.dumps(draws.to_dict())), draws.frame())
    assert (stored.name, stored.to_dict()) == (draws.name, draws.to_dict())
    assert stored.name.startswith("a-b-bayes")
    assert np.array_equal(stored.replicate(1).test.posterior, draws.replicate(1).test.posterior)


def test_samples_depend_on_neither_the_process_nor_the_class_s_name():
    digests = {digest_of(Draws(p, Sizes(5, 5, 5), 0, 2).frame()) for p in (Two(), changed())}
    assert digests == {"9eb13becc674dbaac3d18ccb1bbdb498"}
