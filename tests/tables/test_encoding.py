import pickle

import numpy as np
import pandas as pd
import pytest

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


def test_fills_and_categories_come_from_the_given_rows():
    encoded = fit_encoder(TABLE, np.arange(8)).transform(TABLE.features)
    # The columns are x, a, b and the pool of rare values.
    assert encoded[[0, 3, 6, 11]].tolist() == [
        [1, 1, 0, 0],
        [2, 0, 1, 0],
        [6, 0, 0, 1],
        [500, 0, 0, 1],
    ]


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("dtype", [None, object, "string"])
def test_a_saved_encoder_takes_any_kind_of_gap(gap, dtype):
    saved = pickle.dumps(fit_encoder(TABLE, np.arange(12)))
    assert b"mlp_overlap" not in saved
    row = pd.DataFrame({"c": pd.Series([gap], dtype=dtype), "x": [np.nan]})
    assert pickle.loads(saved).transform(row).tolist() == [[6, 1, 0, 0, 0]]


def test_a_column_may_be_all_gaps_in_the_training_rows():
    table = load_table(FRAME.assign(x=[1.5, 2.5] * 4 + [None] * 4), "y")
    encoded = fit_encoder(table, np.arange(8, 11)).transform(table.features)
    assert encoded[[0, 8]].tolist() == [[1.5, 0], [0, 1]]


@pytest.mark.parametrize(("keep", "width"), [([], 5), (["c"], 7)])
def test_the_width_is_a_bound_that_is_reached(keep, width):
    table = load_table(FRAME, "y", keep=keep)
    rng = np.random.default_rng(0)
    subsets = [rng.permutation(12)[:n] for n in range(2, 13)]
    widths = [fit_encoder(table, rows).transform(table.features).shape[1] for rows in subsets]
    assert max(widths) == encoded_width(table) == width


def test_many_categories_are_capped():
    table = load_table(
        pd.DataFrame({"y": [0, 1] * 150, "c": [f"c{n}" for n in range(60)] * 5}), "y"
    )
    encoded = fit_encoder(table, np.arange(300)).transform(table.features)
    assert encoded.shape[1] == encoded_width(table) == 32
