"""Keep samples of what the installed release stores: `python tests/formats/record.py FOLDER`.

Run it from an empty folder, once for each new format. It writes a finished run of each command,
and the saved progress of an interrupted `sweep` and `table`.
"""

import json
import os
import shutil
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import mlflow
import numpy as np
import pandas as pd

import mlp_overlap

SAMPLES = {"bayes_error": "0.1,0.3", "train_size": 60, "val_size": 40, "test_size": 50}
TRAINING = {"replicates": 3, "hidden_units": "2,4", "epochs": 40, "checkpoints": 3}
NEEDED = ("plan.yaml", "result.json", "advice.py", "*.csv", "*.parquet")


def rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90, 2)).round(3), columns=["length", "mass"])
    kind = np.digitize(frame["length"] + rng.normal(size=90), [-0.5, 0.5])
    return frame.assign(kind=kind, nest=rng.integers(30, size=90))


def keep(result, folder):
    folder.mkdir(parents=True)
    run, artifacts = (
        mlflow.get_run(result.run_id),
        mlflow.artifacts.download_artifacts(run_id=result.run_id),
    )
    for path in (path for pattern in NEEDED for path in Path(artifacts).glob(pattern)):
        shutil.copy(path, folder)
    facts = {
        "tags": {
            k: v
            for k, v in run.data.tags.items()
            if k in {"mlp_overlap.role", "mlp_overlap.format"}
        },
        "metrics": run.data.metrics,
        "datasets": [
            {"dataset": link.dataset.to_dictionary(), "tags": {t.key: t.value for t in link.tags}}
            for link in run.inputs.dataset_inputs
        ],
    }
    (folder / "run.json").write_text(json.dumps(facts))


@contextmanager
def interrupted(step, folder):
    """Stop a command at this step, and move the progress that it saved to the folder."""
    interrupt = patch(f"mlp_overlap.commands.{step}", side_effect=KeyboardInterrupt)
    with interrupt, suppress(KeyboardInterrupt):
        yield
    (saved,) = Path(os.environ["MLP_OVERLAP_HOME"], "studies").iterdir()
    shutil.copytree(saved, folder, ignore=shutil.ignore_patterns("artifacts", "lock"))
    shutil.rmtree(saved)


def record(folder):
    for name, result in {
        "sweep": mlp_overlap.sweep(**SAMPLES, **TRAINING, optimizer="adam,sgd"),
        "table": mlp_overlap.table(rows(), "kind", group="nest", **TRAINING),
        "analyze": mlp_overlap.analyze("quick", **SAMPLES, **TRAINING),
        "train": mlp_overlap.train(**SAMPLES, setting=1, hidden_units=4, epochs=40, shrink=True),
        "generate": mlp_overlap.generate(**SAMPLES, replicates=1),
    }.items():
        keep(result, folder / "results" / name)
    with interrupted("searching.log_trials", folder / "table-progress"):
        mlp_overlap.table(rows(), "kind", drop="nest", **TRAINING)
    with interrupted("sweep.publish", folder / "progress"):
        mlp_overlap.sweep(**SAMPLES, **TRAINING)
    mlp_overlap.sweep(**SAMPLES, **TRAINING).verdicts.to_csv(folder / "verdicts.csv", index=False)


if __name__ == "__main__":
    os.environ["MLP_OVERLAP_HOME"] = str(Path("home").resolve())
    record(Path(sys.argv[1]))
