"""The target as classes and the group column as groups, if they allow a split."""

import re

import numpy as np
import pandas as pd

from mlp_overlap._core.arrays import IntArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.cells import GAPS, GAPS_AMONG_NUMBERS, TEXT, fold, parsed, respell
from mlp_overlap.tables.limits import MAX_CLASSES, MIN_CLASS_SIZE
from mlp_overlap.tables.messages import counted, first_cell, listed, places, quoted
from mlp_overlap.tables.reading.numerals import plain_numerals
from mlp_overlap.tables.spelling import merge_spellings
from mlp_overlap.tables.table import Label

# Ratings in half stars are classes. Numbers with more values than this are suspect.
_MOST_GRADES = 20
_POSSIBLE_NAMES = {mark for mark in GAPS if re.fullmatch(r"(?i)n[./]?a\.?|null", mark)}
_MANY_GAPS = 0.1


def unlabelled(target: pd.Series, *, keep: bool) -> pd.Index:
    """Find the rows with no class. With `keep`, or in a declared category, any text is a class."""
    if keep or target.dtype != TEXT:
        return target.index[target.isna() | target.isin(["?"])]
    marks = target.isin(GAPS_AMONG_NUMBERS)
    others = target[target.notna() & ~marks]
    if others.nunique() > 1 and plain_numerals(others):
        return target.index[target.isna() | marks]
    for mark, count in target[target.isin(_POSSIBLE_NAMES)].value_counts().items():
        among_codes = mark == "NA" and others.str.fullmatch("[A-Z]{2,5}").all()
        if count >= max(MIN_CLASS_SIZE, 0 if among_codes else _MANY_GAPS * len(target)):
            raise InputError(
                f"The target {quoted(target.name)} is {quoted(mark)} in {counted(count, 'row')}, "
                f"which could be a class or a gap. Add --keep {quoted(target.name)} to read it as "
                "a class, or empty those cells to leave their rows out."
            )
    return target.index[target.isna() | target.isin(GAPS - {"None"})]


def read_classes(cells: pd.Series, *, keep: bool) -> tuple[IntArray, tuple[Label, ...], str]:
    """Return each row's label, the classes in order, and a note of any merged spellings."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        values, note = cells.astype(cells.cat.categories.dtype), ""
    elif keep or cells.dtype != TEXT:
        values, note = cells, ""
    else:
        values, note = _merge_labels(cells)
    codes, distinct = values.factorize()
    counts = np.bincount(codes)
    if pd.api.types.is_any_real_numeric_dtype(cells.dtype):
        _check_discrete(cells, counts)
    elif cells.dtype == TEXT and not keep and (numerals := plain_numerals(values)):
        _check_discrete(numerals.values("."), counts)
    target = f"The target {quoted(cells.name)}"
    if len(distinct) > MAX_CLASSES:
        raise InputError(
            f"{target} has {len(distinct):,} different values, and the limit is {MAX_CLASSES} "
            "classes. Choose another column, or merge classes."
        )
    found = distinct.tolist()
    if cells.dtype == TEXT and not keep:
        found = _typed(found)
    elif all(isinstance(value, float) and value.is_integer() for value in found):
        found = list(map(int, found))  # A gap makes floats of a frame's whole numbers.
    if len(found) == 1:
        raise InputError(f"{target} has one class, {quoted(found[0])}. At least two are needed.")
    if len(small := np.flatnonzero(counts < MIN_CLASS_SIZE)):
        which = [f"{quoted(found[i])} only on {places(cells.index[codes == i])}" for i in small]
        raise InputError(
            f"{target} has a class too small to split: {listed(which, most=5)}. A class needs "
            f"{MIN_CLASS_SIZE} rows. Correct the label, merge it with another, or remove its rows."
        )
    classes = sorted(found, key=_place)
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


def _merge_labels(cells: pd.Series) -> tuple[pd.Series, str]:
    """Merge slips of spelling. 1.0 beside 1 is one, but 7.10 beside 7.1 and 01 beside 1 are not."""
    written = set(cells.unique())
    slips = {f"{label}{mark}0": label for label in written if label.isdecimal() for mark in ".,"}
    return merge_spellings(respell(cells, lambda label: slips.get(label, label)))


def _typed(labels: list[str]) -> list[Label]:
    """Make labels truth values, or numbers if those print as the labels were written."""
    values = [value for value in map(parsed, labels) if value is not None and np.isfinite(value)]
    if len(values) == len(labels):
        if all(isinstance(value, bool) for value in values):
            return [*values]
        for kind in (int, float):
            if [str(kind(value)) for value in values] == labels:
                return [kind(value) for value in values]
    return [*labels]


def _place(label: Label) -> tuple[float, str, str]:
    """Sort numbers by value, however they are written, and then words."""
    number = parsed(str(label).replace(",", "."))
    return np.inf if number is None else number, fold(str(label)), str(label)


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
