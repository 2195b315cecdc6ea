"""Comparisons with invented measures and untrained networks, so that any outcome can be had."""

import numpy as np
import pandas as pd

from mlp_overlap.comparison.comparison import Comparison
from mlp_overlap.engine.task import Curve, Task
from mlp_overlap.plans import load_plan, settings_of

SMALL = {
    "bayes_error": [0.1, 0.3],
    "replicates": 20,
    "train_size": 60,
    "hidden_units": [2, 4, 8],
    "epochs": 100,
    "checkpoints": [1, 10, 30, 100],
}


def invent(lead=0.01, diverged=0, **options):
    """Return a comparison that `duration` wins by about `lead`, and the reader of its curves.

    The first `diverged` replicates have no finite checkpoint.
    """
    plan = load_plan({k: v for k, v in (SMALL | options).items() if v is not None})
    settings, rng = settings_of(plan), np.random.default_rng(0)
    curves = {}
    for setting in settings:
        for width in plan.hidden_units:
            task = Task.of(plan, setting, hidden_units=width)
            shape = plan.replicates, len(task.checkpoints)
            last = np.array(task.checkpoints) == plan.epochs
            excess = 0.05 + lead * last + rng.normal(0, 0.002, shape)
            measures = {
                "train_loss": np.ones(shape) / np.sqrt(task.checkpoints),
                "val_loss": rng.random(shape) + last,
                "train_error": excess,
                "test_error": setting.bayes_error + excess + rng.normal(0, 0.002, shape),
                "excess_error": excess.copy(),
                "posterior_distance": excess / 5,
            }
            weights = rng.normal(size=(1, shape[1], task.architecture.n_weights))
            for values in (*measures.values(), weights):
                values[:diverged] = np.nan
            scale = np.ones((1, setting.source.n_features))
            network = {"weights": weights, "best_weights": weights[:, 0]}
            arrays = measures | network | {"mean": scale / 2, "scale": scale / 4}
            curves[setting.index, width] = Curve(task, arrays)
    frame = pd.concat([curve.frame() for curve in curves.values()], ignore_index=True)
    return Comparison(plan, settings, frame), lambda *key: curves[key]
