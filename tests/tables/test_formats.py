import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables import limits
from mlp_overlap.tables.reading.arrays import frame_of_arrays
from mlp_overlap.tables.reading.loading import load_table
from tests.tables.test_files import BODY, CLEAN

FRAME = pd.read_csv(io.StringIO(CLEAN))
X, Y = np.random.default_rng(0).normal(size=(6, 2)), [0, 1] * 3


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_gives_the_same_table(load, tmp_path, suffix, module):
    path = tmp_path / f"birds.csv.{suffix}"
    path.write_bytes(module.compress(CLEAN.encode()))
    table = load_table(path, "kind")
    assert (table.name, table.digest) == ("birds", load(CLEAN).digest)


def test_an_archive_must_hold_one_table(load, tmp_path):
    files = {"in/birds.csv": CLEAN, "README.txt": "Birds", "__MACOSX/._birds.csv": "\0"}
    assert load_table(zipped(tmp_path / "a.zip", files), "kind").digest == load(CLEAN).digest
    with pytest.raises(InputError, match=r"holds 'in/birds\.csv', 'more\.csv'"):
        load_table(zipped(tmp_path / "a.zip", files | {"more.csv": CLEAN}), "kind")


def test_a_workbook_must_show_one_sheet_of_data(load, tmp_path):
    path = tmp_path / "birds.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["From a survey"]}).to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Birds", startrow=2, startcol=1, index=False)
        book.sheets["Birds"]["A1"] = "A title"
    assert load_table(path, "kind").digest == load(CLEAN).digest
    with pd.ExcelWriter(path, mode="a") as book:
        FRAME.to_excel(book, sheet_name="Older")
    with pytest.raises(InputError, match="several sheets: 'Birds', 'Older'"):
        load_table(path, "kind")


def test_small_files_that_unpack_past_a_limit_are_refused(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0" * 10**7) * 201)
    with pytest.raises(InputError, match="the limit is 2,000,000,000"):
        load_table(tmp_path / "a.csv.gz", "kind")
    with pytest.raises(InputError, match="a line past the limit"):
        load_table(zipped(tmp_path / "a.zip", {"a.csv": "0" * 2 * limits.MAX_LINE_BYTES}), "kind")
    book = openpyxl.Workbook()
    book.active.cell(1_000_000, 4_000, "far")
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="cells and the limit"):
        load_table(tmp_path / "a.xlsx", "kind")


def test_an_arff_file_s_types_are_believed(load, tmp_path):
    def load_arff(mass):
        head = ["% Birds", "@RELATION birds", "@attribute kind {wren, tit}"]
        head += ["@attribute 'wing span' integer", f"@attribute mass {mass}"]
        head += ["@attribute site string", "@data", ""]
        (tmp_path / "birds.arff").write_text("\n".join(head) + BODY.replace("NA", "?"))
        return load_table(tmp_path / "birds.arff", "kind")

    assert load_arff("real").digest == load(CLEAN).digest
    assert load_arff("{950,1100,1200}").categories == ("mass", "site")


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[3].glob("shared/data/uci/*.arff")))
def test_published_arff_files_lose_no_row(path):
    head, rows = path.read_text().lower().split("@data")
    table = load_table(path, head.count("@attribute"))
    assert len(table.labels) == len([row for row in rows.splitlines() if row.strip()])


@pytest.mark.parametrize(
    ("x", "y", "names"),
    [
        (X, np.array(Y), ["0", "1", "y"]),
        (X.tolist(), np.array(Y)[:, None], ["0", "1", "y"]),
        (pd.DataFrame(X, [7] * 6, ["a", "y"]), Y, ["a", "y", "y_label"]),
        (pd.DataFrame(X), pd.Series(Y, name="kind"), ["0", "1", "kind"]),
        (X, pd.DataFrame({"kind": Y}, index=[5, 4, 3, 2, 1, 0]), ["0", "1", "kind"]),
    ],
)
def test_features_and_labels_may_come_apart(x, y, names):
    table = load_table(*frame_of_arrays(x, y))
    assert [*table.features, table.target] == names
    assert (table.features.to_numpy().tolist(), table.labels.tolist()) == (X.tolist(), Y)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X, Y[:5], "x has 6 rows but y has 5"),
        (X[:, 0], Y, "rows and columns"),
        (X[:, :, None], Y, "at most two axes"),
        (X, np.eye(2)[Y], "one label for each row"),
        (sparse.csr_array(X), Y, "sparse"),
        (X * 1j, Y, "complex"),
        ([[1, 2], [3]] * 3, Y, "all of one length"),
        ("birds.csv", Y, "not str"),
        (X, None, "not NoneType"),
        (pd.DataFrame(X), pd.Series(Y)[::-1], "different indexes"),
    ],
)
def test_what_arrays_cannot_be_is_refused(x, y, message):
    with pytest.raises(InputError, match=message):
        frame_of_arrays(x, y)
