"""Features as a dense array of floats, by rules learnt from the training rows alone.

Only stock scikit-learn classes are used, so a saved encoder loads without this package.
"""

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from mlp_overlap._core.arrays import IntArray
from mlp_overlap.tables.spelling import fold_name
from mlp_overlap.tables.table import Table

_MIN_CATEGORY_ROWS = 3
_MAX_CATEGORIES = 32  # The pool of rare ones included.


def fit_encoder(table: Table, rows: IntArray) -> ColumnTransformer:
    """Learn from `rows` how to fill the gaps in numbers and to one-hot encode categories.

    Numbers are not scaled. An unseen category joins the rare ones, or is all zeros if there
    were none. The output does not depend on the order of the table's columns.
    """
    numbers = sorted(table.numbers, key=fold_name)
    categories = sorted(table.categories, key=fold_name)
    pooled = [name for name in categories if name not in table.unpooled]
    unpooled = [name for name in categories if name in table.unpooled]
    steps = [
        ("numbers", SimpleImputer(strategy="median", keep_empty_features=True), numbers),
        ("pooled", _one_hot(_MIN_CATEGORY_ROWS, _MAX_CATEGORIES), pooled),
        ("unpooled", _one_hot(None, None), unpooled),
    ]
    encoder = ColumnTransformer([step for step in steps if step[2]], sparse_threshold=0)
    return encoder.fit(table.features.iloc[rows])


def forget_rare_categories(encoder: ColumnTransformer) -> dict[str, list[str]]:
    """Blank the pooled values, which may name people, and return each column's remaining ones.

    The encoder's output stays the same, since what it has not seen joins the pool.
    """
    known = {}
    for step, pipeline, names in encoder.transformers_:
        if step not in {"pooled", "unpooled"}:
            continue
        one_hot = pipeline[-1]
        for at, (name, values) in enumerate(zip(names, one_hot.categories_, strict=True)):
            pool = one_hot.infrequent_categories_[at] if step == "pooled" else None
            rare = pd.Index(values).isin([] if pool is None else pool)
            known[name] = [value for value in values[~rare] if value]
            values[rare] = [f"\0{position}" for position in range(rare.sum())]
    return known


def encoded_width(table: Table) -> int:
    """Return the most columns that an encoder fitted on any of the table's rows can give."""
    width = len(table.numbers)
    for name in table.categories:
        counts = table.features[name].value_counts(dropna=False)
        if name in table.unpooled:
            width += len(counts)
        else:
            common = int((counts >= _MIN_CATEGORY_ROWS).sum())
            width += min(len(counts), common + 1, _MAX_CATEGORIES)
    return width


def _one_hot(min_rows: int | None, max_categories: int | None) -> Pipeline:
    # A gap becomes the category "", which no cell can be. Asking for pd.NA also matches None
    # and NaN, and a served model meets all three.
    return make_pipeline(
        SimpleImputer(
            missing_values=pd.NA, strategy="constant", fill_value="", keep_empty_features=True
        ),
        OneHotEncoder(
            handle_unknown="infrequent_if_exist",
            min_frequency=min_rows,
            max_categories=max_categories,
            sparse_output=False,
        ),
    )
