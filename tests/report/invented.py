"""Comparisons with invented measures and untrained networks, so that any outcome can be had."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from mlp_overlap.commands.checks import Design
from mlp_overlap.commands.searching import Searched, likely_tasks
from mlp_overlap.engine.task import Curve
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

    Every network overlearns at the last epoch. The first `diverged` replicates have no finite
    checkpoint. `lead` may be a function of the setting.
    """
    plan = load_plan({k: v for k, v in (SMALL | options).items() if v is not None})
    settings, rng = settings_of(plan), np.random.default_rng(0)
    curves = {}

    def curve_of(setting, candidate):
        return curves[setting, candidate]

    design = Design(plan, settings)
    searched = Searched(SimpleNamespace(design=design, trainer=SimpleNamespace(curve=curve_of)))
    for task in likely_tasks(design):
        setting, shape = task.setting, (plan.replicates, len(task.checkpoints))
        last = np.array(task.checkpoints) == plan.epochs
        excess = 0.05 + (lead(setting) if callable(lead) else lead) * last
        excess = excess + rng.normal(0, 0.002, shape)
        measures = {
            "train_loss": np.ones(shape) / np.sqrt(task.checkpoints),
            "val_loss": rng.random(shape) + last + (task.candidate.learning_rate or 0),
            "train_error": excess,
            "test_error": setting.bayes_error + excess + rng.normal(0, 0.002, shape),
            "excess_error": excess.copy(),
            "posterior_distance": excess / 5,
            "posterior_kl": np.full(shape, 0.01) + 0.1 * last,
        }
        weights = rng.normal(size=(1, shape[1], task.architecture.n_weights))
        for values in (*measures.values(), weights):
            values[:diverged] = np.nan
        scale = np.ones((1, setting.source.n_features))
        arrays = measures | {"weights": weights, "best_weights": weights[:, 0]}
        # A patience of p restores the first checkpoint that lies at epoch p or later.
        restored = np.searchsorted(task.checkpoints, task.patiences)
        arrays |= {f"patience_{name}": values[:, restored] for name, values in measures.items()}
        epochs = np.tile(np.array(task.checkpoints)[restored], (plan.replicates, 1))
        arrays |= {"patience_epoch": epochs, "patience_stopped": epochs}
        curve = Curve(task, arrays | {"mean": scale / 2, "scale": scale / 4})
        curves[setting.index, task.candidate] = curve
        searched.add(curve)
    return searched.comparison(pd.DataFrame()), searched.curve
