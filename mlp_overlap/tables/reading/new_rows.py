"""A file of new rows, matched to the columns of the table that a model learnt from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.cells import GAPS_AMONG_NUMBERS, TEXT, Notation, parse_numbers, tidy
from mlp_overlap.tables.messages import counted, listed, quoted
from mlp_overlap.tables.reading.files import read_file
from mlp_overlap.tables.reading.numerals import plain_numerals, usual_mark
from mlp_overlap.tables.reading.rows import rows_of_data
from mlp_overlap.tables.reading.sheet import NoSuchColumnError, Sheet
from mlp_overlap.tables.spelling import fold_name

_SAMPLE_ROWS = 1_000


@dataclass(frozen=True)
class Layout:
    """A model's table: all its columns, those that were `used`, and how numbers were written."""

    header: Sequence[str]
    target: str | None
    used: Sequence[str]
    notations: Mapping[str, Notation]


def read_new_rows(path: Path, layout: Layout) -> tuple[Sheet, pd.DataFrame]:
    """Return a file's cells as they are written, and the model's columns under its own names."""
    sheet = _read(path, layout)
    cells, left_out = rows_of_data(sheet)
    sheet = replace(sheet, cells=cells, left_out=(*sheet.left_out, *left_out))
    names = {fold_name(name): name for name in reversed(cells.columns)}
    found = {name: name if name in cells else names.get(fold_name(name)) for name in layout.used}
    if missing := [quoted(name) for name, own in found.items() if own is None]:
        raise InputError(
            f"{path} lacks {counted(len(missing), 'column')} that the model needs: "
            f"{listed(missing)}. It has {listed([*map(quoted, cells.columns)])}."
        )
    columns = {name: cells[own].rename(name) for name, own in found.items()}
    columns |= _in_another_notation(columns, layout.notations, sheet.separator)
    return sheet, pd.DataFrame(columns, copy=False)


def _read(path: Path, layout: Layout) -> Sheet:
    """The header is the row that names one of the model's columns. With none, go by place."""
    try:
        sheet, _ = read_file(path, layout.used[0])
    except NoSuchColumnError:
        sheet, _ = read_file(path, 1)
    cells, width = sheet.cells, sheet.cells.shape[1]
    if list(cells) != [f"column_{n}" for n in range(1, width + 1)]:
        return sheet
    features = [name for name in layout.header if name != layout.target]
    orders = {len(names): names for names in (layout.used, features, layout.header) if names}
    if width not in orders:
        if not layout.header and set(layout.used) <= set(cells):
            return sheet
        raise InputError(
            f"{path} has no header and {counted(width, 'column')}. Without a header the model "
            f"takes {' or '.join(map(str, sorted(orders)))}. Name them: {listed(layout.used)}."
        )
    cells = cells.set_axis(orders[width], axis="columns")
    # The names of an array's columns are numbers, and so look like a row.
    is_header = cells.iloc[0].tolist() == list(cells)
    return replace(sheet, cells=cells.iloc[int(is_header) :], target=cells.columns[0])


def _in_another_notation(
    columns: Mapping[str, pd.Series], notations: Mapping[str, Notation], separator: str | None
) -> dict[str, pd.Series]:
    """Read the numbers of a file that shows another decimal mark than the model's table had."""
    text = {
        name: tidy(columns[name], GAPS_AMONG_NUMBERS).dropna()
        for name, notation in notations.items()
        if columns[name].dtype == TEXT and notation.keys().isdisjoint({"layout", "duration"})
    }
    samples = {name: plain_numerals(cells.head(_SAMPLE_ROWS)) for name, cells in text.items()}
    mark = usual_mark(filter(None, samples.values()), separator)
    read = {}
    for name, cells in text.items():
        if mark not in (None, notations[name].get("mark", ".")):
            numbers = parse_numbers(cells, {"mark": mark, "unit": notations[name].get("unit", "")})
            if numbers.notna().all():  # Or else the model will name the cell.
                read[name] = numbers.reindex(columns[name].index)
    return read
