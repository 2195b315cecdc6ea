"""How cells become a network's inputs, in training and in a served model alike.

This file is copied into every model, so it imports nothing from mlp-overlap. It decides nothing
about a column: an `Encoder` is plain data that says what was decided.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

# How a column's numbers are written: a decimal `mark` and `unit`, a date `layout`, or a `duration`.
Notation = dict[str, Any]
Inputs = NDArray[np.float32]

TEXT = pd.StringDtype("pyarrow")

# Matched exactly, because "Na" is sodium and "Nan" is a name. They include all that pandas
# blanks, since MLflow passes a text/csv request through pandas before the model sees it.
GAPS = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "<NA>", "\\N", "None"}
    | {"NaN", "nan", "NAN", "-NaN", "-nan", "NaT", "NULL", "Null", "null"}
    | {"#N/A", "#NA", "#N/A N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
    | {"1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
# These are gaps only among numbers or dates: "none" and "-" are also honest categories.
GAPS_AMONG_NUMBERS = GAPS.union(
    {"-", "--", "–", "—", ".", ".."},
    *({mark, mark.title(), mark.upper()} for mark in ("none", "nil", "missing", "unknown")),
)


def _grammar(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    whole = f"[0-9]+|{grouped}" + (f"|{lakhs}" if thousands == "," else "")
    digits = rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"(?:[-+]?(?:(?:{digits})(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity)))"


GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}  # By decimal mark.
_THOUSANDS = {".": "[, '’]", ",": "[. '’]"}
_BARE_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# Full-width characters, the true minus sign and the spaces that group thousands.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−\xa0\u2009\u202f", "-   "
)
# Spreadsheets count days from here, so a date reads the same when saved as its serial number.
_DAY_ZERO = pd.Timestamp("1899-12-30", tz="UTC")
_LAST_DAY = 3e6  # In the year 10113.
_CLIP = 3  # No input is larger than this.


def distinct_names(header: Iterable[object]) -> list[str]:
    """Give every column a name of its own."""
    names: dict[str, None] = {}
    for n, heading in enumerate(header, start=1):
        name = str(heading).strip() or f"column_{n}"
        while name in names:
            name = f"{name}_{n}"
        names[name] = None
    return list(names)


def tidy(cells: pd.Series, gaps: frozenset[str] = GAPS) -> pd.Series:
    """Return cells as text without padding, with the marks for a gap made missing."""
    try:
        text = cells.astype(TEXT)
    except (UnicodeError, pa.ArrowException):  # Binary or nested values.
        text = cells.map(repr, na_action="ignore").astype(TEXT)
    text = text.str.strip(" \t\r\n\0\xa0\u3000\u200b\ufeff")
    return text.mask(text.isin(gaps))


def respell(cells: pd.Series, spell: Callable[[str], str]) -> pd.Series:
    """Apply `spell` to text cells, calling it once for each distinct value."""
    codes, distinct = cells.factorize()
    spelled = pd.array([spell(value) for value in distinct.tolist()], dtype=TEXT)
    return pd.Series(spelled.take(codes, allow_fill=True), index=cells.index, name=cells.name)


def even(text: str) -> str:
    """Reduce text to what is left without letter width, extra spaces or a last period."""
    return re.sub(r"(?<=\w)\.$", "", " ".join(unicodedata.normalize("NFKC", text).split()))


def fold(text: str) -> str:
    """Make text `even`, and take away its letter case too."""
    return even(text).casefold()


def parsed(text: str) -> float | bool | None:
    """Return the number or truth value that pandas would make of text, if any."""
    if _BARE_NUMBER.fullmatch(text):
        return float(text)
    return {"true": True, "false": False}.get(text.lower())


def plain_number(cell: str) -> str:
    """Respell a number in ASCII, with a sign in front where accountants write (5) or 5-."""
    text = cell.translate(_TO_ASCII)
    return re.sub(r"^(?:\(([0-9][0-9.,]*)\)|([0-9][0-9.,]*)-)$", r"-\1\2", text)


def parse_numbers(text: pd.Series, notation: Notation) -> pd.Series:
    """Read text that is written in a notation. Cells that are not become NaN."""
    if "layout" in notation:
        dates = pd.to_datetime(text, format=notation["layout"], errors="coerce", utc=True)
        return (dates - _DAY_ZERO) / pd.Timedelta(days=1)
    if "duration" in notation:
        spans = pd.to_timedelta(text.where(text.str.contains("[A-Za-z:]")), errors="coerce")
        return spans / pd.Timedelta(milliseconds=1)  # The unit in which pandas writes JSON.
    mark = notation.get("mark", ".")
    try:
        if mark == ".":
            return _floats(text)
    except pa.ArrowInvalid:
        pass  # Few columns need the slower way.
    fits = text.str.fullmatch(GRAMMARS[mark], na=True)
    if not fits.all():
        unit = notation.get("unit", "")
        text = respell(text, lambda cell: plain_number(cell).replace(unit, "").replace("- ", "-"))
        text = text.str.strip().str.lower().replace({"true": "1", "false": "0"})
        fits = text.str.fullmatch(GRAMMARS[mark], na=True)
    bare = text.where(fits).str.replace(_THOUSANDS[mark], "", regex=True)
    return _floats(bare.str.replace(",", ".", regex=False))


def _floats(text: pd.Series) -> pd.Series:
    values = pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return pd.Series(values, index=text.index, name=text.name)


def _clipped(z: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(z / np.sqrt(1 + (z / _CLIP) ** 2))


@dataclass(frozen=True)
class Numbers:
    """A column of numbers as one input, its ramps, and one that is 1 for a gap if `flags_gaps`.

    z = (value - `centre`) / `scale` is held between `low` and `high`, the range seen in
    training, and clipped smoothly to z / sqrt(1 + (z / 3)²) (Holzmüller et al. 2024). A gap is 0.
    The range of that is cut into as many equal stretches as there are `ramps`. A ramp rises by 1
    along its stretch and is level elsewhere, which lets a network draw a sharp line in one column
    (Gorishniy et al. 2022).
    """

    name: str
    notation: Notation
    centre: float
    scale: float
    low: float
    high: float
    flags_gaps: bool
    ramps: int = 0

    @property
    def width(self) -> int:
        return 1 + self.ramps + self.flags_gaps

    def encode(self, values: NDArray[np.float64], out: Inputs) -> None:
        """Fill `out`, which is zeros of (n_rows, width)."""
        gaps = np.isnan(values)
        z = ((values - self.centre) / self.scale).clip(self.low, self.high)
        out[:, 0] = z = _clipped(np.where(gaps, 0, z).astype(np.float32))
        if self.ramps and self.high > self.low:
            first, last = _clipped(np.array([self.low, self.high]))
            knots = np.linspace(first, last, self.ramps + 1, dtype=np.float32)
            start, end, ramps = knots[:-1], knots[1:], out[:, 1 : 1 + self.ramps]
            np.clip(z[:, None], start, end, out=ramps)
            ramps -= np.clip(0, start, end)
            ramps /= end - start
        if self.flags_gaps:
            out[:, -1] = gaps

    def read(self, cells: pd.Series) -> NDArray[np.float64]:
        """Take numbers as they are, and read text as the training table's was read."""
        if pd.api.types.is_numeric_dtype(cells):
            values = cells.to_numpy(float, na_value=np.nan)
            wrong = np.isinf(values)
            if self.notation.get("thousands_points"):
                # pandas has already made 1.2 of the 1.200 in a text/csv request.
                doubtful = (np.abs(values) < 1000) & (np.abs(values - np.rint(values)) > 0)
                self._refuse(cells[doubtful], "whole numbers, sent without thousands points")
        else:
            text = tidy(cells, GAPS_AMONG_NUMBERS)
            written = text
            if not isinstance(cells.dtype, pd.StringDtype):
                written = text.mask(cells.astype(object).map(pd.api.types.is_number).astype(bool))
            numbers = parse_numbers(written, self.notation)
            for usual in ({}, *([{"layout": "ISO8601"}] if "layout" in self.notation else [])):
                numbers = numbers.fillna(parse_numbers(text.where(numbers.isna()), usual))
            values = numbers.to_numpy(float)
            wrong = text.notna().to_numpy() & ~np.isfinite(values)
        self._refuse(cells[wrong], "dates" if "layout" in self.notation else "finite numbers")
        if "layout" in self.notation:  # pandas writes a date in JSON as milliseconds since 1970.
            values = np.where(np.abs(values) > _LAST_DAY, values / 864e5 + 25_569, values)
        return np.asarray(values)

    def _refuse(self, cells: pd.Series, wanted: str) -> None:
        if len(cells):
            raise ValueError(f"{self.name} must hold {wanted}, not {cells.tolist()[0]!r}.")


