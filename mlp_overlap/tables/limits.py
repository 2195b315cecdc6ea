"""How large a table may be, and how small a class."""

from pathlib import Path

from mlp_overlap._core.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # Once unpacked, which is about ten million cells.
MAX_LINE_BYTES = 10_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
MAX_ENCODED_VALUES = 200_000_000
MAX_CLASSES = 100
MAX_KEPT_CATEGORIES = 1_000

# One each for training, validation and test. It counts groups where rows are grouped.
MIN_CLASS_SIZE = 3


def check_bytes(path: Path, size: int, limit: int = MAX_BYTES) -> None:
    """Refuse a file that is past the limit, as it is stored or once it is unpacked."""
    if size > limit:
        raise InputError(
            f"{path} holds at least {size:,} bytes and the limit is {limit:,}. Use a part of it."
        )


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is past a limit, before its cells are read."""
    for count, limit, what in (
        (n_rows, MAX_ROWS, "rows"),
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"The table has {count:,} {what} and the limit is {limit:,}. Use a part of it."
            )
