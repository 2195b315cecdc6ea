import pytest

from mlp_overlap.tables.reading.loading import load_table


@pytest.fixture
def load(tmp_path):
    """Save text as a file and load it."""

    def load(text, target="kind", encoding="utf-8", **options):
        path = tmp_path / "birds.csv"
        path.write_bytes(text.encode(encoding))
        return load_table(path, target, **options)

    return load


@pytest.fixture
def load_column(load):
    """Load six cells as one column, beside a target and a column of whole numbers."""

    def load_column(cells, name="x", separator=";", **options):
        rows = [("kind", "other", name), *zip("ababab", "312213", cells, strict=True)]
        return load("\n".join(separator.join(row) for row in rows), **options)

    return load_column
