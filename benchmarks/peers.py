"""The same training as other tools do it. `training.py` runs each in a process of its own.

Each takes standardised inputs `x` (members, samples, inputs), labels `y`, the initial weights
`w0`, `w1` and so on, and `orders`, the order of the rows in each epoch. All use sigmoid units,
softmax cross-entropy and Adam. Slow tools train only a slice: fewer members, or fewer epochs.
"""

import json
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from timing import least

LEARNING_RATE = 0.005


def jax_ensemble(x, y, weights, orders, batch, threads=1):
    import jax
    import jax.numpy as jnp
    import optax

    optimizer = optax.adam(LEARNING_RATE, eps=1e-7)
    n = x.shape[1]
    whole = n - n % batch

    def loss(p, x, targets):
        for kernel, biases in zip(p[:-2:2], p[1:-2:2], strict=True):
            x = jax.nn.sigmoid(x @ kernel + biases)
        return optax.softmax_cross_entropy(x @ p[-2] + p[-1], targets).mean()

    def step(state, rows):
        updates, memory = optimizer.update(jax.grad(loss)(state[0], *rows), state[1])
        return (optax.apply_updates(state[0], updates), memory), None

    def member(p, x, targets, orders):
        def epoch(state, order):
            if batch == n:
                return step(state, (x, targets))
            batches, rest = order[:whole].reshape(-1, batch), order[whole:]
            state, _ = jax.lax.scan(step, state, (x[batches], targets[batches]))
            return step(state, (x[rest], targets[rest])) if len(rest) else (state, None)

        (p, _), _ = jax.lax.scan(epoch, (p, optimizer.init(p)), orders)
        return loss(p, x, targets)

    ensemble = jax.jit(jax.vmap(member, in_axes=(0, 0, 0, None)))
    data, orders = (weights, x, jax.nn.one_hot(y, weights[-1].shape[1])), jnp.asarray(orders)
    shares = [
        jax.tree.map(lambda a, some=some: jnp.asarray(a[some]), data)
        for some in np.array_split(np.arange(len(x)), threads)
    ]
    with ThreadPoolExecutor(threads) as pool:

        def train():
            return np.concatenate([*pool.map(lambda s: np.asarray(ensemble(*s, orders)), shares)])

        return least(train), train(), len(orders)


def jax_on_two_threads(*arguments):
    return jax_ensemble(*arguments, threads=2)


def stock_keras(x, y, weights, orders, batch):
    import keras

    *hidden, classes = (biases.shape[1] for biases in weights[1::2])
    layers = [keras.layers.Dense(units, "sigmoid") for units in hidden]
    layers.append(keras.layers.Dense(classes, "softmax"))
    model = keras.Sequential([keras.Input(x.shape[2:]), *layers])
    model.set_weights([w[0] for w in weights])
    model.compile(keras.optimizers.Adam(LEARNING_RATE), "sparse_categorical_crossentropy")

    half = slice_of(len(orders)) // 2  # The first half warms it up.
    seconds = least(lambda: model.fit(x[0], y[0], batch, half, verbose=0), times=1)
    return seconds.per(0.5), [model.test_on_batch(x[0], y[0])], 2 * half


def scikit_learn(x, y, weights, orders, batch):
    from joblib import Parallel, delayed
    from sklearn.neural_network import MLPClassifier

    def fit(member):
        warnings.simplefilter("ignore")
        model = MLPClassifier(
            [b.shape[1] for b in weights[1:-1:2]], "logistic", alpha=0, batch_size=batch,
            learning_rate_init=LEARNING_RATE, max_iter=len(orders), n_iter_no_change=len(orders),
            epsilon=1e-7, random_state=member,
        )  # fmt: skip
        probabilities = model.fit(x[member], y[member]).predict_proba(x[member])
        return -np.log(probabilities[np.arange(len(y[member])), y[member]]).mean()

    with Parallel(n_jobs=2) as parallel:

        def train():
            return parallel(delayed(fit)(member) for member in range(min(len(x), 4)))

        # Its processor time is spent in other processes.
        return least(train, times=1)._replace(processor=np.nan), train(), len(orders)


def slice_of(epochs):
    return min(epochs, 40)


if __name__ == "__main__":
    peer, data = globals()[sys.argv[1]], np.load(sys.argv[2])
    layers = [data[f"w{index}"] for index in range(len(data) - 4)]
    seconds, losses, epochs = peer(data["x"], data["y"], layers, data["orders"], int(data["batch"]))
    report = {"each": seconds.per(len(losses) * epochs), "epochs": epochs}
    print(json.dumps(report | {"losses": np.asarray(losses).tolist()}))
