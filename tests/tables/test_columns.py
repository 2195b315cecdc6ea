import numpy as np
import pandas as pd
import pytest

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.reading.loading import load_table

RNG = np.random.default_rng(0)
SORTED = pd.DataFrame({"kind": ["a"] * 40 + ["b"] * 20, "x": RNG.normal(size=60)})


def reasons(table):
    return {item.what: item.reason for item in table.left_out}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "-2", "3e2"], [1.5, -2, 300]),
        (["1,234.5", "+.5", "1,00,000"], [1234.5, 0.5, 100_000]),
        (["1.234,5", "1\xa0234", "0,125"], [1234.5, 1234, 0.125]),
        (["−1.5", "(2.5)", "３.５"], [-1.5, -2.5, 3.5]),
        (["1.5 mm", "2mm", "-"], [1.5, 2, np.nan]),
        (["$1,200.50", "-$3", "#DIV/0!"], [1200.5, -3, np.nan]),
        (["TRUE", "false", ""], [1, 0, np.nan]),
    ],
)
def test_numbers_in_any_spelling(load_column, cells, values):
    np.testing.assert_equal(load_column(cells * 2).features["x"].values, values * 2)


@pytest.mark.parametrize(("decimal", "value"), [(".", 1.234), (",", 1234)])
def test_an_ambiguous_number_needs_its_decimal_mark(load_column, decimal, value):
    cells = ["12", "1.234", "5.678"] * 2
    with pytest.raises(InputError, match=r"'1\.234' on line 3.*--decimal"):
        load_column(cells)
    assert load_column(cells, decimal=decimal).features["x"][1] == value


def test_a_point_marks_decimals_where_commas_separate(load_column):
    assert load_column(["1.234", "5.678"] * 3, separator=",").features["x"][0] == 1.234


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        ("about 3", "'about 3' on line 7"),
        ("3k", "'3k' on line 7"),
        ("-inf", "infinite value, '-inf' on line 7"),
        ("1e999", "infinite value"),
        ("3,5", "mixes number formats: '1.5' on line 2 and '3,5' on line 7"),
    ],
)
def test_numbers_never_silently_become_categories(load_column, odd, message):
    cells = ["1.5", "2", "4", "2", "1.5", odd]
    with pytest.raises(InputError, match=message):
        load_column(cells)
    assert list(load_column(cells, drop=["x"]).features) == ["other"]


def test_keep_reads_mixed_cells_as_categories(load_column):
    assert load_column(["1", "2", "3+"] * 2, keep=["x"]).categories == ("x",)


@pytest.mark.parametrize("cells", [["1st", "2nd", "3rd"], ["10-19", "20-29", "none"]])
def test_codes_with_digits_are_categories(load_column, cells):
    assert load_column(cells * 2).features["x"].tolist() == cells * 2


def test_spellings_are_merged_and_reported_unless_kept(load_column):
    cells = ["AA", "AA", "Aa", "b", "b", "b"]
    assert "x: 'Aa' read as 'AA'" in load_column(cells).notes
    assert load_column(cells, keep=["x"]).features["x"].tolist() == cells


@pytest.mark.parametrize(
    ("cells", "n_values"),
    [
        (["AA", "Aa", "aa"] * 20, 3),
        (["AA"] * 58 + ["Aa", "aa"], 3),
        (["BB", "Bb", "bb", "not typed"] * 15, 4),
        (["AaBb", "aabb", "AABB"] * 20, 3),
        (["CO", "Co", "N"] * 20, 3),
        (["Yes", "yes", "No", "NO"] * 15, 2),
        ([">50K", ">50K.", "<=50K"] * 20, 2),
        (["M", "F"] * 29 + ["m", "F"], 2),
        (["1.2.10", "1.3.11", "2.1.12"] * 20, 3),
        (["2", "3", "4", "5more"] * 15, 4),
        (["0", "1", "2"] * 19 + ["3+"] * 3, 4),
        (["02134", "00501", "10001"] * 20, 3),
    ],
)
def test_categories_are_told_apart_in_any_order_of_the_rows(cells, n_values):
    frame = SORTED.assign(c=cells)
    table, backwards = load_table(frame, "kind"), load_table(frame[::-1], "kind")
    assert (table.categories, table.features["c"].nunique()) == (("c",), n_values)
    assert backwards.features["c"].tolist()[::-1] == table.features["c"].tolist()


def test_references_are_text_but_strays_among_measurements_are_named():
    numbers = RNG.integers(100, 160, 60).astype(str)
    references = [f"PC {n}" if at % 4 == 0 else n for at, n in enumerate(numbers)]
    assert load_table(SORTED.assign(c=references), "kind").categories == ("c",)
    for stray in ("pending", "<{}", "{} kg"):
        cells = [stray.format(n) if at % 4 == 0 else n for at, n in enumerate(numbers)]
        with pytest.raises(InputError, match=r"'c' holds numbers, but also .* on row 1 "):
            load_table(SORTED.assign(c=cells), "kind")


def test_the_category_none_joins_the_gaps_with_a_mention(load_column):
    assert "'None' and gaps are one" in load_column(["None", "Full", ""] * 2).notes[-1]
    assert len(load_column(["None", "Full"] * 3).notes) == 1


