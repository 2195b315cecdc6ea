"""Named columns of cells, as a file or a frame gave them, before they have a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.cells import GAPS, TEXT, distinct_names, tidy
from mlp_overlap.tables.messages import listed, quoted
from mlp_overlap.tables.spelling import fold_name
from mlp_overlap.tables.table import LeftOut


class NoSuchColumnError(InputError):
    """A name or a number fits none of the columns."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """Cells under distinct names.

    The index is what messages point at. It counts from 1 and is named "line" or "row".
    `separator` is None where the source was not a text file. A frame holds its `typed` columns as
    something other than text, and knows its `renamed` ones by something other than these names.
    """

    cells: pd.DataFrame
    target: str
    separator: str | None = None
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    typed: frozenset[str] = frozenset()
    renamed: frozenset[str] = frozenset()


def text_cells(cells: pd.Series) -> pd.Series:
    """Return cells as text without padding. Marks such as NA stay, since they may name a class."""
    return tidy(cells, frozenset({""}))


def with_gaps(sheet: Sheet) -> Sheet:
    """Turn the marks for a gap into gaps, except in the target.

    None waits until the column's job is known: it may name a group.
    """

    def blanked(cells: pd.Series) -> pd.Series:
        is_text = cells.dtype == TEXT or isinstance(cells.dtype, pd.CategoricalDtype)
        if not is_text or cells.name == sheet.target:
            return cells
        marks = cells.isin(GAPS - {"None"})
        return cells.mask(marks) if marks.any() else cells

    columns = {name: blanked(cells) for name, cells in sheet.cells.items()}
    return replace(sheet, cells=pd.DataFrame(columns, copy=False))


def name_columns(header: Sequence[str], target: str | int) -> tuple[list[str], str]:
    """Give every column a name of its own, and return the names with the target's."""
    given = [name.strip() or f"column_{n}" for n, name in enumerate(header, start=1)]
    target_name = find_column(given, target, "--target")
    return distinct_names(given), target_name


def find_column(names: Sequence[str], wanted: str | int, option: str) -> str:
    """Find a column by its name, else by that name in another spelling, else by its number."""
    text = str(wanted).strip()
    found = [name for name in names if name == text] or [
        name for name in names if fold_name(name) == fold_name(text)
    ]
    if not found and text.isdecimal() and 1 <= int(text) <= len(names):
        found = [name for name in names if name == names[int(text) - 1]]
    if len(found) > 1:
        raise InputError(f"{option} {quoted(text)} fits {len(found)} columns. Rename all but one.")
    if not found:
        raise NoSuchColumnError(
            f"{option} {quoted(text)} is not a column. Give a number from 1 to {len(names)}, "
            f"or one of: {listed([quoted(name) for name in names], most=60)}."
        )
    return found[0]
