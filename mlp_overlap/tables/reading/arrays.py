"""Features and labels that are given apart, as one frame."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.limits import check_shape
from mlp_overlap.tables.spelling import fold_name


def frame_of_arrays(x: Any, y: Any) -> tuple[pd.DataFrame, str]:
    """Return a frame of the rows `x` and their labels `y`, and the name of its target.

    Each may be an array, a list, a frame or a series. An array's columns are named 0, 1 and so
    on. Rows are paired by their place, so two pandas objects must have the same index.
    """
    features, labels = _frame(x, "x"), _frame(y, "y")
    if np.ndim(x) == 1 and not isinstance(x, pd.Series) and features.columns.tolist() == [0]:
        raise InputError("x must have rows and columns. For one feature, use x.reshape(-1, 1).")
    if labels.shape[1] != 1:
        raise InputError(
            f"y must hold one label for each row, but has {labels.shape[1]:,} columns. "
            "If it is one-hot, use y.argmax(axis=1)."
        )
    if len(features) != len(labels):
        raise InputError(f"x has {len(features):,} rows but y has {len(labels):,} labels.")
    both_indexed = all(isinstance(given, pd.DataFrame | pd.Series) for given in (x, y))
    if both_indexed and not features.index.equals(labels.index):
        raise InputError(
            "x and y have different indexes, so their rows may not match. Use y.loc[x.index] to "
            "pair them by index, or y.to_numpy() to pair them by place."
        )
    name = labels.columns[0]
    target = name.strip() if isinstance(name, str) and name.strip() else "y"
    while fold_name(target) in {fold_name(str(n)) for n in [*features, *features.index.names]}:
        target += "_label"
    return features.assign(**{target: labels.iloc[:, 0].array}), target


def _frame(given: Any, name: str) -> pd.DataFrame:
    if isinstance(given, pd.DataFrame | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.DataFrame(given)
    if sparse.issparse(given):
        raise InputError(f"{name} is a sparse matrix. Make it dense with {name}.toarray().")
    try:
        # As objects, a list's numbers stay numbers beside its text.
        array = np.asanyarray(given, dtype=object if isinstance(given, list | tuple) else None)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read as an array: {error}") from error
    if array.ndim == 0:
        raise InputError(
            f"{name} must be an array, a list, a frame or a series, not {type(given).__name__}."
        )
    if array.ndim > 2:
        raise InputError(
            f"{name} has the shape {array.shape}, and may have at most two axes. "
            f"Flatten each row with {name}.reshape(len({name}), -1)."
        )
    if array.dtype.kind == "c":
        raise InputError(f"{name} holds complex numbers. Give their parts as real columns.")
    if array.ndim == 1 and array.dtype == object and any(map(pd.api.types.is_list_like, array)):
        raise InputError(f"The rows of {name} must be lists of values, all of one length.")
    check_shape(len(array), array.size // max(len(array), 1))
    return pd.DataFrame(array).infer_objects()
