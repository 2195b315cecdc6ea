import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from mlp_overlap.tables.cells import Encoder
from mlp_overlap.tables.preparing.encoding import encoded_width, fit_encoder
from mlp_overlap.tables.reading.loading import load_table

FRAME = pd.DataFrame(
    {
        "y": [0, 1] * 6,
        "x": [1, 2, 6, None, 1, 2, 6, 2, 500, 500, 500, 500],
        "c": [*"aaabbbcd", None, None, None, "e"],
    }
)
TABLE = load_table(FRAME, "y")
RNG = np.random.default_rng(0)


def encoder_of(values):
    table = load_table(pd.DataFrame({"y": np.arange(len(values)) % 2, "x": values}), "y")
    encoder = fit_encoder(table, np.arange(len(values)))
    return lambda cells: encoder.transform(pd.DataFrame({"x": cells}))


def test_scales_bounds_and_categories_come_from_the_given_rows():
    encoded = fit_encoder(TABLE, np.arange(8)).transform(TABLE.features)
    # The columns are x, a, b and the pool of rare values. The median of x is 2 and its scale 3.12.
    low, high = (z / np.sqrt(1 + z**2 / 9) for z in (-0.32, 1.28))
    expected = [[low, 1, 0, 0], [0, 0, 1, 0], [high, 0, 0, 1], [high, 0, 0, 1]]
    np.testing.assert_allclose(encoded[[0, 3, 6, 11]], expected)


def test_a_normal_column_is_about_standardised_whatever_its_wild_values():
    values = RNG.normal(50, 10, 2000)
    values[:40] = 999_999
    encoded = encoder_of(values)([40, 50, 60, 999_999, -1e300])[:, 0]
    assert encoded[:4] == pytest.approx([-0.95, 0, 0.95, 3], abs=0.08)
    assert -3 < encoded[4] < -2


def test_a_column_of_mostly_zeros_keeps_its_signal():
    values = np.r_[np.zeros(950), RNG.uniform(0.001, 0.002, 45), [999] * 5]
    zero, small, large = encoder_of(values)([0, 0.001, 0.002])[:, 0]
    assert zero + 0.5 < small < large - 0.4


def test_a_value_outside_the_training_range_is_read_as_its_edge():
    encoded = encoder_of([2007, 2008, 2009] * 10)([2027, 2009, 1900, 2007])[:, 0]
    assert encoded[0] == encoded[1] > encoded[2] == encoded[3]


def test_a_tick_differs_from_a_blank():
    assert encoder_of([1, 1, None] * 10)([1, None]).tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("dtype", [None, object, "string"])
def test_an_encoder_is_json_and_takes_any_kind_of_gap(gap, dtype):
    saved = json.dumps(asdict(fit_encoder(TABLE, np.arange(12))))
    row = pd.DataFrame({name: pd.Series([gap], dtype=dtype) for name in "cx"})
    assert Encoder.from_dict(json.loads(saved)).transform(row).tolist() == [[0, 1, 0, 0, 0]]
    assert '"e"' not in saved


def test_a_column_may_be_all_gaps_in_the_training_rows():
    table = load_table(FRAME.assign(x=[1.5, 2.5] * 4 + [None] * 4), "y")
    encoded = fit_encoder(table, np.arange(8, 11)).transform(table.features)
    assert encoded[[0, 8]].tolist() == [[0, 0, 0], [0, 1, 1]]


@pytest.mark.parametrize(("keep", "width"), [([], 5), (["c"], 7)])
def test_the_width_is_a_bound_that_is_reached(keep, width):
    table = load_table(FRAME, "y", keep=keep)
    subsets = [RNG.permutation(12)[:n] for n in range(2, 13)]
    assert max(fit_encoder(table, rows).width for rows in subsets) == encoded_width(table) == width


@pytest.mark.parametrize(("categories", "width"), [([], 101), (["c"], 121)])
def test_many_categories_are_capped_unless_asked_for(categories, width):
    frame = pd.DataFrame({"y": [0, 1] * 242, "c": [f"c{n}" for n in range(121)] * 4})
    table = load_table(frame, "y", categories=categories)
    assert fit_encoder(table, np.arange(484)).width == encoded_width(table) == width
