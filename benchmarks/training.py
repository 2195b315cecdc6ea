"""Time the same training in the engine and in its peers, side by side.

pip install ".[benchmarks]" && python benchmarks/training.py
"""

import json
import os
from dataclasses import replace
from statistics import geometric_mean

import numpy as np
import peers
from timing import best_of, header, row, run, scratch, seconds_of

# Networks, samples, inputs, hidden units, classes, batch, epochs.
REFERENCE = [
    (40, 500, 2, 50, 2, 500, 2000),
    (40, 500, 2, 5, 2, 500, 6000),
    (40, 500, 2, 50, 2, 25, 600),
    (10, 300, 21, 60, 3, 300, 4000),
    (10, 300, 21, 60, 3, 25, 2000),
    (10, 8192, 40, 128, 5, 128, 60),
]
UNTUNED = [
    (24, 1200, 7, 20, 4, 1200, 1500),
    (6, 3000, 12, 200, 2, 3000, 400),
    (16, 1000, 10, 32, 3, 64, 1000),
    (30, 200, 4, 12, 6, 10, 1500),
]
# The environment as it is before the engine adds its settings, which peers do not get by chance.
PLAIN = {name: os.environ.get(name, "") for name in ("XLA_FLAGS",)} | {"TF_ENABLE_ONEDNN_OPTS": "1"}
PEERS = {
    "jax_ensemble": PLAIN,
    "jax_on_two_threads": {"XLA_FLAGS": "--xla_cpu_prefer_vector_width=512"},
    "scikit_learn": PLAIN,
    "stock_keras": PLAIN,
}


def task_of(networks, samples, inputs, hidden, classes, batch, epochs):
    from mlp_overlap.engine.task import Task
    from mlp_overlap.plans import load_plan, settings_of

    plan = load_plan(
        bayes_error=0.2, classes=classes, irrelevant_features=inputs - 2, replicates=networks,
        train_size=samples, val_size=1, test_size=1, batch_size=batch, epochs=epochs,
        checkpoints=[peers.slice_of(epochs)], learning_rate=peers.LEARNING_RATE,
    )  # fmt: skip
    return Task.of(plan, settings_of(plan)[0], hidden_units=hidden)


def engine(task):
    """Train as the command `train` does. Return seconds, seconds of compiling, and the curve."""
    from mlp_overlap.engine.task import Curve
    from mlp_overlap.execution.trainer import parts_of
    from mlp_overlap.execution.workers import workers_for

    with workers_for(None, None) as submit:

        def train(task):
            futures = [submit(part, lambda *_: None) for part in parts_of(task, alone=True)]
            return Curve.join(task, [future.result() for future in futures])

        train(replace(task, hidden_units=1, checkpoints=(1,)))  # Loads TensorFlow.
        first, seconds = seconds_of(lambda: train(task)), best_of(lambda: train(task))
        return seconds, first - seconds, train(task)


def save_for_peers(task, path):
    from mlp_overlap.engine.inputs import inputs_of
    from mlp_overlap.engine.population import epoch_order, tf

    shape, n = task.architecture, task.setting.source.sizes.train
    x, targets = inputs_of(task.setting.source, task.replicates).training_rows(n)
    members = [shape.layers(shape.initial_weights("glorot", 0, r)) for r in task.replicates]
    shuffle = tf.function(lambda epoch: epoch_order(0, epoch, n), jit_compile=True)
    np.savez(
        path,
        x=np.ascontiguousarray(x[:, :-1].swapaxes(1, 2)),
        y=targets.argmax(axis=1),
        orders=[shuffle(tf.constant(epoch)) for epoch in range(task.checkpoints[-1])],
        batch=task.batch_size,
        **{f"w{index}": layer for index, layer in enumerate(zip(*members, strict=True))},
    )


def peak_flops():
    """The faster of NumPy's and XLA's single-precision product of large matrices."""
    from mlp_overlap.models.backend import tf

    a = np.ones((3072, 3072), np.float32)
    product, b = tf.function(lambda m: m @ m, jit_compile=True), tf.constant(a)
    return 2 * 3072**3 / min(best_of(lambda: a @ a), best_of(lambda: product(b)))


def main(folder):
    peak, ratios, details = peak_flops(), {name: [] for name in PEERS}, []
    print(f"Matrix-multiply peak: {peak / 1e9:.0f} GFLOP/s. Times are µs per network-epoch.\n")
    header("Shape", "Engine", "Of peak", *PEERS)
    for shape in REFERENCE + UNTUNED:
        networks, samples, inputs, hidden, classes, batch, epochs = shape
        rows = "full" if batch == samples else batch
        name = f"{networks}, {samples}, {inputs}–{hidden}–{classes}, {rows}"
        task = task_of(*shape)
        seconds, compiling, curve = engine(task)
        each, cells, notes = seconds / networks / epochs, [], []
        save_for_peers(task, folder / "data.npz")
        for peer, env in PEERS.items():
            done = run(peers.__file__, peer, folder / "data.npz", env=env)
            theirs = json.loads(done.output.splitlines()[-1])
            ours = curve.measures["train_loss"][
                : len(theirs["losses"]), task.checkpoints.index(theirs["epochs"])
            ]
            ratios[peer].append(theirs["each"] / each)
            cells.append(f"{1e6 * theirs['each']:,.1f} ({ratios[peer][-1]:,.1f}×)")
            notes.append(
                f"{theirs['compile']:.1f} s, {np.mean(theirs['losses']):.3f} / {ours.mean():.3f}"
            )
        flops = 2 * samples * hidden * (2 * inputs + 3 * classes)
        row(name, f"{1e6 * each:,.1f}", f"{flops / each / peak:.0%}", *cells)
        details.append((name, f"{compiling:.1f} s", *notes))
    row("Geometric mean", "", "", *(f"{geometric_mean(r):,.1f}×" for r in ratios.values()))
    print("\nTime to compile, and the peer's final training loss / the engine's.\n")
    header("Shape", "Engine", *PEERS)
    for detail in details:
        row(*detail)


if __name__ == "__main__":
    with scratch() as scratch_folder:
        main(scratch_folder)
