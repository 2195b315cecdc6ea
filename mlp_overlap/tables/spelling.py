"""Which spellings mean the same thing: names, categories and the marks for a gap."""

import re
import unicodedata
from collections.abc import Callable

import pandas as pd

TEXT = pd.StringDtype("pyarrow")

# Matched exactly, because "Na" is sodium and "Nan" is a name.
GAPS = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "<NA>", "\\N"}
    | {"NaN", "nan", "NAN", "NaT", "NULL", "Null", "null"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# These are gaps only among numbers or dates: "none" and "-" are also honest categories.
DASHES = frozenset({"-", "--", "–", "—", ".", ".."})
GAPS_AMONG_NUMBERS = DASHES.union(
    spell(mark)
    for mark in ("none", "nil", "missing", "unknown")
    for spell in (str.lower, str.title, str.upper)
)


def fold(text: str) -> str:
    """Reduce text to what is left without letter case, letter width, spacing or a last period."""
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return re.sub(r"(?<=\w)\.$", "", " ".join(words))


def fold_name(name: str) -> str:
    """Fold a column's name, so that `Body Mass` is `body_mass`."""
    return re.sub("[ _]", "", fold(name))


def tidy(cells: pd.Series) -> pd.Series:
    """Return cells as text without padding, with the usual marks for a gap made missing."""
    text = cells.astype(TEXT).str.strip(" \t\r\n\0\xa0\u3000\u200b\ufeff")
    return text.mask(text.isin(GAPS))


def respell(cells: pd.Series, spell: Callable[[str], str]) -> pd.Series:
    """Apply `spell` to text cells, calling it once for each distinct value."""
    codes, distinct = cells.factorize()
    spelled = pd.array([spell(value) for value in distinct.tolist()], dtype=TEXT)
    return pd.Series(spelled.take(codes, allow_fill=True), index=cells.index, name=cells.name)


def merge_spellings(cells: pd.Series) -> tuple[pd.Series, str]:
    """Write each category in its commonest spelling, and say what that changed, if anything."""
    commonest: dict[str, str] = {}
    changes: dict[str, str] = {}
    counts = cells.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    for value in counts.index.tolist():
        usual = commonest.setdefault(fold(value), value)
        if usual != value:
            changes[value] = usual
    if not changes:
        return cells, ""
    rare, usual = next(iter(changes.items()))
    more = f", and {len(changes) - 1:,} more like it" if len(changes) > 1 else ""
    merged = respell(cells, lambda value: changes.get(value, value))
    return merged, f"{rare!r} read as {usual!r}{more}"
