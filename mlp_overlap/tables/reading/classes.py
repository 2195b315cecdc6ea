"""The target as classes and the group column as groups, if they allow a split."""

import re

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.limits import MAX_CLASSES, MIN_CLASS_SIZE
from mlp_overlap.tables.messages import counted, first_cell, listed, places, quoted
from mlp_overlap.tables.reading.numerals import plain_numerals
from mlp_overlap.tables.spelling import TEXT, fold, merge_spellings, respell
from mlp_overlap.tables.table import Label

# Ratings in half stars are classes. Numbers with more values than this are suspect.
_MOST_GRADES = 20


def read_classes(
    cells: pd.Series, mark: str | None, *, keep: bool
) -> tuple[IntArray, tuple[Label, ...], str]:
    """Return each row's label, the classes in order, and a note of any merged spellings."""
    values, note = _values(cells, mark, keep)
    codes, distinct = values.factorize()
    counts = np.bincount(codes)
    if pd.api.types.is_any_real_numeric_dtype(values.dtype):
        _check_discrete(values, counts)
    target = f"The target {quoted(cells.name)}"
    if len(distinct) > MAX_CLASSES:
        raise InputError(
            f"{target} has {len(distinct):,} different values, and the limit is {MAX_CLASSES} "
            "classes. Choose another column, or merge classes."
        )
    found = [_label(value) for value in distinct.tolist()]
    if len(found) == 1:
        raise InputError(f"{target} has one class, {quoted(found[0])}. At least two are needed.")
    if len(small := np.flatnonzero(counts < MIN_CLASS_SIZE)):
        which = [f"{quoted(found[i])} only on {places(cells.index[codes == i])}" for i in small]
        raise InputError(
            f"{target} has a class too small to split: {listed(which, most=5)}. A class needs "
            f"{MIN_CLASS_SIZE} rows. Correct the label, merge it with another, or remove its rows."
        )
    classes = sorted(found, key=lambda c: (fold(c), c) if isinstance(c, str) else c)
    return np.array([classes.index(label) for label in found])[codes], tuple(classes), note


def read_groups(cells: pd.Series, labels: IntArray, classes: tuple[Label, ...]) -> IntArray:
    """Number the groups in order of appearance, if each class is in enough of them."""
    if cells.dtype == TEXT:
        # Compared as text, because a float would round long ids together.
        cells = respell(cells, lambda cell: re.sub(r"^(\d+)[.,]0$", r"\1", fold(cell)))
    groups: IntArray = cells.factorize()[0]
    spread = pd.Series(groups).groupby(labels).nunique()
    if spread.min() < MIN_CLASS_SIZE:
        raise InputError(
            f"Class {quoted(classes[spread.idxmin()])} is in only {counted(spread.min(), 'group')} "
            f"of {quoted(cells.name)}, and a split needs {MIN_CLASS_SIZE}. "
            "Use a column with more groups for --group, or none."
        )
    return groups


def _values(cells: pd.Series, mark: str | None, keep: bool) -> tuple[pd.Series, str]:
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return cells, ""
    text = cells.astype(TEXT)
    if keep:
        return text, ""
    if numerals := plain_numerals(text):
        return numerals.values(mark), ""
    if (words := text.str.lower()).isin(["true", "false"]).all():
        return words.eq("true"), ""
    return merge_spellings(text)


def _check_discrete(values: pd.Series, counts: IntArray) -> None:
    numbers = values.astype("float64")
    if (infinite := np.isinf(numbers)).any():
        raise InputError(
            f"The target {quoted(values.name)} has an infinite value, "
            f"{first_cell(values[infinite])}. Correct or empty the cell."
        )
    fractional = (numbers != np.rint(numbers)).any()
    sparse = np.median(counts) < MIN_CLASS_SIZE
    many = len(counts) > _MOST_GRADES
    if len(counts) > MAX_CLASSES or (many and (fractional or sparse)) or (fractional and sparse):
        raise InputError(
            f"The target {quoted(values.name)} looks continuous: it has {len(counts):,} different "
            f"numbers, from {numbers.min():g} to {numbers.max():g}. Choose a column of up to "
            f"{MAX_CLASSES} classes, or cut this one into bands."
        )


def _label(value: Label) -> Label:
    return int(value) if isinstance(value, float) and value.is_integer() else value
