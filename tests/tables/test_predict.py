"""`predict` reads a file as `table` does, and writes its rows back with the model's answers."""

import numpy as np
import pandas as pd
import pytest

from mlp_overlap import InputError, predict
from mlp_overlap.tables.reading.arrays import frame_of_arrays
from mlp_overlap.tables.reading.loading import load_table
from tests.tables.test_serving import saved

rng = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "row": range(40),
        "length": rng.normal(size=40).round(3),
        "kind": ["=gull", "NA"] * 20,
        "site": rng.choice(["north", "south", "NA"], 40),
        "mass": rng.normal(size=40).round(2),
    }
)
NO_TARGET = ROWS.drop(columns="kind")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    ROWS.to_csv(folder / "rows.csv", index=False)
    table = load_table(folder / "rows.csv", "kind", keep=["kind"])
    assert list(table.features) == ["length", "site", "mass"]
    return folder / "model", saved(table, folder)[1]


def answered(model, path):
    predict(str(model), path, output := path.with_name("out.csv"))
    return pd.read_csv(output, keep_default_na=False)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (ROWS, {}),
        (ROWS, {"header": False}),
        (NO_TARGET, {"header": False, "sep": "\t"}),
        (NO_TARGET.iloc[:1, 1:], {"header": False}),
        (NO_TARGET.iloc[::-1, ::-1].rename(columns=str.upper), {"encoding": "utf-16"}),
        (NO_TARGET, {"sep": ";", "decimal": ","}),
        (NO_TARGET[:1], {"sep": ";", "decimal": ","}),
    ],
)
def test_any_way_of_saving_the_rows_gets_the_same_answers(model, tmp_path, rows, options):
    rows.to_csv(tmp_path / "new.csv", index=False, **options)
    written = answered(model[0], tmp_path / "new.csv")
    assert written.shape == (len(rows), rows.shape[1] + 3)
    np.testing.assert_allclose(written["probability_=gull"], model[1][rows.index], atol=1e-5)


def test_a_long_file_keeps_its_order_across_threads(model, tmp_path, monkeypatch):
    monkeypatch.setattr("mlp_overlap.tracking.publish.stored_models._ROWS_AT_ONCE", 7)
    ROWS.to_csv(tmp_path / "new.csv", index=False)
    written = answered(model[0], tmp_path / "new.csv")
    np.testing.assert_allclose(written["probability_=gull"], model[1], atol=1e-5)


def test_cells_come_back_as_written_but_never_as_formulas(model, tmp_path):
    remarks = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "-1,5", "-", "007", 'a, "b"'] * 5
    rows = ROWS.assign(**{"=note": remarks, "prediction": "mine"})
    rows.to_csv(tmp_path / "new.csv", index=False)
    written = answered(model[0], tmp_path / "new.csv")
    assert written[list(NO_TARGET)].equals(NO_TARGET)
    assert written["'=note"][:8].tolist() == [f"'{cell}" for cell in remarks[:4]] + remarks[4:8]
    assert set(written["prediction"]) <= {"'=gull", "NA"}
    assert (written.filter(like="prediction_") == "mine").all(axis=None)
    predict(str(model[0]), tmp_path / "new.csv", tmp_path / "exact.parquet")
    assert pd.read_parquet(tmp_path / "exact.parquet")["=note"].tolist() == remarks


def test_the_model_of_an_array_takes_its_columns_with_or_without_their_numbers(tmp_path):
    x = rng.normal(size=(40, 2))
    expected = saved(load_table(*frame_of_arrays(x, [0, 1] * 20)), tmp_path)[1]
    for header in (True, False):
        pd.DataFrame(x).to_csv(tmp_path / "new.csv", index=False, header=header)
        written = answered(tmp_path / "model", tmp_path / "new.csv")
        np.testing.assert_allclose(written["probability_0"], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("site,mass\nnorth,1\n", {}, "lacks 1 column that the model needs: 'length'"),
        ("1,north\n2,south\n", {}, "no header and 2 columns.*3 or 4 or 5"),
        ("length,site,mass\n1,north,2\n2,north,heavy\n", {}, "mass must hold.*'heavy'"),
        ("", {"output": "link.csv"}, "would overwrite"),
        ("", {"output": "out.xlsx"}, "must be a .csv"),
        ("", {"output": None}, "predict needs"),
        ("", {"model": "."}, "not a model that the command table logged"),
        ("", {"model": "models:/absent/1"}, "no model at models:/absent/1"),
        ("", {"model": "runs:/absent/model"}, "no model at runs:/absent"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(
    model, tmp_path, monkeypatch, text, options, message
):
    monkeypatch.chdir(tmp_path)
    (data := tmp_path / "new.csv").write_text(text)
    (tmp_path / "link.csv").hardlink_to(data)
    with pytest.raises(InputError, match=message):
        predict(**{"model": str(model[0]), "data": data, "output": "out.csv"} | options)
    assert data.read_text() == text
    assert not (tmp_path / "out.csv").exists()