def test_categories_can_be_asked_for(load_column):
    table = load_column(["007", "12", "7"] * 2, categories=["X"])
    assert table.features["x"].tolist() == ["007", "12", "7"] * 2
    table = load_table(SORTED.assign(shop=[7, 12, None] * 20), "kind", categories=["shop"])
    assert table.features["shop"].dropna().unique().tolist() == ["7", "12"]


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-01-31", "2024-02-01"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/2024", "2/1/2024"],
        ["31.01.2024", "01.02.2024"],
        ["31 Jan 2024", "1 Feb 2024"],
        ["2024-01-31T01:00:00+01:00", "2024-02-01T00:00:00+00:00"],
        ["45322", "45323"],
    ],
)
def test_dates_are_left_out_or_counted_in_days(load_column, dates):
    assert "dates" in reasons(load_column(dates * 3, name="date"))["date"]
    kept = load_column(dates * 3, name="date", keep=["date"])
    assert kept.features["date"].tolist() == [45322, 45323] * 3


def test_a_kept_date_is_not_guessed(load_column):
    with pytest.raises(InputError, match="'01/02/2024' on line 2, where either the day"):
        load_column(["01/02/2024", "03/04/2024"] * 3, keep=["x"])


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(60), "a row number"),
        ("n", np.r_[:40, :20], "a row number"),
        ("n", RNG.permutation(60), "a row number"),
        ("n", np.sort(RNG.choice(120, 60, replace=False)), "a row number or a key"),
        ("Unnamed: 0", RNG.choice(10**6, 60), "a saved index"),
        ("patientId", np.arange(60) // 2, "an id that repeats"),
        ("column_1", RNG.integers(10**5, 10**7, 60), "an id"),
        ("who", [f"bird {n}" for n in range(60)], "different in every row"),
        ("same", 7, "constant"),
        ("same", "word", "constant"),
        ("when", pd.date_range("2024-01-01", periods=60), "dates"),
    ],
)
def test_columns_with_nothing_to_learn_are_left_out_unless_kept(name, values, reason):
    frame = SORTED.assign(**{name: values})
    assert reason in reasons(load_table(frame, "kind"))[name]
    assert name in load_table(frame, "kind", keep=[name]).features


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("price", RNG.integers(10**5, 10**7, 60)),
        ("year", 2000 + np.arange(60) // 12),
        ("hour", np.arange(60) % 24),
        ("shop_id", np.arange(60) % 4),
        ("acid", RNG.normal(size=60)),
        ("ticked", ["x", None] * 30),
        ("ticked", [1, None] * 30),
        ("id_30_score", RNG.integers(10**5, size=60)),
        ("sensor_id", RNG.normal(size=60)),
        ("index", RNG.normal(size=60)),
    ],
)
def test_features_that_resemble_ids_stay(name, values):
    assert name in load_table(SORTED.assign(**{name: values}), "kind").features


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "2"], (2, 10)),
        (["2.0", "1.0"], (1.0, 2.0)),
        ([2.0, 1.0], (1, 2)),
        (["7.10", "7.1"], ("7.1", "7.10")),
        (["1", "01"], ("01", "1")),
        (["None", "Mild"], ("Mild", "None")),
        ([1.0, 0.5], (0.5, 1.0)),
        (["TRUE", "false"], (False, True)),
        ([True, False], (False, True)),
        (["none", "-"], ("-", "none")),
    ],
)
def test_classes_are_the_users_own_labels(labels, classes):
    table = load_table(SORTED.assign(kind=labels * 30).astype({"x": str}), "kind")
    assert repr(table.classes) == repr(classes)
    assert table.labels[:2].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"kind": "a"}, {}, "one class, 'a'"),
        ({"kind": RNG.normal(size=60)}, {}, "looks continuous"),
        ({"kind": np.arange(60) * 7}, {}, "looks continuous"),
        ({"kind": [*"ab" * 29, "c", "c"]}, {}, r"'c' only on 2 rows \(rows 59, 60\)"),
        ({"kind": [0, 1] * 29 + [1, np.inf]}, {}, "infinite value, 'inf' on row 60"),
        ({"x": 1}, {}, r"No column is left.*x \(constant\)"),
        ({"nest": np.arange(60) // 10}, {"group": "nest"}, "'b' is in only 2 groups"),
        ({}, {"drop": ["y"]}, "--drop 'y' is not a column"),
        ({}, {"drop": ["x"], "keep": ["X"]}, "--keep and --drop both name 'x'"),
        ({}, {"group": "kind"}, "--target and --group"),
        ({}, {"drop": ["x"], "categories": ["x"]}, "--categories and --drop"),
        ({"kind": ["EU", "AS"] * 28 + ["NA"] * 4}, {}, "'NA' in 4 rows.*--keep 'kind'"),
        ({"kind": ["yes", "no", "N/A"] * 20}, {}, "a class or a gap"),
        ({}, {"decimal": ";"}, "--decimal must be"),
    ],
)
def test_tables_that_cannot_be_learnt_from_are_refused(columns, options, message):
    with pytest.raises(InputError, match=message):
        load_table(SORTED.assign(**columns), "kind", **options)


def test_na_is_a_class_when_kept_or_declared_and_a_gap_when_rare():
    frame = SORTED.assign(kind=["EU", "NA", "AS"] * 20)
    assert load_table(frame, "kind", keep=["kind"]).classes == ("AS", "EU", "NA")
    assert load_table(frame.astype({"kind": "category"}), "kind").classes == ("AS", "EU", "NA")
    few = SORTED.assign(kind=["male", "female"] * 28 + ["NA"] * 4)
    assert load_table(few, "kind").classes == ("female", "male")


def test_a_dash_among_numbered_classes_is_a_gap():
    table = load_table(SORTED.assign(kind=["1", "2", "-"] * 20), "kind")
    assert (table.classes, len(table.labels)) == ((1, 2), 40)
