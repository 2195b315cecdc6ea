import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score

from mlp_overlap.measures.intervals import t_interval
from mlp_overlap.measures.scores import Scorer, auc, one_hot, winners


@pytest.fixture
def drawn():
    rng = np.random.default_rng(0)
    posterior, outputs = rng.dirichlet([1, 1, 1], (2, 500))
    return posterior, outputs, rng.choice(3, 500, p=[0.8, 0.15, 0.05])


def test_measures_follow_their_definitions(drawn):
    posterior, outputs, labels = drawn
    unnormalised, predicted = 0.7 * outputs, outputs.argmax(axis=1)
    assert Scorer(one_hot(labels, 3), posterior.T).score(unnormalised.T) == pytest.approx(
        {
            "test_error": np.mean(predicted != labels),
            "excess_error": np.mean(posterior.max(axis=1) - posterior[range(500), predicted]),
            "posterior_distance": np.mean((unnormalised - posterior) ** 2),
            "posterior_kl": stats.entropy(posterior, outputs, axis=1).mean(),
        }
    )


def test_without_a_posterior_nothing_is_passed_off_as_one(drawn):
    _, outputs, labels = drawn
    assert Scorer(one_hot(labels, 3)).score(outputs.T) == pytest.approx(
        {
            "test_error": np.mean(outputs.argmax(axis=1) != labels),
            "balanced_error": 1 - balanced_accuracy_score(labels, outputs.argmax(axis=1)),
            "log_loss": log_loss(labels, outputs),
            "auc": roc_auc_score(labels, outputs, multi_class="ovr"),
        }
    )


def test_auc_treats_ties_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    labels, second = rng.integers(2, size=300), rng.integers(5, size=(4, 300)) / 4
    areas = auc(np.stack([1 - second, second], axis=1), one_hot(labels, 2))
    assert areas == pytest.approx([roc_auc_score(labels, scores) for scores in second])


def test_auc_leaves_out_the_classes_that_are_absent(drawn):
    _, outputs, labels = drawn
    labels = np.minimum(labels, 1)
    each = [roc_auc_score(labels == label, outputs[:, label]) for label in (0, 1)]
    assert auc(outputs.T, one_hot(labels, 3)) == pytest.approx(np.mean(each))
    assert auc(outputs.T, one_hot(0 * labels, 3)) == 0.5


def test_a_certain_mistake_has_a_clipped_divergence():
    scores = Scorer(one_hot(np.array([0]), 2), np.array([[1.0], [0]])).score(np.array([[0.0], [1]]))
    assert scores["posterior_kl"] == pytest.approx(-np.log(1e-7))


def test_winners_break_ties_as_argmax_does():
    outputs = np.random.default_rng(0).integers(2, size=(4, 5, 50)).astype(float)
    assert np.array_equal(winners(outputs), one_hot(outputs.argmax(axis=1), 5))


def test_intervals():
    values = np.random.default_rng(0).normal(size=10)
    plain, corrected = t_interval(values), t_interval(values, shared=0.25)
    assert plain[1:] == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert (corrected.high - corrected.mean) / (plain.high - plain.mean) == pytest.approx(3.5**0.5)
