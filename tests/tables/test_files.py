import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables import limits
from mlp_overlap.tables.reading.loading import load_table

CLEAN = """\
kind,wing_span,mass,site
wren,15.5,1200,coast
tit,18.25,950,hill
wren,NA,1100,coast
tit,19.5,1200,hill
wren,14.75,950,hill
tit,20.5,1100,coast
"""
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
RESAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom and quotes": "\ufeff" + re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "single quotes": re.sub(r"[^,\n]+", r"'\g<0>'", CLEAN),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": "\n".join("".join(f"{c:>11}" for c in r.split(",")) for r in CLEAN.splitlines()),
    "spaced": CLEAN.replace(",", ", "),
    "blank rows": CLEAN.replace("hill\n", "hill\n\n  \n,,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the data": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "title": "Birds, by kind\n\n" + CLEAN,
    "title that names the target": "Target,kind,,\n" + CLEAN,
    "units": f"{HEADER}\n-,cm,g,-\n{BODY}",
    "total": CLEAN + "Total,88.5,6500,\n",
    "footnote": CLEAN + "Source: a survey,,,\n",
    "fence": f"```csv\n{CLEAN}```\n",
    "repeated header": CLEAN.replace("tit,19.5", f"{HEADER}\ntit,19.5"),
    "names": "KIND ,Wing Span,Mass,Site\n" + BODY,
    "spellings": CLEAN.replace("wren,NA", "Wren.,?").replace("950,hill", "950, ＨILL\0", 1),
    "column order": "\n".join(",".join(row.split(",")[::-1]) for row in CLEAN.splitlines()),
    "row names": HEADER + "".join(f"\n{n},{row}" for n, row in enumerate(BODY.split(), 1)),
}


def test_decimal_commas_do_not_separate_aligned_columns(load):
    rows = [("x", "n", "kind"), *((f"{n * 37},5", n % 7, "ab"[n % 2]) for n in range(20))]
    table = load("\n".join("".join(f"{cell:>12}" for cell in row) for row in rows))
    assert table.features["x"][:2].tolist() == [0.5, 37.5]


def test_a_clean_file_gives_its_values(load):
    table = load(CLEAN)
    assert (table.name, table.target, table.classes) == ("birds", "kind", ("tit", "wren"))
    assert (table.numbers, table.categories) == (("wing_span", "mass"), ("site",))
    assert table.labels.tolist() == [1, 0, 1, 0, 1, 0]
    np.testing.assert_equal(
        table.features["wing_span"].values, [15.5, 18.25, np.nan, 19.5, 14.75, 20.5]
    )
    assert table.features["site"].tolist() == ["coast", "hill", "coast", "hill", "hill", "coast"]


@pytest.mark.parametrize("name", RESAVED)
def test_a_resaved_file_gives_the_same_table(load, name):
    assert load(RESAVED[name]).digest == load(CLEAN).digest


@pytest.mark.parametrize(("old", "new"), [("15.5", "15.6"), ("NA", "0"), ("coast", "hill")])
def test_the_digest_follows_each_value(load, old, new):
    assert load(CLEAN.replace(old, new, 1)).digest != load(CLEAN).digest


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["Noë Mélé", "España", "Größe", "µ €"])
def test_encodings(load, encoding, word):
    assert word in load(CLEAN.replace("wren", word), encoding=encoding).classes


@pytest.mark.parametrize("above", ["", "Birds\n", "Birds,,,\n"])
def test_a_file_with_no_header_keeps_its_first_row(load, above):
    table = load(above + BODY, 1)
    assert list(table.features) == ["column_2", "column_3", "column_4"]
    assert table.features["column_3"].tolist() == [1200, 950, 1100, 1200, 950, 1100]


@pytest.mark.parametrize("header", ["", "answer,colour\n"])
def test_a_header_is_found_without_numbers_or_a_name(load, header):
    assert len(load(header + "yes,red\nno,blue\n" * 3, 1).labels) == 6


def test_columns_that_pandas_numbered_are_a_header(load):
    table = load("0,1,2,3\n" + "5,6,7,0\n6,7,9,1\n" * 3, "3")
    assert (table.target, table.classes, len(table.labels)) == ("3", (0, 1), 6)


