"""Which spellings are slips for another: in the names of columns, and among categories."""

import re

import pandas as pd

from mlp_overlap.tables.cells import even, fold, respell
from mlp_overlap.tables.limits import MIN_CLASS_SIZE

_LETTER = r"[^\W\d_]"
_RARE = 0.02  # Of the rows with the commonest spelling.


def fold_name(name: str) -> str:
    """Fold a column's name, so that `Body Mass` is `body_mass`."""
    return re.sub("[ _]", "", fold(name))


def merge_spellings(cells: pd.Series) -> tuple[pd.Series, str]:
    """Write each category in its commonest spelling, and say what that changed, if anything."""
    counts = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable").to_dict()
    changes, notes = _slips(counts, ignore_case=True), []
    if _case_matters(counts, changes):
        others, changes = changes, _slips(counts, ignore_case=False)
        if apart := [pair for pair in others.items() if pair[0] not in changes]:
            notes.append("{!r} and {!r} kept apart".format(*apart[0]))
    if changes:
        rare, usual = next(iter(changes.items()))
        more = f", and {len(changes) - 1:,} more like it" if len(changes) > 1 else ""
        notes.append(f"{rare!r} read as {usual!r}{more}")
        cells = respell(cells, lambda value: changes.get(value, value))
    return cells, "; ".join(notes)


def _slips(commonest_first: dict[str, int], *, ignore_case: bool) -> dict[str, str]:
    usual: dict[str, str] = {}
    for value in commonest_first:
        usual.setdefault(fold(value) if ignore_case else even(value), value)
    spelled = {v: usual[fold(v) if ignore_case else even(v)] for v in commonest_first}
    return {value: other for value, other in spelled.items() if value != other}


def _case_matters(counts: dict[str, int], slips: dict[str, str]) -> bool:
    """Case tells codes apart, such as Aa from aa, unless one is rare. In words it never does."""
    in_use = [
        spelling
        for slip, usual in slips.items()
        if even(slip) != even(usual) and counts[slip] >= max(MIN_CLASS_SIZE, _RARE * counts[usual])
        for spelling in (slip, usual)
    ]
    all_short = not any(re.search(rf"{_LETTER}{{3}}", value) for value in counts)
    only_case = len(counts) - len(slips) == 1
    return (all_short and (only_case or bool(in_use))) or not all(map(_is_words, in_use))


def _is_words(value: str) -> bool:
    """Words have several letters, and are written in lower case, in capitals or with one."""
    words = re.findall(f"{_LETTER}+", value)
    usual_case = all(word.islower() or word.isupper() or word.istitle() for word in words)
    return usual_case and len(set("".join(words).lower())) > 1
