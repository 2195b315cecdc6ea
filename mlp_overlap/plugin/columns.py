"""Match the named columns of a table to a problem's inputs and classes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from mlp_overlap._core.errors import InputError

_NUMBERED = re.compile(r"(.*?)(\d+)(?:\.0)?")
_OF_CLASS_0 = re.compile(r"(?i)(p|prob\w*?|posterior)_?0")


def numbered(names: Iterable[Any], count: int) -> list[Any] | None:
    """Find names that differ only in running from 0 to `count` − 1, and put them in that order."""
    families: dict[str, dict[int, Any]] = defaultdict(dict)
    for name in names:
        if match := _NUMBERED.fullmatch(str(name)):
            families[match[1]][int(match[2])] = name
    whole = [family for family in families.values() if family.keys() == set(range(count))]
    return [whole[0][number] for number in range(count)] if len(whole) == 1 else None


def inputs_in_order(data: pd.DataFrame, n_features: int) -> pd.DataFrame:
    """Put `x1, x0` in order. From a tracked dataset's table, take the inputs alone."""
    if "posterior_0" in data:
        data = data.filter(regex=r"^x\d+$")
    names = numbered(data.columns, n_features) if data.shape[1] == n_features else None
    return data[names] if names else data


def named_for_model(data: Any, names: list[Any]) -> pd.DataFrame:
    """Give a model that knows its inputs by `names` each input under its own name."""
    if not (isinstance(data, pd.DataFrame) and set(data.columns) == set(names)):
        data = pd.DataFrame(data).set_axis(numbered(names, len(names)) or names, axis="columns")
    return data[names]


def outputs_in_order(answers: pd.DataFrame, n_classes: int) -> pd.DataFrame:
    """Put `probability_1, probability_0` in order. Names without numbers keep theirs."""
    if names := numbered(answers.columns, n_classes):
        return answers[names]
    if answers.shape[1] > 1:
        answers = answers.drop(columns="prediction", errors="ignore")
    if answers.shape[1] == n_classes and all(_NUMBERED.fullmatch(str(name)) for name in answers):
        raise InputError(
            f"The model's outputs are named {', '.join(map(str, answers))}, but the classes are "
            f"numbered from 0 to {n_classes - 1}."
        )
    is_complement = answers.shape[1] == 1 and _OF_CLASS_0.fullmatch(str(answers.columns[0]))
    return 1 - answers if is_complement else answers
