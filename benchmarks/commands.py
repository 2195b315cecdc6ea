"""Time every command through each interface, at a small size and at ten times parts of it.

python benchmarks/commands.py [interfaces] [growth] [features] [tables]
"""

import sys

import numpy as np
import pandas as pd
from timing import PROJECT, command, header, row, run, scratch

from mlp_overlap import MixtureProblem, sweep, table

RIVALS = "size,duration,decay"


def write_table(rows, columns):
    """Four classes of three Gaussians each, with gaps, and five columns of categories."""
    rng = np.random.default_rng(0)
    problem = MixtureProblem(rng.normal(0, 0.3, (12, columns)), np.arange(12) % 4, sigma=1)
    sample = problem.sample(rows, seed=0)
    frame = pd.DataFrame(sample.x.round(4)).add_prefix("x").mask(rng.random(sample.x.shape) < 0.01)
    for name in frame.columns[:5]:
        frame[name] = pd.cut(frame[name], [-9, -1, 0, 1, 9], labels=list("abcd"))
    frame.assign(label=sample.y).to_csv(path := f"table-{rows}.csv", index=False)
    return path


def flags(options):
    return [part for key, value in options.items() for part in (f"--{key}", value)]


def through_each(name, options):
    parameters = [part for key, value in options.items() for part in ("-P", f"{key}={value}")]
    return (
        run("-m", "mlflow", "run", PROJECT, "-e", name, "--env-manager", "local", *parameters),
        command(name, *flags(options)),
        run("-c", f"import mlp_overlap; mlp_overlap.{name}(**{options!r})"),
    )


def interfaces():
    header("Command", "`mlflow run`", "Command line", "Python")
    for name, options in {
        "generate": {"plan": "quick"},
        "train": {"bayes_error": 0.1},
        "sweep": {"plan": "quick"},
        "analyze": {"epochs": 100},
        "table": {"data": write_table(400, 8), "target": "label"},
    }.items():
        row(name, *(f"{cost.seconds:.1f} s" for cost in through_each(name, options)))


def growth():
    larger = {
        "As it is": {},
        "10× replicates": {"replicates": 200},
        "10× samples": {"train_size": 2000, "val_size": 2000, "test_size": 20_000},
        "10× cells": {"cells": "13x13"},
        "10× cells and classes": {"cells": "13x13", "classes": 20},
    }
    header("`--plan quick`", *larger)
    for name in ("generate", "train", "sweep", "analyze"):
        costs = [
            command(name, *flags({"plan": "quick", "replicates": 20} | more))
            for more in larger.values()
        ]
        row(name, *(f"{cost.seconds:.1f} s, {cost.gigabytes:.1f} GB" for cost in costs))


def features():
    """Each newer feature at a usual size through each interface, and at ten times that size."""
    quick = {"plan": "quick", "quiet": True}
    builder = {"model": f"{PROJECT / 'examples' / 'own_model.py'}:build", "epochs": 200}
    done = {size: sweep(**quick, replicates=20 * size).run_id for size in (1, 10)}
    model = table(write_table(400, 8), "label", quiet=True).model_uri

    def saved(rows, suffix):
        frame = pd.read_csv(write_table(rows, 8))
        write = frame.to_excel if suffix == "xlsx" else frame.to_csv
        write(path := f"table-{rows}.{suffix}", index=False)
        return {"data": path, "target": "label", "dry_run": True}

    def predicting(rows):
        return {"model": model, "data": write_table(rows, 8), "output": "answers.csv"}

    header("Feature", "`mlflow run`", "Command line", "Python", "Command line, 10×")
    for title, (name, options) in {
        "A builder": ("sweep", lambda n: quick | builder | {"replicates": 20 * n}),
        "Two layers": ("sweep", lambda n: quick | {"hidden_layers": 2, "replicates": 20 * n}),
        "Rivals": ("sweep", lambda n: quick | {"strategies": RIVALS, "replicates": 20 * n}),
        "`extend`": ("sweep", lambda n: {"extend": done[n], "replicates": 40 * n}),
        "`predict`": ("predict", lambda n: predicting(100_000 * n)),
        "Reading `.xlsx`": ("table", lambda n: saved(10_000 * n, "xlsx")),
        "Reading `.csv.gz`": ("table", lambda n: saved(10_000 * n, "csv.gz")),
    }.items():
        costs = *through_each(name, options(1)), command(name, *flags(options(10)))
        row(title, *(f"{cost.seconds:.1f} s" for cost in costs))
    loading = (
        run("-c", f"import mlp_overlap; print(mlp_overlap.load({i!r}))") for i in done.values()
    )
    row("`load`", "", "", *(f"{cost.seconds:.1f} s" for cost in loading))


def tables():
    header("Table of 50 columns", "Time", "Memory")
    for rows in (10_000, 100_000, 1_000_000):
        cost = command("table", "--data", write_table(rows, 50), "--target", "label")
        row(f"{rows:,} rows", f"{cost.seconds:.0f} s", f"{cost.gigabytes:.1f} GB")


if __name__ == "__main__":
    with scratch():
        command("generate", "--plan", "quick")  # The store's tables are made once.
        for part in sys.argv[1:] or ("interfaces", "growth", "features", "tables"):
            globals()[part]()
            print()
