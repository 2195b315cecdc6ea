import numpy as np
import pytest

from mlp_overlap.analysis.shrinking import TOLERANCE, Shrinker, drift, shrink
from mlp_overlap.analysis.subsets import NestedFits
from mlp_overlap.models.network import Network, Scaling
from mlp_overlap.models.perceptron import Perceptron

pytestmark = pytest.mark.filterwarnings("error")

X, FRESH = np.random.default_rng(0).normal(5, 2, (2, 2000, 6))


def random_network(units, classes=2, activation="tanh", loss="cross_entropy", scale=1.0):
    shape = Perceptron(X.shape[1], (units,) if units else (), classes, activation, loss)
    return Network(shape, shape.initial_weights(scale, 0, 0), Scaling.of(X))


def three_needed_units(classes, activation, loss):
    """Each reads an input of its own, and pushes the classes apart."""
    shape = Perceptron(X.shape[1], (3,), classes, activation, loss)
    top = 2 * (-1.0) ** np.add.outer(range(3), range(classes))
    layers = [2 * np.eye(X.shape[1], 3), np.zeros(3), top, np.zeros(classes)]
    return Network(shape, shape.flatten(layers), Scaling.of(X))


def padded(network):
    """The same function, with each unit three times over and five constant ones."""
    shape = network.architecture
    kernel, biases, top, offsets = shape.layers(network.weights)
    wide = random_network(3 * shape.hidden_units + 5, shape.n_classes, shape.activation, shape.loss)
    layers = [
        np.hstack([kernel, kernel, kernel, np.zeros((len(kernel), 5))]),
        np.concatenate([biases, biases, biases, np.ones(5)]),
        np.vstack([top / 3, top / 3, top / 3, np.zeros((5, shape.n_classes))]),
        offsets,
    ]
    return Network(wide.architecture, wide.architecture.flatten(layers), network.scaling)


def test_nested_fits_match_elimination_done_the_slow_way():
    rng = np.random.default_rng(1)
    predictors = rng.normal(size=(7, 7)) @ rng.normal(1, 1, (7, 5000))
    targets = rng.normal(size=(2, 7)) @ predictors + rng.normal(size=(2, 5000))
    weights = rng.uniform(size=5000)

    def least_squares(kept):
        design = np.vstack([predictors[kept], np.ones(5000)]) * np.sqrt(weights)
        return np.linalg.lstsq(design.T, (targets * np.sqrt(weights)).T)[:2]

    fits, kept = NestedFits(predictors, targets, weights), list(range(7))
    while len(kept) > 1:
        rivals = ([unit for unit in kept if unit != dropped] for dropped in kept)
        kept = min(rivals, key=lambda rival: least_squares(rival)[1].sum())
        assert sorted(fits.order[: len(kept)]) == kept
        expected = least_squares(fits.order[: len(kept)])[0]
        # The ridge accounts for the gap.
        np.testing.assert_allclose(np.vstack(fits.fit(len(kept))), expected, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "relu"])
def test_duplicated_and_constant_units_go(activation, loss, classes):
    network = three_needed_units(classes, activation, loss)
    small = shrink(padded(network), X)
    assert small.architecture.hidden_units == 3
    np.testing.assert_allclose(small.outputs(FRESH), network.outputs(FRESH), atol=1e-4)


def test_it_keeps_the_fewest_units_within_the_tolerance():
    network = random_network(40, 3, "sigmoid")
    kept, shrinker = shrink(network, X).architecture.hidden_units, Shrinker(network, X)
    drifts = [drift(shrinker.keep(k).outputs(X), network.outputs(X)) for k in range(1, kept + 1)]
    allowed = TOLERANCE * (1 - 3 * np.arange(1, kept + 1) / len(X))
    assert 1 < kept < 40
    assert (drifts <= allowed).tolist() == [False] * (kept - 1) + [True]


def test_a_few_rows_are_not_merely_interpolated():
    network = random_network(60, scale=3.0)
    assert shrink(network, X[:8]) is network


def test_more_classes_do_not_dilute_the_drift():
    moved = np.zeros((50, 10))
    moved[:2] = [[0.1], [-0.1]]
    assert drift(moved, 0 * moved) == drift(moved[:2], 0 * moved[:2]) == pytest.approx(0.1)


def test_there_may_be_nothing_to_shrink():
    diverged = random_network(4)
    diverged.weights[0] = np.nan
    for network in (random_network(0), random_network(1), diverged):
        assert shrink(network, X) is network


def test_a_layer_of_constants_keeps_one_unit():
    network = random_network(9)
    network.weights[: 9 * 7] = 0
    small = shrink(network, X)
    assert small.architecture.hidden_units == 1
    np.testing.assert_allclose(small.outputs(X), network.outputs(X), atol=1e-6)
