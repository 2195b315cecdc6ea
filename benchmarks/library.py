"""Time what other people's code calls: the monitor, the problems and the plugin.

python benchmarks/library.py
"""

import re
import subprocess
import sys
from statistics import median

import keras
import mlflow
import numpy as np
from sklearn.mixture import GaussianMixture
from timing import best_of, header, row, scratch, seconds_of

from mlp_overlap import BayesMonitor, GridProblem, MixtureProblem
from mlp_overlap.problems import NAMED
from mlp_overlap.problems.layouts import random_layout


def monitor_overhead(problem, n_samples, epochs):
    sample = problem.sample(n_samples, seed=0)

    def fit(monitored):
        layers = [keras.layers.Dense(50, "relu"), keras.layers.Dense(problem.n_classes, "softmax")]
        model = keras.Sequential([keras.Input((problem.n_features,)), *layers])
        model.compile("adam", "sparse_categorical_crossentropy")
        callbacks = [BayesMonitor(problem)] if monitored else []
        with mlflow.start_run():
            return seconds_of(
                lambda: model.fit(sample.x, sample.y, epochs=epochs, callbacks=callbacks, verbose=0)
            )

    # Pairs in alternating order, because a machine's speed drifts by more than the monitor adds.
    fit(True)
    pairs = [{m: fit(m) for m in (turn % 2 == 0, turn % 2 == 1)} for turn in range(10)]
    row(
        f"{problem.name}, {n_samples:,} samples, {epochs} epochs",
        f"{median(pair[False] for pair in pairs):.2f} s",
        f"{median(pair[True] / pair[False] for pair in pairs) - 1:+.1%}",
    )


def against_gaussian_mixture(problem, n):
    if isinstance(problem, GridProblem):
        mixture = MixtureProblem(problem.prototypes, problem.layout.ravel(), problem.sigma)
    else:
        mixture = problem
    peer = GaussianMixture(len(mixture.means), covariance_type="spherical", random_state=0)
    peer.weights_, peer.means_ = mixture.weights / mixture.weights.sum(), mixture.means
    peer.covariances_, peer.precisions_cholesky_ = mixture.sigma**2, 1 / mixture.sigma
    classes, x = np.eye(problem.n_classes)[mixture.labels], problem.sample(n, seed=0).x

    def their_posterior(x):
        return peer.predict_proba(x) @ classes

    assert np.allclose(their_posterior(x), problem.posterior(x))
    posterior = best_of(lambda: their_posterior(x)) / best_of(lambda: problem.posterior(x))
    both = best_of(lambda: their_posterior(peer.sample(n)[0])) / best_of(
        lambda: problem.sample(n, 0)
    )
    row(f"{problem.name}, {n:,} points", f"{posterior:.1f}×", f"{both:.1f}×")


def plugin_milliseconds():
    """Time the loading of the entry point, which `import mlflow` pays, in a fresh process."""
    code = (
        "import importlib.metadata as m, time\n"
        "load = m.EntryPoint.load\n"
        "def timed(point):\n"
        "    started, loaded = time.perf_counter(), load(point)\n"
        "    print(point.value, time.perf_counter() - started)\n"
        "    return loaded\n"
        "m.EntryPoint.load = timed\n"
        "import mlflow"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    return 1000 * float(re.search(r"mlp_overlap\S+ (\S+)", output)[1])


if __name__ == "__main__":
    with scratch():
        grid = GridProblem(random_layout((4, 4)), bayes_error=0.1)
        header("Ordinary fit", "Alone", "With BayesMonitor")
        monitor_overhead(grid, 500, 100)
        monitor_overhead(NAMED["waveform"](), 5000, 30)
        print()
        header("Against GaussianMixture", "Posteriors", "Sampling with posteriors")
        against_gaussian_mixture(grid, 1_000_000)
        against_gaussian_mixture(GridProblem(random_layout((30, 30), 5), sigma=0.02), 50_000)
        against_gaussian_mixture(NAMED["ripley"](), 1_000_000)
        against_gaussian_mixture(NAMED["ringnorm"](), 500_000)
        added = median(plugin_milliseconds() for _ in range(5))
        print(f"\nThe plugin adds {added:.1f} ms to import mlflow.")
