"""A model takes its table's own rows back, by every route, and answers as its network did."""

import json

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc import scoring_server

from mlp_overlap.models.network import Network, Scaling
from mlp_overlap.models.perceptron import Perceptron
from mlp_overlap.tables.preparing.sources import TableSplits
from mlp_overlap.tables.reading.arrays import frame_of_arrays
from mlp_overlap.tables.reading.loading import load_table
from mlp_overlap.tracking.publish.serving import invented_row
from mlp_overlap.tracking.publish.table_models import save_classifier

# Beside a column of type `any`, older versions take neither text/csv nor typed columns.
RECENT = tuple(map(int, mlflow.__version__.split(".")[:2])) >= (3, 19)
N = 60
DAYS = pd.date_range("2024-01-01", periods=40)
WRITTEN = {
    "plain": ["1.5", "-2", "3e2", "", "?"],
    "commas": ["1,5", "1.234,5", "-", "7"],
    "money": ["$1,200.50", "-$3", "$7", "NA"],
    "truth": ["TRUE", "false", ""],
    "tick": ["1", ""],
    "word": ["north", "South", "a, b", 'say "x"', "é"],
    "cover": ["None", "Basic", "null", ""],
    "gene": ["AA", "Aa", "aa"],
    "doors": ["2", "3", "5more"],
    "answer": ["TRUE", "false", "maybe"],
    "zip": ["02134", "00501", "10001", ""],
    "version": ["3.1", "3.10", "4"],
    "day": DAYS.strftime("%d/%m/%Y"),
}
TYPED = {
    "count": pd.array([1, 2, 30, None], "Int64"),
    "flag": pd.array([True, False]),
    "wait": pd.to_timedelta([1, 90, 5000, None], unit="min"),
    "day": DAYS,
    "zip": pd.array(["02134", "00501", "10001"], "string"),
    "grade": pd.Categorical([1, 2, None]),
    "site": pd.Categorical(["north", "south"]),
    "arrow": pd.Series(["p", "q"]).convert_dtypes(dtype_backend="pyarrow").array,
    "shop": np.array([101, 207, np.nan]),
    "mixed": np.array([1.5, "2", None], object),
}


def drawn(columns):
    rng = np.random.default_rng(0)
    series = {name: pd.Series(values) for name, values in columns.items()}
    frame = {name: cells.take(rng.integers(len(cells), size=N)) for name, cells in series.items()}
    rows = pd.DataFrame({name: cells.reset_index(drop=True) for name, cells in frame.items()})
    return rows.assign(y=rng.choice(["01", "no"], N))


def saved(table, path):
    """Return a model of two networks with random weights, and their mean for the table's rows."""
    splits, rng = TableSplits(table, 0, 2, ramps=4), np.random.default_rng(0)
    shape = Perceptron(splits.n_features, (), 2, "tanh", "cross_entropy")
    inputs = [splits.encoded(index, np.arange(len(table.labels))).x for index in range(2)]
    networks = [
        Network(shape, rng.normal(0, 0.3, shape.n_weights).astype("f4"), Scaling.of(x, scaled=True))
        for x in inputs
    ]
    encoders = [splits.encoder(index) for index in range(2)]
    example = invented_row(table, encoders[0])
    save_classifier(table, encoders, networks, example, path / "model")
    outputs = [network.outputs(x)[0] for network, x in zip(networks, inputs, strict=True)]
    return mlflow.pyfunc.load_model(path / "model"), np.mean(outputs, axis=0)


def post(model, body, content_type):
    schema = model.metadata.get_input_schema()
    answer = scoring_server.invocations(body, content_type, model, schema)
    return pd.DataFrame(json.loads(answer.response)["predictions"])


