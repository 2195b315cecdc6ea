"""Cut a trained network down to the fewest hidden units that reproduce its outputs."""

import math
from dataclasses import replace

import numpy as np

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.analysis.eligibility import as_perceptron, plain_network
from mlp_overlap.analysis.subsets import NestedFits
from mlp_overlap.models.network import Network

TOLERANCE = 0.025

_MOST_ACTIVATIONS = 2**24  # Past this, evenly spaced rows stand for the rest.
_LEAST_WEIGHT = 1e-3  # A row whose outputs are saturated must still stay on its side.
_FREEDOM_PER_UNIT = 3  # More than its one coefficient, because it was also picked from many.


def shrink(network: Network, x: FloatArray) -> Network:
    """Keep the fewest units whose outputs stay within `TOLERANCE` of the network's on `x`.

    Units are taken from the last hidden layer. `x` holds the raw training and validation inputs.
    Labels play no part. The network itself comes back if it has no unit to spare, or has diverged.
    """
    network = plain_network(network)
    if network.architecture.hidden_units < 2 or not network.is_finite:
        return network
    shrinker = Shrinker(network, x)
    return shrinker.keep(shrinker.fewest())


def drift(outputs: FloatArray, original: FloatArray) -> float:
    """Return the RMS gap between two (n_classes, n_samples) arrays of outputs.

    What one class loses another gains, so the squares are summed over classes and halved. For
    two classes that is their mean, and more classes do not dilute it.
    """
    return math.sqrt(((outputs - original) ** 2).sum(axis=0).mean() / 2)


class Shrinker:
    """A finite perceptron with any number of its hidden units, and its output layer refitted.

    The output layer is fitted to the whole network's logits. A row counts by how far its outputs
    would move with them, so the effort goes to the class boundaries.
    """

    def __init__(self, network: Network, x: FloatArray) -> None:
        shape = as_perceptron(network.architecture)
        self._network, self._shape = network, shape
        x = x[:: math.ceil(len(x) * shape.hidden_units / _MOST_ACTIVATIONS)]
        hidden = shape.activations(network.weights, network.scaling.inputs(x))
        logits = network.logits(x)
        self._outputs = shape.outputs(logits)
        if shape.loss == "cross_entropy":
            logits = logits - logits.mean(axis=0)  # Softmax ignores what the classes share.
        weights = (self._outputs * (1 - self._outputs)).sum(axis=0) + _LEAST_WEIGHT
        self._fits = NestedFits(hidden, logits, weights)
        self._hidden = hidden[self._fits.order]

    def keep(self, units: int) -> Network:
        """Return the network with its `units` most needed hidden units, at least one."""
        network = self._network
        if units == network.architecture.hidden_units:
            return network
        *earlier, kernel, biases, _, _ = self._shape.layers(network.weights)
        kept = self._fits.order[:units]
        shape = replace(self._shape, widths=(*self._shape.widths[:-1], units))
        weights = shape.flatten([*earlier, kernel[:, kept], biases[kept], *self._fits.fit(units)])
        return Network(shape, weights, network.scaling)

    def fewest(self) -> int:
        """Return the fewest units whose drift is within `TOLERANCE`."""
        width, rows = len(self._hidden), self._hidden.shape[1]
        for units in range(1, min(width, rows // _FREEDOM_PER_UNIT)):
            slopes, intercepts = (part.astype(np.float32) for part in self._fits.fit(units))
            logits = slopes.T @ self._hidden[:units] + intercepts[:, None]
            outputs = self._shape.outputs(logits)
            # A fit flatters the rows that it was made on. As in generalised cross-validation,
            # the allowance falls with the degrees of freedom that it used.
            if drift(outputs, self._outputs) <= TOLERANCE * (1 - _FREEDOM_PER_UNIT * units / rows):
                return units
        return width
