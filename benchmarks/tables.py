"""How good the model of `table` is on rows that the command never saw, and whether it said so.

    python benchmarks/tables.py FOLDER

FOLDER holds CSV or ARFF files whose last column is the class. 35% of each table's rows are kept
from the command. Scores on those are divided by the scores of scikit-learn's default boosted trees,
after adding 0.01 to both. CPU seconds leave out Python's start and the imports.
"""

import os
import sys
import time
from pathlib import Path

import arff
import mlflow
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits
from timing import header, row, scratch

from mlp_overlap import table
from mlp_overlap.cli.process import tune_process
from mlp_overlap.models import backend


def read(path):
    if path.suffix != ".arff":
        return pd.read_csv(path)
    content = arff.loads(path.read_text())
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    types = {
        n: "category" if isinstance(kind, list) else float for n, kind in content["attributes"]
    }
    return frame.astype(types)


def scores(probabilities, classes, labels):
    own = np.array(classes) == labels.to_numpy()[:, None]
    error = 1 - own[np.arange(len(own)), probabilities.argmax(axis=1)].mean()
    return np.array([error, -np.log(np.maximum((probabilities * own).sum(axis=1), 1e-7)).mean()])


def of_trees(seen, fresh, target):
    x = pd.concat([seen, fresh]).drop(columns=target).dropna(axis="columns", how="all")
    words = x.select_dtypes(exclude="number").nunique()
    x = x.astype(dict.fromkeys(words.index, "category"))
    x = x.drop(columns=words.index[words > 255])  # More categories than the trees take: names.
    with threadpool_limits(1):
        trees = HistGradientBoostingClassifier(random_state=0).fit(x[: len(seen)], seen[target])
        return scores(trees.predict_proba(x[len(seen) :]), trees.classes_, fresh[target])


def measure(path):
    rows = read(path)
    target = rows.columns[-1]
    rows[target] = rows[target].astype(str)
    seen, fresh = train_test_split(rows, test_size=0.35, stratify=rows[target], random_state=0)
    started = time.process_time()
    result = table(seen, target, quiet=True)
    seconds = time.process_time() - started
    answers = mlflow.pyfunc.load_model(result.model_uri).predict(fresh).filter(like="probability_")
    classes = answers.columns.str.removeprefix("probability_")
    ours = scores(answers.to_numpy(), classes, fresh[target])
    ratios = (ours + 0.01) / (of_trees(seen, fresh, target) + 0.01)
    said = result.scores.iloc[0]
    claim = "{:.1%} ({:.1%} to {:.1%})".format(*said.filter(like="test_error"))
    cells = (
        f"{ours[0]:.1%}",
        claim,
        *map("{:.2f}".format, ratios),
        f"{seconds:.0f}",
        result.comparison.outcome,
    )
    row(path.stem, len(seen), *cells)
    return [*ratios, seconds]


if __name__ == "__main__":
    paths = sorted(
        p.absolute() for p in Path(sys.argv[1]).iterdir() if p.suffix in {".csv", ".arff"}
    )
    tune_process()
    os.environ["MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"] = "false"
    backend.load()
    header("Table", "Rows", "Error", "Claimed", "Error ÷", "Log loss ÷", "CPU s", "Verdict")
    with scratch():
        error, loss, seconds = np.exp(np.log([measure(path) for path in paths]).mean(axis=0))
    row("Geometric mean", "", "", "", f"{error:.2f}", f"{loss:.2f}", f"{seconds:.0f}", "")