def assert_taken_back(model, frame, expected):
    """A part of the rows is the harder case, since pandas infers other types from it."""
    for rows in (frame[::-1], frame[:1], frame[1:3], frame[5:6]):
        split = rows.to_json(orient="split", date_format="iso", double_precision=15)
        records = rows.to_json(orient="records", date_format="iso", double_precision=15)
        for answers in (
            model.predict(rows),
            *([post(model, rows.to_csv(index=False), "text/csv")] if RECENT else []),
            post(model, f'{{"dataframe_split": {split}}}', "application/json"),
            post(model, f'{{"dataframe_records": {records}}}', "application/json"),
        ):
            # The network computes in single precision.
            np.testing.assert_allclose(answers.iloc[:, 1], expected[rows.index], atol=1e-5)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    drawn(WRITTEN).to_csv(folder / "rows.csv", index=False)
    table = load_table(folder / "rows.csv", "y", keep=["day"], categories=["zip", "version"])
    assert list(table.features) == list(WRITTEN)
    return *saved(table, folder), folder / "model"


def test_a_file_s_rows_are_taken_back(written):
    model, expected, _ = written
    assert_taken_back(model, drawn(WRITTEN), expected)
    types = {spec.name: spec.to_dict()["type"] for spec in model.metadata.get_input_schema()}
    strings = [name for name in types if types[name] == "string"]
    assert strings == (["word", "gene", "version"] if RECENT else [])
    assert model.predict(drawn(WRITTEN)[:0]).shape == (0, 3)


def test_a_frame_s_rows_are_taken_back(tmp_path):
    table = load_table(drawn(TYPED), "y", keep=["day"], categories=["shop"])
    assert table.categories == ("zip", "grade", "site", "arrow", "shop")
    model, expected = saved(table, tmp_path)
    assert_taken_back(model, drawn(TYPED), expected)


def test_an_array_s_model_takes_arrays_and_numbered_frames(tmp_path):
    x = np.c_[np.arange(N), np.random.default_rng(0).normal(size=(N, 2))]
    model, expected = saved(load_table(*frame_of_arrays(x, [0, 1] * (N // 2))), tmp_path)
    assert_taken_back(model, pd.DataFrame(x), expected)
    posted = post(model, json.dumps({"inputs": x.tolist()}), "application/json")
    for answers in (model.predict(x), model.predict(x.tolist()), posted):
        np.testing.assert_allclose(answers["probability_0"], expected, atol=1e-5)
    with pytest.raises(ValueError, match="must have 3 values, not 2"):
        model.predict(x[:, 1:])


@pytest.mark.parametrize(("name", "cell"), [("plain", "heavy"), ("tick", "inf"), ("day", "soon")])
def test_a_bad_cell_is_answered_with_its_column(written, name, cell):
    body = json.dumps(
        {"dataframe_records": drawn(WRITTEN).assign(**{name: cell}).to_dict("records")}
    )
    with pytest.raises(MlflowException) as refusal:
        post(written[0], body, "application/json")
    assert f"{name} must hold" in refusal.value.serialize_as_json()
    assert refusal.value.get_http_status_code() == 400


def test_the_example_names_nobody_even_where_names_are_kept():
    table = load_table(
        drawn({"n": [1, 2]}).assign(who=[f"p{n}" for n in range(N)]), "y", keep=["who"]
    )
    assert invented_row(table, TableSplits(table, 0, 1).encoder(0))["who"].tolist() == [""]


def test_mlflow_can_evaluate_the_model(written):
    model, _, path = written
    rows = drawn(WRITTEN)
    result = mlflow.models.evaluate(str(path), rows, targets="y", model_type="classifier")
    accuracy = (model.predict(rows)["prediction"] == rows["y"]).mean()
    assert result.metrics["accuracy_score"] == pytest.approx(accuracy)


def test_the_model_needs_no_pickle_and_not_this_package(written):
    path = written[2]
    assert {file.suffix for file in (path / "artifacts").iterdir()} == {".py", ".json", ".keras"}
    assert not any("mlp_overlap" in file.read_text() for file in path.rglob("*.py"))
