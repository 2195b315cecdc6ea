"""Choose the architecture that a candidate describes."""

from functools import lru_cache

from mlp_overlap.models.architecture import Architecture
from mlp_overlap.models.built import Built
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.models.perceptron import Perceptron


def architecture_of(candidate: Candidate, n_features: int, n_classes: int) -> Architecture:
    if candidate.model:
        return built_from(candidate, n_features, n_classes)
    widths = (candidate.hidden_units,) * candidate.hidden_layers if candidate.hidden_units else ()
    loss = candidate.loss or "cross_entropy"
    return Perceptron(n_features, widths, n_classes, candidate.activation, loss)


def built_from(candidate: Candidate, n_features: int, n_classes: int) -> Built:
    """Candidates that differ only in how they are trained share one, and so a compiled loop."""
    assert candidate.model
    essence = Candidate(
        candidate.hidden_units,
        loss=candidate.loss,
        model=candidate.model,
        arguments=candidate.arguments,
    )
    return _built(essence, n_features, n_classes, candidate.model.token)


@lru_cache(maxsize=256)
def _built(candidate: Candidate, n_features: int, n_classes: int, token: str) -> Built:
    return Built(candidate, n_features, n_classes)
