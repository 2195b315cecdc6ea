"""Set whole sweeps against their bare training, and against a plain script.

python benchmarks/whole_sweep.py [default_sweep] [verley]
"""

import sys
from dataclasses import replace

import mlflow
import numpy as np
import optuna
import pandas as pd
from timing import PROJECT, best_of, command, run, scratch, seconds_of

from mlp_overlap.plans import load_plan, settings_of

IMPORTS = (
    "import os, mlp_overlap.cli.main as cli\n"
    "with cli.tuned_interpreter():\n"
    "    import mlp_overlap.commands.sweep, mlp_overlap.engine.training; os._exit(0)"
)


def compiled_steps(widths):
    """Time only the compiled loops of the default sweep's curves, on all cores."""
    from mlp_overlap.engine.task import Task
    from mlp_overlap.execution.workers import workers_for

    plan = load_plan(val_size=1, test_size=1, checkpoints=1)
    settings = settings_of(plan)
    tasks = [Task.of(plan, settings[setting], hidden_units=width) for setting, width in widths]
    with workers_for(None, None) as submit:

        def train(epochs):
            futures = [submit(replace(t, checkpoints=(epochs,)), lambda *_: None) for t in tasks]
            return [future.result() for future in futures]

        overhead = best_of(lambda: train(1))
        return best_of(lambda: train(plan.epochs), 2) - overhead


def default_sweep():
    command("generate", "--plan", "quick")  # The store's tables are made once, not in each sweep.
    whole = min(run("-m", "mlflow", "run", PROJECT, "--env-manager", "local") for _ in range(2))
    (sweep, *_) = mlflow.search_runs(None, "tags.mlp_overlap.role = 'sweep'")["run_id"]
    measures = pd.read_parquet(
        mlflow.artifacts.download_artifacts(f"runs:/{sweep}/measures.parquet")
    )
    widths = measures[["setting", "hidden_units"]].drop_duplicates()
    steps = compiled_steps(
        widths.sort_values(["setting", "hidden_units"], ascending=[True, False]).to_numpy().tolist()
    )
    # `mlflow run` imports MLflow, and then the process that it starts imports everything.
    imports = sum(best_of(lambda c=code: run("-c", c)) for code in ("import mlflow.cli", IMPORTS))
    print(
        f"Default sweep: {whole.seconds:.1f} s and {whole.gigabytes:.2f} GB. "
        f"Imports {imports:.1f} s, "
        f"compiled steps {steps:.1f} s. Ratio {whole.seconds / (imports + steps):.2f}."
    )


def plain_network(trial, plan, setting, epochs):
    """One network of Verley's study as one would write it, with `fit`, a trial and a run."""
    import keras

    width = trial.suggest_categorical("hidden_units", plan.hidden_units)
    train, val, test = setting.source.replicate(trial.number)
    layers = [keras.layers.Dense(units, "sigmoid") for units in (width, 2)]
    model = keras.Sequential([keras.Input((2,)), *layers])
    model.compile(keras.optimizers.SGD(plan.learning_rate[0], 0.9), "mse")
    with mlflow.start_run():
        for checkpoint in range(len(plan.checkpoint_epochs)):
            model.fit(train.x, np.eye(2)[train.y], len(train.y), epochs, verbose=0)
            loss = model.test_on_batch(val.x, np.eye(2)[val.y])
            error = np.mean(model.predict_on_batch(test.x).argmax(axis=1) != test.y)
            mlflow.log_metrics({"val_loss": loss, "test_error": error}, step=checkpoint)
    return loss


def verley():
    """Time four networks at two lengths, fit a line, and scale it to the study's size."""
    ours, plan = command("sweep", "--plan", "verley").seconds, load_plan("verley")
    setting, spans = settings_of(plan)[0], len(plan.checkpoint_epochs)

    def four_networks(epochs):
        grid = optuna.samplers.GridSampler({"hidden_units": plan.hidden_units})
        study = optuna.create_study(sampler=grid)
        return seconds_of(lambda: study.optimize(lambda t: plain_network(t, plan, setting, epochs)))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    four_networks(1)
    short, long = four_networks(5), four_networks(45)
    per_epoch = (long - short) / (40 * spans)
    plain = (short + per_epoch * (plan.epochs - 5 * spans)) * 4 * plan.replicates
    print(f"verley: {ours:.1f} s. Plain script: {plain / 3600:.1f} h. Ratio {plain / ours:,.0f}.")


if __name__ == "__main__":
    with scratch():
        for part in sys.argv[1:] or ("default_sweep", "verley"):
            globals()[part]()