def test_the_summary_accounts_for_everything(load):
    assert load(f"Birds\n{CLEAN},1.5,900,hill\n", drop=["MASS"]).summary() == (
        "birds: 6 rows, 2 features\n"
        "Classes of kind: tit (3), wren (3)\n"
        "Numbers: wing_span (1 gap)\n"
        "Categories: site (2 values)\n"
        "Left out:\n"
        "  mass: named in --drop\n"
        "  line 1: above the data\n"
        "  line 9: no value for kind\n"
        "Notes:\n"
        "  read as ascii, separated by commas, with the header on line 2"
    )


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        ("", "kind", "is empty"),
        (HEADER, "kind", "no rows"),
        ("kind\na\nb\n", "kind", "one column"),
        (CLEAN, "sort", "'sort' is not a column.*'kind', 'wing_span', 'mass', 'site'"),
        (CLEAN, 5, "from 1 to 4"),
        (CLEAN, "wren", "'wren' is not a column"),
        (CLEAN.replace("site", "kind"), "kind", "fits 2 columns"),
        (CLEAN + "\ntit,20.5\n", "kind", "Line 9 has 2 cells but the table has 4"),
        (CLEAN.replace("19.5", "19,5"), "kind", "Line 5 has 5 cells"),
        (CLEAN.replace("tit,19.5", "stray\ntit,19.5"), "kind", "Line 5 has 1 cell "),
        (CLEAN.replace("coast", '"co\nast"', 1) + "tit,1\n", "kind", "Line 9 has 2 cells"),
        (CLEAN.replace("1200,hill", '1200,"hill'), "kind", "Line 5 opens a quote"),
    ],
)
def test_bad_files_are_refused_with_the_cause(load, text, target, message):
    with pytest.raises(InputError, match=message):
        load(text, target)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent.csv", None, "No such file"),
        ("book.xlsx", b"PK\x03\x04" + bytes(range(256)), "Save it as CSV"),
        ("book.xls", bytes(range(256)), "Save it as CSV"),
        ("cut.csv.gz", b"\x1f\x8b\x08", "cannot be read"),
        ("cut.zip", b"PK", "cannot be read"),
        ("bad.arff", b"@relation r\n@attribute kind {a}\n@data\nb\n", "ARFF.* b "),
        ("cut.parquet", b"PAR1", "cannot be read as Parquet"),
    ],
)
def test_unreadable_files_are_refused(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_table(tmp_path / name, "kind")


def test_files_past_a_limit_are_refused(load, tmp_path):
    with pytest.raises(InputError, match="rows and the limit is 5,000,000"):
        load("kind,x\n" + "a,1\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(InputError, match="5,001 columns"):
        load("kind" + ",x" * limits.MAX_COLUMNS)
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="bytes and the limit"):
        load_table(tmp_path / "huge.csv", "kind")


def test_frames_and_parquet_match_the_text_file(load, tmp_path):
    digest = load(CLEAN).digest
    frame = pd.read_csv(tmp_path / "birds.csv")
    before = frame.copy()
    frame.set_index("kind").to_parquet(tmp_path / "birds.parquet")
    for data in (
        frame,
        frame.astype(object),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        frame.astype({"kind": "category", "site": "category"}).set_axis([7] * 6),
        tmp_path / "birds.parquet",
    ):
        assert load_table(data, "kind").digest == digest
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("name", "target", "shape", "n_classes"),
    [
        ("waveform.txt", 22, (5000, 21), 3),
        ("synth.tr", "yc", (250, 2), 2),
        ("penguins.csv", "species", (344, 7), 3),
        ("breast-cancer-wisconsin.data", 11, (699, 9), 2),
        ("winequality-red.csv", "quality", (1599, 11), 6),
    ],
)
def test_published_tables_need_only_their_target(name, target, shape, n_classes):
    path = Path(__file__).parents[3] / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is not beside the repository")
    table = load_table(path, target)
    assert (table.features.shape, len(table.classes)) == (shape, n_classes)
