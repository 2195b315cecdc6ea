"""A delivered model's scores, their intervals, and the sentence that weighs them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from scipy.stats import binomtest
from sklearn import metrics

from mlp_overlap.comparison.held_out import HeldOut, held_out
from mlp_overlap.comparison.scorecard import scorecard_of
from mlp_overlap.comparison.worth import opening
from mlp_overlap.measures.estimates import contributions, estimates
from mlp_overlap.tables.preparing.sources import TableSplits
from mlp_overlap.tables.reading.arrays import frame_of_arrays
from mlp_overlap.tables.reading.loading import load_table


def scored(probabilities, labels, groups=None):
    groups = np.arange(len(labels)) if groups is None else groups
    return estimates(contributions(probabilities, labels), labels, groups)


def logistic(n, rng, noise=0.0):
    """Labels, and the probabilities of a model whose logits are off by `noise`."""
    logits = rng.normal(-1, 2, n)
    said = expit(logits + noise * rng.normal(size=n))
    return np.array([1 - said, said]), (rng.random(n) < expit(logits)).astype(int)


def test_scores_are_scikit_learn_s():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 200, p=[0.7, 0.2, 0.1])
    said = softmax(np.eye(3)[labels] + rng.integers(3, size=(200, 3)), axis=1).round(12)  # Ties.
    assert [interval.mean for interval in scored(said.T, labels).values()] == pytest.approx(
        [
            1 - metrics.accuracy_score(labels, said.argmax(1)),
            1 - metrics.balanced_accuracy_score(labels, said.argmax(1)),
            metrics.log_loss(labels, said),
            metrics.roc_auc_score(labels, said, multi_class="ovr"),
        ]
    )


def test_intervals_cover_the_truth_even_where_rows_come_in_copies():
    rng = np.random.default_rng(0)
    truth, covered = scored(*logistic(200_000, rng)), []
    for _ in range(400):
        said, labels = logistic(200, rng)
        groups = np.arange(200).repeat(rng.integers(1, 6, 200))
        found = scored(said[:, groups], labels[groups], groups)
        covered.append([low <= truth[name].mean <= high for name, (_, low, high) in found.items()])
    # 400 trials give a standard error of 0.011.
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 4, abs=0.03)


def test_no_errors_on_a_few_rows_is_not_a_promise_of_none():
    labels = np.arange(40) % 2
    found = scored(np.eye(2)[labels].T, labels)
    wilson = binomtest(0, 40).proportion_ci(method="wilson")
    assert found["test_error"] == pytest.approx((0, 0, wilson.high), abs=1e-4)
    assert found["auc"].low < 0.9


class Memory:
    """Knows the rows that it trained on or was chosen with. Of others, it reads input 0."""

    def __init__(self, split):
        self.known = {row.tobytes() for rows in split[:2] for row in rows.x}

    def outputs(self, x):
        assert self.known.isdisjoint(row.tobytes() for row in x)
        return np.array([expit(-3 * x[:, 0]), expit(3 * x[:, 0])])


def test_each_row_is_judged_only_by_members_that_never_met_it():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3))
    y = np.argsort(np.argsort(x[:, 0] + rng.normal(0, 0.5, 200))) >= 150
    table = load_table(*frame_of_arrays(x, y))
    splits = TableSplits(table, 0, 10)
    tested = held_out(splits, {n: Memory(splits.replicate(n)) for n in range(10)}, lambda _: None)
    assert tested.judges.tolist() == [2] * 200

    card = scorecard_of(tested, table, "log_loss", splits.shared_rows)
    scores = card.scores.set_index("model")
    assert list(scores.index) == ["delivered", "boosted trees", "linear", "commonest class"]
    assert scores.loc["commonest class", ["test_error", "auc"]].tolist() == [0.25, 0.5]
    wrong = card.confusion.query("actual != predicted")["rows"].sum()
    assert wrong / 200 == scores.loc["delivered", "test_error"]
    bins = card.calibration
    assert np.average(bins["observed"], weights=bins["rows"]) == pytest.approx(0.25, abs=1e-3)
    assert card.importance["column"][0] == "0"
    assert card.importance["rise_ci_low"][0] > 0
    assert card.importance["rise"][1:].tolist() == pytest.approx([0, 0])


@pytest.mark.parametrize("metric", ["log_loss", "auc"])
@pytest.mark.parametrize(
    ("noises", "place", "words"),
    [
        ((2, 0, 4), 0, "Boosted trees beat the network, by 0."),
        ((0, 0.8, 1.3), 1, "The network was worth it: it beat boosted trees by 0."),
        (
            (0, 0.8, 0),
            1,
            "It is unclear whether the network was worth it: it beat boosted trees and",
        ),
    ],
)
def test_the_opening_says_whether_the_network_was_worth_it(metric, noises, place, words):
    names = "delivered", "boosted trees", "linear model"
    said = {
        name: logistic(2000, np.random.default_rng(0), noise)[0]
        for name, noise in zip(names, noises, strict=True)
    }
    labels = logistic(2000, np.random.default_rng(0))[1]
    said["commonest class"] = np.full((2, 2000), [[0.65], [0.35]])
    table = load_table(*frame_of_arrays(said["delivered"].T, labels))
    tested = HeldOut(labels, np.arange(2000), np.ones(2000), said, pd.DataFrame(), pd.DataFrame())
    assert opening(table, scorecard_of(tested, table, metric, 0.25).scores)[place].startswith(words)
