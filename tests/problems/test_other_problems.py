import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from mlp_overlap import (
    GridProblem,
    InputError,
    MixtureProblem,
    NoisyProblem,
    WaveformProblem,
    problem_from_dict,
)
from mlp_overlap.problems import NAMED

WAVEFORM = Path(__file__).parents[3] / "shared" / "data" / "waveform.txt"
PROBLEMS = [
    *(make() for make in NAMED.values()),
    MixtureProblem([[0], [1], [3]], [0, 1, 0], [0.5, 1, 0.2], [1, 2, 3]),
    MixtureProblem([[0, 0, 0], [1, 1, 0]], [1, 0], 0.8, [1, 3]),
    MixtureProblem([[0, 0, 0], [1, 1, 0]], [1, 0], [1.5, 0.5], [1, 3]),
    MixtureProblem(np.eye(4), [0, 1, 2, 2], 0.5),
    NoisyProblem(WaveformProblem(), irrelevant_features=19, label_noise=0.2),
    NoisyProblem(GridProblem([0, 0, 1], sigma=0.1), label_noise=0.1),
]


@pytest.mark.parametrize(
    ("name", "error", "tolerance"),
    [
        ("ripley", 0.0893, 5e-5),
        ("twonorm", norm.cdf(-2), 1e-12),
        ("ringnorm", 0.014965, 5e-7),
        ("waveform", 0.1329, 5e-5),
    ],
)
def test_known_bayes_errors(name, error, tolerance):
    assert NAMED[name]().bayes_error == pytest.approx(error, abs=tolerance)


@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
def test_labels_follow_the_posterior_and_its_rule_has_the_bayes_error(problem):
    n = 100_000
    sample = problem.sample(n, seed=1)
    slack = 4 * 0.5 / np.sqrt(n)  # Four standard errors of a share, at their largest.
    assert np.mean(sample.posterior.argmax(axis=1) != sample.y) == pytest.approx(
        problem.bayes_error, abs=slack
    )
    assert np.bincount(sample.y) / n == pytest.approx(problem.priors, abs=slack)
    surprise = np.eye(problem.n_classes)[sample.y] - sample.posterior
    assert np.abs((surprise * sample.posterior).mean(axis=0)).max() < slack
    assert problem.bayes_error_se < 0.0003


@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
def test_a_problem_survives_json_and_stays_finite_far_away(problem):
    copy = problem_from_dict(json.loads(json.dumps(problem.to_dict())))
    assert np.array_equal(copy.sample(9, seed=2).x, problem.sample(9, seed=2).x)
    far = np.outer([1e3, -1e9, 1e200], np.linspace(-1, 2, problem.n_features))
    assert copy.posterior(far).sum(axis=1) == pytest.approx(1)


def test_waveform_density_is_the_integral_over_the_mixing_weight():
    wave = {p: np.maximum(6 - np.abs(np.arange(1, 22) - p), 0) for p in (7, 11, 15)}
    x, weights = WaveformProblem().sample(5, seed=0).x, (np.arange(2000) + 0.5) / 2000
    for label, (a, b) in enumerate([(7, 15), (7, 11), (15, 11)]):
        means = np.outer(weights, wave[a]) + np.outer(1 - weights, wave[b])
        expected = [multivariate_normal(point).pdf(means).mean() for point in x]
        assert WaveformProblem().density(x)[:, label] == pytest.approx(expected, rel=1e-3, abs=0)


@pytest.mark.skipif(not WAVEFORM.exists(), reason="needs UCI's waveform data")
def test_the_bayes_rule_on_the_published_waveform_rows():
    rows = np.loadtxt(WAVEFORM, delimiter=",")
    assert (WaveformProblem().posterior(rows[:, :21]).argmax(axis=1) == rows[:, 21]).sum() == 4356


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: MixtureProblem([[0], [1]], [0], 1), "labels must give"),
        (lambda: MixtureProblem([[0], [1]], [0, 1], [1, 0]), "sigma must be"),
        (lambda: NoisyProblem(WaveformProblem(), label_noise=0.7), "below 0.6667"),
        (lambda: WaveformProblem().posterior([[0, 1]]), r"\(n_samples, 21\)"),
        (lambda: problem_from_dict({"kind": "spiral"}), "kind among"),
    ],
)
def test_bad_problems_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
