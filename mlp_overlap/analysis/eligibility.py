"""Which networks can be looked into and shrunk: perceptrons, and users' models that are such."""

from dataclasses import replace
from functools import lru_cache
from itertools import pairwise, product
from typing import get_args

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap._core.errors import InputError
from mlp_overlap.models.architecture import Architecture
from mlp_overlap.models.built import Built
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.models.kinds import architecture_of
from mlp_overlap.models.network import Network
from mlp_overlap.models.perceptron import Perceptron
from mlp_overlap.plans.fields import Activation, Loss


def check_shrinkable(candidate: Candidate, n_features: int, n_classes: int) -> None:
    _checked("shrink", candidate, n_features, n_classes)


def check_inspectable(candidate: Candidate, n_features: int, n_classes: int) -> None:
    width = _checked("analyze", candidate, n_features, n_classes).hidden_units
    if candidate.model and width != candidate.hidden_units:
        raise InputError(
            f"analyze cannot take the model {candidate.model.reference}. It looks into the last "
            f"hidden layer, which has {width} units when hidden_units is {candidate.hidden_units}."
        )


def _checked(job: str, candidate: Candidate, n_features: int, n_classes: int) -> Perceptron:
    if shape := _equivalent(architecture_of(candidate, n_features, n_classes)):
        return shape
    assert candidate.model
    raise InputError(
        f"{job} cannot take the model {candidate.model.reference}. It takes a plain stack of Dense "
        "layers with biases, whose hidden layers are all sigmoid, all tanh or all relu. Dropout "
        "and regularisers may be added, but no other layers."
    )


def as_perceptron(architecture: Architecture) -> Perceptron:
    """Return the perceptron that computes what an architecture that passed the checks does."""
    shape = _equivalent(architecture)
    assert shape
    return shape


def plain_weights(architecture: Architecture, weights: FloatArray) -> FloatArray:
    """Lay one network's weights out as `as_perceptron(architecture)` takes them."""
    if isinstance(architecture, Built):
        return _laid_out(architecture, as_perceptron(architecture), weights)
    return weights


def plain_network(network: Network) -> Network:
    if isinstance(network.architecture, Perceptron):
        return network
    weights = plain_weights(network.architecture, network.weights)
    return replace(network, architecture=as_perceptron(network.architecture), weights=weights)


@lru_cache(maxsize=64)
def _equivalent(architecture: Architecture) -> Perceptron | None:
    """Find it by its outputs, so that it does not matter how the model was put together."""
    if isinstance(architecture, Perceptron):
        return architecture
    assert isinstance(architecture, Built)
    shapes = [tuple(variable.shape) for variable in architecture.model.weights]
    widths = tuple(shape[-1] for shape in shapes[:-2:2] if shape)
    sizes = architecture.n_features, *widths, architecture.head.n_values
    if shapes != [s for i, u in pairwise(sizes) for s in ((i, u), (u,))]:
        return None
    rows, state = architecture.probe()
    x = np.vstack([np.transpose(rows), np.ones(len(rows), np.float32)])
    weights = np.concatenate(state[:2]) + np.float32(0.01)  # Biases start at zero.
    theirs = architecture.outputs(architecture.logits(weights, x))
    for activation, loss in product(get_args(Activation), get_args(Loss)):
        shape = Perceptron(sizes[0], widths, architecture.n_classes, activation, loss)
        ours = shape.outputs(shape.logits(_laid_out(architecture, shape, weights), x))
        if np.allclose(ours, theirs, atol=1e-4):
            return shape
    return None


def _laid_out(built: Built, shape: Perceptron, weights: FloatArray) -> FloatArray:
    layers = built.arrays(weights)
    if built.head.n_values == 1:  # One logit is the second of two, of which the first is zero.
        layers[-2:] = [np.concatenate([0 * part, part], axis=-1) for part in layers[-2:]]
    return shape.flatten(layers)
