"""How messages point at a cell, count things and cut long lists short."""

from collections.abc import Sequence

import pandas as pd

_LONGEST_VALUE = 60


def counted(count: int, noun: str) -> str:
    """Say "1 row" or "2 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object], most: int = 12) -> str:
    """Join the first few items, and count the rest."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


def quoted(value: object) -> str:
    """Show a user's value on one line, with its control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "...")


def first_cell(cells: pd.Series) -> str:
    """Point at the first of some cells: "'abc' on line 7"."""
    return f"{quoted(cells.iloc[0])} on {cells.index.name} {cells.index[0]}"


def places(rows: pd.Index) -> str:
    """Name rows as the user would find them: "line 7", or "3 rows (lines 7, 9, 12)"."""
    if len(rows) == 1:
        return f"{rows.name} {rows[0]}"
    return f"{len(rows):,} rows ({rows.name}s {listed(rows, most=5)})"
