"""Choose the architecture that a candidate describes."""

from mlp_overlap.models.architecture import Architecture
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.models.perceptron import Perceptron


def architecture_of(candidate: Candidate, n_features: int, n_classes: int) -> Architecture:
    widths = (candidate.hidden_units,) * candidate.hidden_layers if candidate.hidden_units else ()
    loss = candidate.loss or "cross_entropy"
    return Perceptron(n_features, widths, n_classes, candidate.activation, loss)
