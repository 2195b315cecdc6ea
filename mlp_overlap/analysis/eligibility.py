"""Which networks can be looked into and shrunk."""

from mlp_overlap._core.errors import InputError
from mlp_overlap.models.architecture import Architecture
from mlp_overlap.models.candidate import Candidate
from mlp_overlap.models.perceptron import Perceptron


def check_inspectable(candidate: Candidate, n_features: int, n_classes: int) -> None:
    _check("analyze", candidate)


def check_shrinkable(candidate: Candidate, n_features: int, n_classes: int) -> None:
    _check("shrink", candidate)


def _check(job: str, candidate: Candidate) -> None:
    if candidate.model:
        raise InputError(f"{job} cannot take the model {candidate.model.reference}.")


def as_perceptron(architecture: Architecture) -> Perceptron:
    assert isinstance(architecture, Perceptron)
    return architecture
