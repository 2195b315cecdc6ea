import numpy as np
import pytest

from mlp_overlap.analysis.decomposition import decompose
from mlp_overlap.measures.scores import one_hot

BIAS, SPREAD, POINTS = 0.05, 0.2, 40_000


def planted(networks):
    rng = np.random.default_rng(0)
    second = rng.uniform(size=POINTS)
    posterior, targets = np.array([1 - second, second]), one_hot(rng.binomial(1, second), 2)
    return posterior + BIAS + rng.normal(0, SPREAD, (networks, 2, POINTS)), posterior, targets


@pytest.mark.parametrize("networks", [2, 10])
def test_a_planted_bias_and_variance_are_recovered(networks):
    terms = decompose(*planted(networks))
    # Four standard errors. Uncorrected, bias2 would be too high by 0.02 and 0.004.
    assert terms.bias2 == pytest.approx(BIAS**2, abs=6e-4)
    assert terms.variance == pytest.approx(SPREAD**2, abs=8e-4)
    assert terms.noise == pytest.approx(1 / 6, abs=2e-3)  # The mean of p(1 − p).


def test_loss_is_the_squared_error_expected_over_labels():
    outputs, posterior, targets = planted(3)
    terms = decompose(outputs, posterior, targets)
    errors = [((outputs - label[:, None]) ** 2).mean(axis=(0, 1)) for label in np.eye(2)]
    assert terms.loss == pytest.approx((posterior * errors).sum(axis=0).mean())
    assert terms.loss == pytest.approx(terms.noise + terms.bias2 + terms.variance)


def test_the_papers_terms_follow_its_equation():
    outputs, posterior, targets = planted(3)
    terms = decompose(outputs, posterior, targets)
    error, bias = ((outputs - targets) ** 2).mean(), ((outputs.mean(axis=0) - targets) ** 2).mean()
    assert terms[-3:] == pytest.approx((error, bias, error - bias))
