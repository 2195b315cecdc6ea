"""Time whole sweeps: against another checkout, with and without patience, and a plain script.

python benchmarks/whole_sweep.py against CHECKOUT | patience | verley
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import mlflow
import numpy as np
import optuna
from timing import PROJECT, command, header, least, row, run, scratch, seconds_of

from mlp_overlap.plans import load_plan, settings_of

PATIENCES = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500)


def against(checkout):
    """Run the quick and the default sweep here and in another checkout, each on its own store."""
    commands = {
        "sweep --plan quick": lambda _: ("-m", "mlp_overlap", "sweep", "--plan", "quick"),
        "mlflow run": lambda project: ("-m", "mlflow", "run", project, "--env-manager", "local"),
    }
    header("Command", "There", "Here", "Ratio", "Ratio of processor time")
    for title, arguments in commands.items():
        costs = []
        for project in (checkout, PROJECT):
            with scratch():
                env = {"PYTHONPATH": str(project)}
                # The store's tables are made once, not in each sweep.
                command("generate", "--plan", "quick", env=env)
                costs.append(run(*arguments(project), env=env))
        there, here = costs
        row(
            title,
            *(f"{cost.seconds:.1f} s, {cost.gigabytes:.2f} GB" for cost in costs),
            f"{here.seconds / there.seconds:.2f}",
            f"{here.processor / there.processor:.2f}",
        )


def patience():
    """Set what following the patiences costs against the default sweep's training and measuring."""
    from mlp_overlap.engine.task import Task
    from mlp_overlap.engine.training import train
    from mlp_overlap.execution.cost import seconds_for

    plan = load_plan()
    settings = settings_of(plan)
    tasks = [Task.of(plan, s, hidden_units=width) for s in settings for width in plan.ladder()]
    started = time.process_time()
    for task in tasks:
        train(task)
    whole, added = time.process_time() - started, 0
    for task in (Task.of(plan, setting) for setting in settings):
        for patiences, sign in ((PATIENCES, 1), ((), -1)):
            followed = replace(task, patiences=patiences)
            added += sign * least(lambda task=followed: train(task), times=1).processor
    print(
        f"The default sweep's curves take {whole:.1f} s of processor time (estimated: "
        f"{seconds_for(tasks, workers=1):.0f} s). Patience adds {added:.1f} s, {added / whole:.1%}."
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
    part, *checkouts = sys.argv[1:] or ["patience"]
    checkouts = [Path(checkout).resolve() for checkout in checkouts]
    with scratch():
        globals()[part](*checkouts)
