import numpy as np
import pandas as pd
import pytest

from mlp_overlap.tables.preparing.splits import split_rows
from mlp_overlap.tables.reading.loading import load_table


def make_table(labels, groups=None):
    frame = pd.DataFrame({"y": labels, "x": np.random.default_rng(0).normal(size=len(labels))})
    if groups is None:
        return load_table(frame, "y")
    return load_table(frame.assign(g=groups), "y", group="g")


def parts(table, seed=0, replicate=0):
    split = split_rows(table, seed, replicate)
    return [split.train.tolist(), split.val.tolist(), split.test.tolist()]


def test_each_class_is_split_60_20_20_and_shuffled():
    table = make_table(np.repeat([0, 1, 2], [100, 10, 3]))
    train, val, test = parts(table)
    counts = [np.bincount(table.labels[rows]).tolist() for rows in (train, val, test)]
    assert counts == [[60, 6, 1], [20, 2, 1], [20, 2, 1]]
    assert sorted(train + val + test) == list(range(113))
    assert (np.diff(table.labels[train]) < 0).any()


def test_a_split_depends_on_its_seed_and_replicate_alone():
    table = make_table([0, 1] * 30)
    assert parts(table, 1, 2) == parts(table, 1, 2)
    assert len({frozenset(parts(table, *key)[2]) for key in [(1, 2), (2, 1), (1, 3), (0, 2)]}) == 4


@pytest.mark.parametrize("n_groups", [3, 4, 5, 12])
def test_groups_stay_whole_and_every_class_is_trained_on(n_groups):
    rng = np.random.default_rng(n_groups)
    # The hardest case: each of many classes is in only three groups, which they share.
    groups = np.concatenate([rng.choice(n_groups, 3, replace=False) for _ in range(10)])
    table = make_table(np.repeat(np.arange(10), 3), groups)
    for replicate in range(30):
        train, val, test = parts(table, replicate=replicate)
        held = [set(groups[rows]) for rows in (train, val, test)]
        assert all(held)
        assert sum(map(len, held)) == len(set(groups))
        assert set(table.labels[train]) == set(range(10))


def test_many_groups_give_the_usual_shares():
    rng = np.random.default_rng(0)
    table = make_table(rng.integers(3, size=2000), rng.integers(400, size=2000))
    # Each cut can miss by half a group of about five rows, in each of three strata.
    assert [len(rows) for rows in parts(table)] == pytest.approx([1200, 400, 400], abs=30)
