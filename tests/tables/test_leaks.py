import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.preparing.splits import split_rows
from mlp_overlap.tables.reading.loading import load_table

N = 400
RNG = np.random.default_rng(0)
Y = np.repeat([0, 1], N // 2)
NOISE = pd.DataFrame({"y": Y, "a": RNG.normal(size=N), "b": RNG.normal(size=N)})
KEYS = 10**6 + RNG.integers(1, 500, N).cumsum()
FLIPPED = Y ^ (RNG.random(N) < 0.05)


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    "values",
    [
        Y * 7 + 2,
        np.where(Y, "left", "stayed"),
        np.where(Y, RNG.choice(["a", "b"], N), RNG.choice(["c", "d", "e"], N)),
        np.where(RNG.random(N) < 0.1, np.nan, Y),
        np.r_[1 - Y[:2], Y[2:]],
        Y + RNG.normal(0, 0.01, N),
        np.where(Y, RNG.normal(size=N), np.nan),
        Y * RNG.lognormal(size=N),
        KEYS,
        KEYS[np.arange(N).reshape(4, 2, 50).transpose(1, 0, 2).ravel()],
        RNG.choice(10**5, N // 4, replace=False).repeat(4),
    ],
)
def test_a_column_that_gives_the_target_away_stops_the_command(values):
    frame = NOISE.assign(c=values)
    for rows in (frame, shuffled(frame)):
        with pytest.raises(InputError, match=r"column 'c'.*--drop 'c', or --keep 'c'"):
            load_table(rows, "y")
    assert "c" in load_table(frame, "y", keep=["c"]).features


@pytest.mark.parametrize(
    "values",
    [
        FLIPPED,
        np.where(FLIPPED, "left", "stayed"),
        RNG.integers(20_000, 55_000, N) + 35_000 * FLIPPED,
        RNG.integers(18, 50, N) + 32 * Y,
        RNG.random(N) + Y,
    ],
)
def test_honest_strong_features_pass_without_a_word(values):
    frame = NOISE.assign(c=values)
    for rows in (frame.sort_values("c"), shuffled(frame)):
        table = load_table(rows, "y")
        assert ("c" in table.features, table.left_out, table.notes) == (True, (), ())


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_published_features_pass_even_where_they_part_two_classes(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    for rows in (frame, frame.assign(target=frame["target"] == 0), frame[frame["target"] < 2]):
        assert load_table(rows, "target").left_out == ()


def test_a_group_s_own_attributes_are_no_leak():
    people = NOISE.assign(person=np.arange(N) // 4, income=RNG.choice(10**5, N // 4).repeat(4))
    assert "income" in load_table(people, "y", group="person").features


@pytest.mark.parametrize("group", [None, "site"])
def test_copies_stay_on_one_side_whatever_their_row_numbers(group):
    frame = shuffled(pd.concat([NOISE] * 2)).assign(n=range(2 * N))
    table = load_table(frame.assign(site=frame["n"]) if group else frame, "y", group=group)
    split = split_rows(table, 0, 0)
    parts = [set(table.features["a"][rows]) for rows in (split.train, split.val, split.test)]
    assert [len(part) for part in parts] == [240, 80, 80]


def test_a_row_number_is_found_among_copies_that_repeat_it():
    table = load_table(pd.concat([NOISE.assign(n=range(N))] * 3), "y")
    assert list(map(str, table.left_out)) == ["n: a row number"]


def test_repeats_are_left_alone_where_few_rows_are_possible():
    frame = pd.DataFrame(RNG.choice(["p", "q", "r"], (N, 3)), columns=[*"abc"])
    for rows in (frame, pd.get_dummies(frame)):
        assert load_table(rows.assign(y=Y), "y").groups is None
