"""Time a user's Keras model in the engine, in stock `fit`, and under `jax.vmap`.

pip install ".[benchmarks]" && python benchmarks/builders.py

Each trains 20 networks on 500 rows, in one batch, with Adam. `fit` trains one of them. Building and
compiling are left out.
"""

import json
import sys

import numpy as np
from timing import Seconds, compared, header, least, row, run

NETWORKS, ROWS, EPOCHS, LEARNING_RATE = 20, 500, 200, 0.005
SHAPES = [(2, 50, 2), (20, 64, 3)]  # Inputs, units in each of two layers, and classes.
EXTRAS = ["nothing", "dropout", "batch normalisation"]


def build(n_features, n_classes, hidden_units, extra="nothing"):
    import keras

    model = keras.Sequential([keras.Input((n_features,))])
    for _ in range(2):
        model.add(keras.layers.Dense(hidden_units, "relu"))
        if extra == "dropout":
            model.add(keras.layers.Dropout(0.2))
        if extra == "batch normalisation":
            model.add(keras.layers.BatchNormalization())
    model.add(keras.layers.Dense(n_classes))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(LEARNING_RATE), loss)
    return model


def engine(inputs, hidden, classes, extra):
    from training import in_the_engine

    from mlp_overlap.engine.task import Task
    from mlp_overlap.plans import load_plan, settings_of

    plan = load_plan(
        bayes_error=0.2, classes=classes, irrelevant_features=inputs - 2, replicates=NETWORKS,
        train_size=ROWS, val_size=1, test_size=1, epochs=EPOCHS, checkpoints=1, model=build,
    )  # fmt: skip
    task = Task.of(plan, settings_of(plan)[0], hidden_units=hidden, extra=extra)
    return in_the_engine(task)[0].per(NETWORKS * EPOCHS)


def samples(inputs, classes):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(NETWORKS, ROWS, inputs)).astype(np.float32)
    return x, rng.integers(classes, size=(NETWORKS, ROWS))


def stock_fit(inputs, hidden, classes, extra):
    model, (x, y) = build(inputs, classes, hidden, extra), samples(inputs, classes)
    return least(lambda: model.fit(x[0], y[0], ROWS, 20, verbose=0)).per(20)


def jax_vmap(inputs, hidden, classes, extra):
    import jax
    import optax

    models = [build(inputs, classes, hidden, extra) for _ in range(NETWORKS)]
    model, optimizer = models[0], optax.adam(LEARNING_RATE, eps=1e-7)

    def loss(weights, others, x, y):
        logits, others = model.stateless_call(weights, others, x, training=True)
        return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean(), others

    def member(weights, others, x, y):
        def step(_, state):
            weights, others, memory = state
            gradients, others = jax.grad(loss, has_aux=True)(weights, others, x, y)
            updates, memory = optimizer.update(gradients, memory)
            return optax.apply_updates(weights, updates), others, memory

        return jax.lax.fori_loop(0, EPOCHS // 4, step, (weights, others, optimizer.init(weights)))

    stacks = [
        [np.stack(values) for values in zip(*(getattr(m, kind) for m in models), strict=True)]
        for kind in ("trainable_variables", "non_trainable_variables")
    ]
    train, data = jax.jit(jax.vmap(member)), samples(inputs, classes)
    return least(lambda: jax.block_until_ready(train(*stacks, *data))).per(NETWORKS * (EPOCHS // 4))


CASES = [(*shape, extra) for shape in SHAPES for extra in EXTRAS]
PEERS = {"stock_fit": "tensorflow", "jax_vmap": "jax"}


def main():
    theirs = [
        json.loads(run(__file__, peer, env={"KERAS_BACKEND": backend}).output)
        for peer, backend in PEERS.items()
    ]
    print("Times are µs per network-epoch. Ratios are of elapsed time, then of processor time.\n")
    header("Shape", "With", "Engine", *PEERS)
    for (inputs, hidden, classes, extra), *peers in zip(CASES, *theirs, strict=True):
        ours = engine(inputs, hidden, classes, extra)
        cells = [compared(Seconds(*peer), ours) for peer in peers]
        row(f"{inputs}–{hidden}–{hidden}–{classes}", extra, f"{1e6 * ours.elapsed:,.0f}", *cells)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps([globals()[sys.argv[1]](*case) for case in CASES]))
    else:
        main()
