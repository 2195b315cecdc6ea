"""Numbers written as text: their decimal mark, their thousands and their unit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.cells import (
    GAPS_AMONG_NUMBERS,
    GRAMMARS,
    Notation,
    parse_numbers,
    plain_number,
    respell,
)
from mlp_overlap.tables.limits import MIN_CLASS_SIZE
from mlp_overlap.tables.messages import first_cell, quoted

_NUMBER = f"(?:{'|'.join(GRAMMARS.values())})"
_QUANTITY = (
    r"(?P<sign>[-+]?)(?P<before>[$€£¥₹]?) ?"
    r"(?P<number>[-+]?[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?) ?"
    r"(?P<after>(?:[A-Za-z%‰°µμ℃$€£¥₹][A-Za-z%°µμ/²³]{0,7})?)"
)
# Up to this many values such as "1st" and "2nd" are categories. More are measurements.
_MOST_CODES = 20
_FEW_STRAYS = 5


@dataclass(frozen=True, eq=False)
class Numerals:
    """The cells of a column of numbers, without gaps or unit.

    `marks` holds the decimal marks that fit every cell: none if the cells need none, and both
    if they could be read either way, as 1.234 can.
    """

    cells: pd.Series
    marks: frozenset[str]
    unit: str = ""

    def values(self, usual_mark: str | None) -> pd.Series:
        """Return the numbers, reading them with `usual_mark` if either mark would fit."""
        return parse_numbers(self.cells, self.notation(usual_mark))

    def notation(self, usual_mark: str | None) -> Notation:
        """Say how these cells and further ones are read."""
        mark = next(iter(self.marks)) if len(self.marks) == 1 else usual_mark
        if self.marks and mark is None:
            doubtful = self.cells[self.cells.str.contains("[.,]")]
            raise InputError(
                f"Column {quoted(self.cells.name)} has {first_cell(doubtful)}, whose mark could be "
                "for decimals or thousands. Give the decimal mark: --decimal . or --decimal ,"
            )
        notation: Notation = {"mark": mark or ".", "unit": self.unit}
        if mark == "," and len(self.marks) > 1 and not self.cells.str.contains(",").any():
            notation["thousands_points"] = True
        return notation


def usual_mark(columns: Iterable[Numerals], separator: str | None) -> str | None:
    """Infer a table's decimal mark from its columns that leave no doubt, if they agree."""
    columns = list(columns)
    certain = {mark for column in columns if len(column.marks) == 1 for mark in column.marks}
    if certain:
        return certain.pop() if len(certain) == 1 else None
    # Where the comma is the decimal mark, files are not separated by it.
    doubtful = (column.cells for column in columns if column.marks)
    if separator in (",", None) and not any(cells.str.contains(",").any() for cells in doubtful):
        return "."
    return None


def plain_numerals(cells: pd.Series) -> Numerals | None:
    """Return the cells as numerals if each is a bare number, and one decimal mark fits all."""
    # The first cells usually rule a mark out, which saves a pass over the column.
    marks = frozenset(
        mark
        for mark, grammar in GRAMMARS.items()
        if cells.head(100).str.fullmatch(grammar).all() and cells.str.fullmatch(grammar).all()
    )
    if not marks:
        return None
    needs_mark = len(marks) == 1 or cells.str.contains("[.,]").any()
    return Numerals(cells, marks if needs_mark else frozenset())


def find_numerals(cells: pd.Series) -> Numerals | None:
    """Return a column's numerals, or None if it is text. Refuse numbers mixed with other things."""
    cells = cells[cells.notna() & ~cells.isin(GAPS_AMONG_NUMBERS)]
    if cells.empty:
        return None
    if numerals := plain_numerals(cells):
        return numerals
    if 2 * cells.str.contains("[0-9０-９]").sum() < len(cells):
        return None
    cells = respell(cells, plain_number)
    if numerals := plain_numerals(cells):
        return numerals

    is_number = cells.str.fullmatch(_NUMBER)
    if is_number.all():
        comma, point = (first_cell(cells[~cells.str.fullmatch(g)]) for g in GRAMMARS.values())
        raise InputError(
            f"Column {quoted(cells.name)} mixes number formats: {point} and {comma}. "
            "Write all its numbers with one decimal mark."
        )
    if is_number.mean() < 0.5:
        return _quantities(cells)
    if _are_names(cells, cells[~is_number]):
        return None
    raise _impure(cells[~is_number], "numbers")


def _are_names(cells: pd.Series, odd: pd.Series) -> bool:
    """Tell categories such as 2, 3, 5more, and references such as 17, B/21, from measurements."""
    if cells.nunique() <= _MOST_CODES:
        return bool(odd.value_counts().max() >= MIN_CLASS_SIZE)
    # A measurement's strays are few, or say the same thing: "pending", "<5", "12 kg".
    references = odd[odd.str.contains("[0-9]") & ~odd.str.match("[<>~≤≥]")]
    with_unit = references.str.extract("^[0-9.,]+ ?([^0-9]+)$", expand=False).value_counts()
    return bool(
        cells.drop(odd.index).str.isdecimal().all()
        and references.nunique() >= max(_FEW_STRAYS, cells.nunique() / 20)
        and not (with_unit > 0.9 * len(references)).any()
    )


def _quantities(cells: pd.Series) -> Numerals | None:
    """Read numbers that all carry the same unit, such as "39.1 mm" or "$12"."""
    is_quantity = cells.str.fullmatch(_QUANTITY)
    if is_quantity.mean() < 0.5:
        return None
    pattern = re.compile(_QUANTITY)
    units = respell(cells[is_quantity], lambda cell: pattern.sub(r"\g<before>\g<after>", cell))
    unit = units.mode()[0]
    odd = cells[units.reindex(cells.index).ne(unit).fillna(True)]
    if odd.empty:
        bare = respell(cells, lambda cell: pattern.sub(r"\g<sign>\g<number>", cell))
        numerals = plain_numerals(bare)
        return numerals and Numerals(numerals.cells, numerals.marks, unit)
    if units.ne(unit).any() if cells.nunique() <= _MOST_CODES else units.nunique() > _FEW_STRAYS:
        return None
    raise _impure(odd, f"numbers in {unit}" if unit else "numbers")


def _impure(odd: pd.Series, holds: str) -> InputError:
    more = f" and {len(odd) - 1:,} more such" if len(odd) > 1 else ""
    return InputError(
        f"Column {quoted(odd.name)} holds {holds}, but also {first_cell(odd)}{more}. Correct or "
        "empty such cells, leave the column out with --drop, or give it to --categories."
    )
