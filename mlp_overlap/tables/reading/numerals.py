"""Numbers written as text: their decimal mark, their thousands and their unit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.messages import first_cell, quoted
from mlp_overlap.tables.spelling import GAPS_AMONG_NUMBERS, respell


def _grammar(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    whole = f"[0-9]+|{grouped}" + (f"|{lakhs}" if thousands == "," else "")
    digits = rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"(?:[-+]?(?:(?:{digits})(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity)))"


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_THOUSANDS = {".": "[, '’]", ",": "[. '’]"}
_NUMBER = f"(?:{'|'.join(_GRAMMARS.values())})"
_QUANTITY = (
    r"(?P<sign>[-+]?)(?P<before>[$€£¥₹]?) ?"
    r"(?P<number>[-+]?[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?) ?"
    r"(?P<after>(?:[A-Za-z%‰°µμ℃$€£¥₹][A-Za-z%°µμ/²³]{0,7})?)"
)
# Full-width characters, the true minus sign and the spaces that group thousands.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−\xa0\u2009\u202f", "-   "
)
_NEGATIVE = re.compile(r"^(?:\(([0-9][0-9.,]*)\)|([0-9][0-9.,]*)-)$")
# Up to this many values such as "1st" and "2nd" are categories. More are measurements.
_MOST_CODES = 20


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
        mark = self._mark(usual_mark)
        if mark is None:
            doubtful = self.cells[self.cells.str.contains("[.,]")]
            raise InputError(
                f"Column {quoted(self.cells.name)} has {first_cell(doubtful)}, whose mark could be "
                "for decimals or thousands. Give the decimal mark: --decimal . or --decimal ,"
            )
        try:
            if mark == ".":
                return _floats(self.cells)
        except pa.ArrowInvalid:
            pass  # There are thousands marks to remove, which few columns need.
        bare = self.cells.str.replace(_THOUSANDS[mark], "", regex=True)
        return _floats(bare.str.replace(",", ".", regex=False))

    def notation(self, usual_mark: str | None) -> dict[str, str]:
        """Say how to read further cells of this column, for the served model."""
        mark = (self._mark(usual_mark) if self.marks else usual_mark) or "."
        return {"grammar": _GRAMMARS[mark], "thousands": _THOUSANDS[mark], "unit": self.unit}

    def _mark(self, usual_mark: str | None) -> str | None:
        return usual_mark if len(self.marks) > 1 else next(iter(self.marks), ".")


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
        for mark, grammar in _GRAMMARS.items()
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
    cells = respell(cells, _plainly)
    if numerals := plain_numerals(cells):
        return numerals

    is_number = cells.str.fullmatch(_NUMBER)
    if is_number.all():
        comma, point = (first_cell(cells[~cells.str.fullmatch(g)]) for g in _GRAMMARS.values())
        raise InputError(
            f"Column {quoted(cells.name)} mixes number formats: {point} and {comma}. "
            "Write all its numbers with one decimal mark."
        )
    if is_number.mean() >= 0.5:
        raise _impure(cells[~is_number], "numbers")
    return _quantities(cells)


def _plainly(cell: str) -> str:
    """Respell a number in ASCII, with a sign in front where accountants write (5) or 5-."""
    return _NEGATIVE.sub(r"-\1\2", cell.translate(_TO_ASCII))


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
    if cells.nunique() <= _MOST_CODES and units.ne(unit).any():
        return None
    raise _impure(odd, f"numbers in {unit}" if unit else "numbers")


def _impure(odd: pd.Series, holds: str) -> InputError:
    more = f" and {len(odd) - 1:,} more such" if len(odd) > 1 else ""
    return InputError(
        f"Column {quoted(odd.name)} holds {holds}, but also {first_cell(odd)}{more}. Correct or "
        "empty such cells, leave the column out with --drop, or read it as categories with --keep."
    )


def _floats(cells: pd.Series) -> pd.Series:
    values = pa.array(cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return pd.Series(values, index=cells.index, name=cells.name)
