"""Where the table starts among the first rows of a file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mlp_overlap.tables.cells import GAPS
from mlp_overlap.tables.spelling import fold_name

Row = Sequence[str]

_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Header:
    """`names` has "" for a column with none. The header is at `row`, the data from `start`.

    A row is ragged unless its length is one of `lengths`, which differ only by empty last cells.
    """

    names: list[str]
    row: int | None
    start: int
    lengths: frozenset[int]


def find_header(rows: Sequence[Row], target: str | int) -> Header:
    """Find the header among a file's first rows, whose cells are stripped and not all empty."""
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    # On a tie the table is what comes last, below its titles.
    usual = max(reversed(lengths), key=lengths.__getitem__, default=1)
    body = [row for row in rows if len(row) == usual]
    numeric = [i for i, cells in enumerate(zip(*body, strict=True)) if _mostly_numbers(cells[-50:])]

    at = None if str(target).isdecimal() else _row_with_name(rows, body, numeric, str(target))
    if at is None:
        first = next((i for i, row in enumerate(rows) if _is_data(row, body, numeric)), len(rows))
        at = _header_above(rows, first, usual)
        if at is None:
            start = first if first < len(rows) else 0
            return Header([""] * usual, None, start, frozenset({usual}))

    below = [row for row in rows[at + 1 :] if len(row) == usual]
    names = list(rows[at])
    if len(names) == usual - 1 and _starts_with_row_numbers(below):
        names.insert(0, "")  # R's write.table gives its row names no heading.
    allowed = {len(names)}
    while not names[-1] and not any(any(row[len(names) - 1 :]) for row in below):
        names.pop()
    if usual > len(names) and not any(any(row[len(names) :]) for row in below):
        allowed.add(usual)
    has_units = at + 1 < len(rows) and _is_units(rows[at + 1], body, numeric)
    return Header(names, at, at + 1 + has_units, frozenset({len(names), *allowed}))


def _row_with_name(
    rows: Sequence[Row], body: list[Row], numeric: list[int], name: str
) -> int | None:
    """The header holds the target's name. So may a title, which is shorter, or a row of data."""
    wanted = fold_name(name)
    best = None
    for i, row in enumerate(rows):
        column = next((n for n, cell in enumerate(row) if fold_name(cell) == wanted), None)
        if column is None:
            continue
        recurs = sum(other[column : column + 1] == [row[column]] for other in body) > 1
        if recurs and _has_number(row, numeric):
            break
        if _filled(row) >= max(len(body[0]) - 1, 2):
            return i
        if best is None or _filled(row) > _filled(rows[best]):
            best = i
    return best


def _header_above(rows: Sequence[Row], first_data: int, width: int) -> int | None:
    """With no name to go by, take the fullest row above the data, unless it is a mere title."""
    for i, row in enumerate(rows[: first_data + 1]):
        # pandas heads unnamed columns 0, 1, 2..., perhaps between an index and a named target.
        counting = [cell for cell in row if _NUMBER.fullmatch(cell)]
        if len(counting) >= max(width - 2, 4) and counting == [*map(str, range(len(counting)))]:
            return i
    candidates = [i for i in range(first_data) if len(rows[i]) >= width - 1]
    fullest = max(candidates, key=lambda i: _filled(rows[i]), default=None)
    return fullest if fullest is not None and _filled(rows[fullest]) > width / 2 else None


def _is_data(row: Row, body: list[Row], numeric: list[int]) -> bool:
    """Data has numbers where the other rows do, or else values that they have too."""
    if len(row) != len(body[0]):
        return len(row) > 1 and _mostly_numbers(row)  # Ragged, and to be refused as such.
    if _has_number(row, numeric):
        return True
    # Among numbers, a twin with none is the header again. Among categories, twins are common.
    others = [other for other in body if other is not row and not (numeric and other == row)]
    shared = sum(
        cell not in GAPS and any(other[i] == cell for other in others) for i, cell in enumerate(row)
    )
    return 2 * shared >= max(_filled(row), 1)


def _is_units(row: Row, body: list[Row], numeric: list[int]) -> bool:
    """A row of units has no numbers, and words above most of the columns that do."""
    if len(row) != len(body[0]) or _is_data(row, body, numeric):
        return False
    return 2 * _filled([row[i] for i in numeric]) > max(len(numeric), 2)


def _starts_with_row_numbers(rows: list[Row]) -> bool:
    return (
        any(row[-1] for row in rows)
        and all(row[0].isdecimal() for row in rows)
        and all(row[0] == str(n) for n, row in enumerate(rows[:5], start=1))
    )


def _mostly_numbers(cells: Row) -> bool:
    present = [cell for cell in cells if cell not in GAPS]
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in present) > len(present)


def _has_number(row: Row, numeric: list[int]) -> bool:
    return any(_NUMBER.fullmatch(row[i]) for i in numeric if i < len(row))


def _filled(row: Row) -> int:
    return sum(cell not in GAPS for cell in row)
