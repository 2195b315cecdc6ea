"""Time the same training in the engine and in its peers, side by side.

pip install ".[benchmarks]" && python benchmarks/training.py [--layers 2] [--all-peers]

By default the only peer is the JAX ensemble. Compiling is left out.
"""

import argparse
import json
from statistics import geometric_mean

import numpy as np
import peers
from timing import Seconds, compared, header, least, row, run, scratch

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
PEERS = {
    "jax_ensemble": {},
    "jax_on_two_threads": {"XLA_FLAGS": "--xla_cpu_prefer_vector_width=512"},
    "scikit_learn": {},
    "stock_keras": {},
}


def task_of(networks, samples, inputs, hidden, classes, batch, epochs, layers):
    from mlp_overlap.engine.task import Task
    from mlp_overlap.plans import load_plan, settings_of

    plan = load_plan(
        bayes_error=0.2, classes=classes, irrelevant_features=inputs - 2, replicates=networks,
        train_size=samples, val_size=1, test_size=1, batch_size=batch, epochs=epochs,
        checkpoints=[peers.slice_of(epochs)], learning_rate=peers.LEARNING_RATE,
    )  # fmt: skip
    return Task.of(plan, settings_of(plan)[0], hidden_units=hidden, hidden_layers=layers)


def in_the_engine(task):
    """Train as the command `train` does. Return the seconds and the curve."""
    from mlp_overlap.engine.task import Curve
    from mlp_overlap.execution.cost import parts_of
    from mlp_overlap.execution.workers import workers_for

    with workers_for(None, None) as submit:
        curves = []

        def train():
            futures = [submit(part, lambda *_: None) for part in parts_of(task, alone=True)]
            curves.append(Curve.join(task, [future.result() for future in futures]))

        return least(train), curves[-1]


def save_for_peers(task, path):
    from mlp_overlap.engine.inputs import inputs_of
    from mlp_overlap.engine.population import epoch_order, tf

    shape, n = task.architecture, task.setting.source.sizes.train
    inputs = inputs_of(task.setting.source, task.replicates)
    x, targets = inputs.x[..., :n], inputs.targets[..., :n]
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


def main(folder, layers, names):
    print("Times are µs per network-epoch. Ratios are of elapsed time, then of processor time.")
    print("The last figure is how far the peer's final training loss lies from the engine's.\n")
    header("Shape", "Engine", *names)
    ratios = {name: [] for name in names}
    for networks, samples, inputs, hidden, classes, batch, epochs in REFERENCE + UNTUNED:
        epochs //= 1 if layers == 1 else 4 * layers
        task = task_of(networks, samples, inputs, hidden, classes, batch, epochs, layers)
        seconds, curve = in_the_engine(task)
        ours, cells = seconds.per(networks * epochs), []
        save_for_peers(task, folder / "data.npz")
        for name in names:
            done = run(peers.__file__, name, folder / "data.npz", env=PEERS[name])
            peer = json.loads(done.output.splitlines()[-1])
            losses = curve.measures["train_loss"][:, task.checkpoints.index(peer["epochs"])]
            gap = np.mean(peer["losses"] - losses[: len(peer["losses"])])
            ratios[name].append(np.divide(peer["each"], ours))
            cells.append(f"{compared(Seconds(*peer['each']), ours)}, {gap:+.3f}")
        sizes = "–".join(map(str, (inputs, *[hidden] * layers, classes)))
        rows = "full" if batch == samples else batch
        row(f"{networks}, {samples}, {sizes}, {rows}", f"{1e6 * ours.elapsed:,.1f}", *cells)
    for title, summary in (("Geometric mean", geometric_mean), ("Least", min)):
        columns = (zip(*pairs, strict=True) for pairs in ratios.values())
        row(title, "", *(", ".join(f"{summary(r):,.1f}×" for r in both) for both in columns))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=1)
    parser.add_argument("--all-peers", action="store_true")
    asked = parser.parse_args()
    with scratch() as scratch_folder:
        main(scratch_folder, asked.layers, [*PEERS][: None if asked.all_peers else 1])