@dataclass(frozen=True)
class Categories:
    """A column of categories as one input for each that is `known`, where "" is a gap.

    If `pooled`, a last input takes all others. If not, they are all zeros.
    """

    name: str
    known: list[str]
    pooled: bool

    @property
    def width(self) -> int:
        return len(self.known) + self.pooled

    def read(self, cells: pd.Series) -> pd.Categorical:
        codes, distinct = tidy(cells).fillna("").factorize()
        return pd.Categorical.from_codes(codes, distinct.astype(object))

    def encode(self, values: pd.Categorical, out: Inputs) -> None:
        """Fill `out`, which is zeros of (n_rows, width)."""
        codes, present = pd.factorize(values.codes)
        places = [self._place(value) for value in values.categories.to_numpy()[present]]
        out[:] = (np.arange(self.width)[:, None] == np.array(places, dtype=int)[codes]).T

    def _place(self, value: str) -> int:
        """A request may spell a category otherwise, or hold 2134 because pandas parsed 02134."""
        exact, loose = self._places
        return exact[value] if value in exact else loose.get(_loosely(value), len(exact))

    @cached_property
    def _places(self) -> tuple[dict[str, int], dict[str | float | bool, int]]:
        exact = {value: at for at, value in enumerate(self.known)}
        return exact, {_loosely(value): at for value, at in reversed(exact.items())}


def _loosely(text: str) -> str | float | bool:
    return fold(text) if (value := parsed(text)) is None else value


@dataclass(frozen=True)
class Encoder:
    """A table's columns as a network's inputs. `dataclasses.asdict` makes it fit for JSON."""

    numbers: list[Numbers]
    categories: list[Categories]

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Encoder":
        return cls(
            [Numbers(**column) for column in data["numbers"]],
            [Categories(**column) for column in data["categories"]],
        )

    @property
    def columns(self) -> list[Numbers | Categories]:
        """The columns in the order of their inputs."""
        return [*self.numbers, *self.categories]

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    def transform(self, rows: pd.DataFrame, width: int = 0) -> Inputs:
        """Return (n_rows, n_inputs), padded with zeros to `width`. A bad cell is a ValueError."""
        inputs = np.zeros((len(rows), max(width, self.width)), np.float32, order="F")
        self.encode(self.read(rows), inputs)
        return inputs

    def read(self, rows: pd.DataFrame) -> list[Any]:
        """Return each column's values. All the encoders of one table read them alike."""
        return [column.read(rows[column.name].reset_index(drop=True)) for column in self.columns]

    def encode(self, values: Sequence[Any], out: Inputs) -> None:
        start = 0
        for column, own in zip(self.columns, values, strict=True):
            column.encode(own, out[:, start : start + column.width])
            start += column.width
