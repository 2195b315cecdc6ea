"""From a file or a frame to a table that can be split."""

from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path

import pandas as pd

from mlp_overlap._core.arrays import IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.messages import counted, listed, quoted
from mlp_overlap.tables.reading.classes import read_classes, read_groups
from mlp_overlap.tables.reading.columns import Feature, as_categories, numerals_in, read_column
from mlp_overlap.tables.reading.copies import first_of_each, join_copies, number_copies
from mlp_overlap.tables.reading.files import read_file
from mlp_overlap.tables.reading.frames import read_frame
from mlp_overlap.tables.reading.keys import why_a_key
from mlp_overlap.tables.reading.leaks import refuse_leaks
from mlp_overlap.tables.reading.numerals import usual_mark
from mlp_overlap.tables.reading.rows import example_rows
from mlp_overlap.tables.reading.sheet import Sheet, find_column, with_gaps
from mlp_overlap.tables.table import LeftOut, Table


def load_table(
    data: Path | pd.DataFrame,
    target: str | int,
    *,
    group: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    categories: Sequence[str] = (),
    decimal: str | None = None,
) -> Table:
    """Read a file or a frame, or raise `InputError` with the cause.

    A column is given by its name or its number from 1. Rows with the same `group` stay on one
    side of every split. `drop` leaves columns out. `keep` uses them whatever they look like,
    with their categories neither merged nor pooled. `categories` are read as such, even if they
    hold numbers. `decimal`, "." or ",", settles numbers that could be read either way.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {quoted(decimal)}.")
    if isinstance(data, pd.DataFrame):
        sheet, name = read_frame(data, target), "table"
    else:
        sheet, name = read_file(Path(data), target)
    if sheet.cells.shape[1] == 1:
        raise InputError("The table has one column, and a target and a feature are needed.")
    sheet = with_gaps(sheet)
    group, dropped, kept, asked = _find_columns(sheet, group, drop, keep, categories)

    cells, rows_left_out = example_rows(sheet, group, keep_target=sheet.target in kept)
    labels, classes, note = read_classes(cells[sheet.target], keep=sheet.target in kept)
    groups = None if group is None else read_groups(cells[group], labels, classes)
    candidates = {
        name: as_categories(column) if name in asked else column
        for name, column in cells.items()
        if name not in {sheet.target, group, *dropped}
    }
    read = _read_columns(candidates, kept, decimal, sheet.separator)
    read |= _keys(_values(read), labels, spared={*kept, *asked})
    left_out = [LeftOut(name, "named in --drop") for name in dropped]
    left_out += [item for item in read.values() if isinstance(item, LeftOut)]
    if group is not None:
        left_out.append(LeftOut(group, "names the groups"))
    if not (values := _values(read)):
        why = (
            f" Left out {listed([f'{i.what} ({i.reason})' for i in left_out])}." if left_out else ""
        )
        raise InputError(f"No column is left to learn from.{why} Add one, or use one with --keep.")

    features = {name: item for name, item in read.items() if isinstance(item, Feature)}
    by_column = {sheet.target: note} | {name: item.note for name, item in features.items()}
    notes = [*sheet.notes, *(f"{name}: {note}" for name, note in by_column.items() if note)]
    copies = number_copies([*values.values()])
    joined = join_copies(copies, groups, labels)
    if joined is not None and joined is not groups and (n := len(labels) - 1 - int(copies.max())):
        notes.append(f"copies of a row stay on one side of every split ({counted(n, 'repeat')})")
    refuse_leaks({k: v for k, v in values.items() if k not in kept}, labels, joined, sheet.target)

    words = tuple(name for name, column in values.items() if column.dtype != "float64")
    return Table(
        name=name,
        target=sheet.target,
        features=pd.DataFrame(values, copy=False).reset_index(drop=True),
        numbers=tuple(name for name in values if name not in words),
        categories=words,
        labels=labels,
        classes=classes,
        groups=joined,
        left_out=(*left_out, *sheet.left_out, *rows_left_out),
        notes=tuple(notes),
        notations={name: item.notation for name, item in features.items()},
        unpooled=tuple(name for name in words if name in kept),
        asked=tuple(name for name in words if name in asked),
        typed=tuple(name for name in words if name in sheet.typed),
        header=tuple(cells),
        renamed=not sheet.renamed.isdisjoint(values),
    )


def _read_columns(
    columns: dict[str, pd.Series], kept: Collection[str], decimal: str | None, separator: str | None
) -> dict[str, Feature | LeftOut]:
    """Read every column, once those that hold numbers have shown the table's decimal mark."""
    numerals = {name: numerals_in(cells, keep=name in kept) for name, cells in columns.items()}
    mark = decimal or usual_mark(filter(None, numerals.values()), separator)
    return {
        name: read_column(cells, numerals[name], mark, keep=name in kept)
        for name, cells in columns.items()
    }


def _values(read: dict[str, Feature | LeftOut]) -> dict[str, pd.Series]:
    return {name: item.values for name, item in read.items() if isinstance(item, Feature)}


def _keys(
    values: dict[str, pd.Series], labels: IntArray, spared: Collection[str]
) -> dict[str, LeftOut]:
    """Find the keys. A row that was copied whole counts once, or its key would seem to repeat."""
    if not values:
        return {}
    rows = first_of_each(number_copies([*values.values()]))
    return {
        name: LeftOut(name, reason)
        for name, column in values.items()
        if name not in spared and (reason := why_a_key(column.iloc[rows], labels[rows]))
    }


def _find_columns(
    sheet: Sheet,
    group: str | None,
    drop: Sequence[str],
    keep: Sequence[str],
    categories: Sequence[str],
) -> tuple[str | None, list[str], list[str], list[str]]:
    """Find the columns that the options name, and refuse one that is given two jobs."""
    given = {"--keep": keep, "--categories": categories}
    given |= {"--group": [] if group is None else [group], "--drop": drop}
    found = {"--target": [sheet.target]} | {
        option: list(dict.fromkeys(find_column([*sheet.cells], name, option) for name in names))
        for option, names in given.items()
    }
    uses, leaves = ("--target", "--keep", "--categories"), ("--group", "--drop")
    for first, second in product(uses, leaves):
        if both := [name for name in found[first] if name in found[second]]:
            raise InputError(
                f"{first} and {second} both name {quoted(both[0])}. Take it out of one."
            )
    group = next(iter(found["--group"]), None)
    dropped = [name for name in found["--drop"] if name != group]
    return group, dropped, found["--keep"], found["--categories"]
