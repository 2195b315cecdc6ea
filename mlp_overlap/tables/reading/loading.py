"""From a file or a frame to a table that can be split."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.limits import MAX_BYTES
from mlp_overlap.tables.messages import listed, quoted
from mlp_overlap.tables.reading.classes import read_classes, read_groups
from mlp_overlap.tables.reading.columns import find_number_columns, read_column
from mlp_overlap.tables.reading.delimited import read_delimited
from mlp_overlap.tables.reading.frames import read_frame, read_parquet
from mlp_overlap.tables.reading.numerals import usual_mark
from mlp_overlap.tables.reading.rows import example_rows
from mlp_overlap.tables.reading.sheet import Sheet, find_column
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
    """Read a text file, a Parquet file or a frame, or raise `InputError` with the cause.

    A column is given by its name or its number from 1. Rows with the same `group` stay on one
    side of every split. `drop` leaves columns out. `keep` uses them whatever they look like,
    with their categories neither merged nor pooled. `decimal`, "." or ",", settles numbers that
    could be read either way.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {quoted(decimal)}.")
    is_frame = isinstance(data, pd.DataFrame)
    sheet = read_frame(data, target) if is_frame else _read_file(Path(data), target)
    group, dropped, kept = _find_columns(sheet, group, drop, keep)

    cells, rows_left_out = example_rows(sheet, group)
    candidates = cells[[name for name in cells if name not in {sheet.target, group, *dropped}]]
    numerals = find_number_columns(candidates, kept)
    mark = decimal or usual_mark(numerals.values(), sheet.separator)
    labels, classes, note = read_classes(cells[sheet.target], mark, keep=sheet.target in kept)
    groups = None if group is None else read_groups(cells[group], labels, classes)

    features, notations = {}, {}
    notes = {sheet.target: note}
    left_out = [LeftOut(name, "named in --drop") for name in dropped]
    for name, column in candidates.items():
        read = read_column(column, numerals.get(name), mark, labels, keep=name in kept)
        if isinstance(read, LeftOut):
            left_out.append(read)
        else:
            features[name], notes[name] = read.values.reset_index(drop=True), read.note
            notations[name] = read.notation
    if group is not None:
        left_out.append(LeftOut(group, "names the groups"))
    if not features:
        why = (
            f" Left out {listed([f'{i.what} ({i.reason})' for i in left_out])}." if left_out else ""
        )
        raise InputError(f"No column is left to learn from.{why} Add one, or use one with --keep.")

    words = tuple(name for name, values in features.items() if values.dtype != "float64")
    return Table(
        name="table" if is_frame else Path(data).stem,
        target=sheet.target,
        features=pd.DataFrame(features),
        numbers=tuple(name for name in features if name not in words),
        categories=words,
        labels=labels,
        classes=classes,
        groups=groups,
        left_out=(*left_out, *sheet.left_out, *rows_left_out),
        unpooled=tuple(name for name in words if name in kept),
        notations=notations,
        notes=(*sheet.notes, *(f"{name}: {note}" for name, note in notes.items() if note)),
    )


def _read_file(path: Path, target: str | int) -> Sheet:
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise InputError(
                f"{path} has {size:,} bytes and the limit is {MAX_BYTES:,}. Use a part of it."
            )
        is_parquet = path.suffix.lower() in (".parquet", ".parq", ".pq")
        return (read_parquet if is_parquet else read_delimited)(path, target)
    except UnicodeError as error:
        raise InputError(f"{path} is in an encoding that is not read. Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _find_columns(
    sheet: Sheet, group: str | None, drop: Sequence[str], keep: Sequence[str]
) -> tuple[str | None, list[str], list[str]]:
    """Find the columns that the options name, and refuse one that is given two jobs."""
    names = list(sheet.cells)
    group = None if group is None else find_column(names, group, "--group")
    dropped = list(dict.fromkeys(find_column(names, name, "--drop") for name in drop))
    kept = [find_column(names, name, "--keep") for name in keep]
    for options, first, second in (
        ("--target and --group", [sheet.target], [group]),
        ("--target and --drop", [sheet.target], dropped),
        ("--keep and --group", kept, [group]),
        ("--keep and --drop", kept, dropped),
    ):
        if both := [name for name in first if name in second]:
            raise InputError(f"{options} both name {quoted(both[0])}. Take it out of one.")
    return group, [name for name in dropped if name != group], kept
