"""What the engine needs to know about a kind of network.

Arrays have the member of a population as their first axis and, where they have samples, those as
their last. Inputs are (members, n_features + 1, n_samples) and end with a row of ones. Targets
are one-hot, (members, n_classes, n_samples).
"""

from typing import Any, NamedTuple, Protocol

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.models.candidate import Candidate


class State(NamedTuple):
    """All that a network carries from one step to the next, as three flat arrays.

    Its weights are the `trainable` ones followed by the `fixed` ones, which no optimizer moves:
    frozen layers, and the statistics of batch normalisation. `seeds` drive layers like dropout.
    """

    trainable: Any
    fixed: Any
    seeds: Any


class Evaluation(NamedTuple):
    """The `outputs` for each class, each sample's loss, and what regularisers add to the mean."""

    outputs: Any
    losses: Any
    penalty: Any


class Architecture(Protocol):
    """Equal architectures share a compiled training loop."""

    def __hash__(self) -> int: ...

    @property
    def n_features(self) -> int: ...

    @property
    def hidden_units(self) -> int: ...

    @property
    def n_classes(self) -> int: ...

    @property
    def n_weights(self) -> int: ...

    @property
    def n_activations(self) -> int:
        """About how many values the hidden layers compute for one sample."""

    @property
    def mixes_rows(self) -> bool:
        """Whether a row may affect a step even if its loss counts for nothing."""

    @property
    def decays(self) -> FloatArray:
        """1 for each trainable weight that weight decay shrinks, and 0 for the others."""

    def new_optimizer(self) -> Any:
        """Make the Keras optimizer that it brings along, if it does."""

    def start(self, candidate: Candidate, seed: int, replicate: int) -> State:
        """Draw one replicate's first state."""

    def gradients(self, state: State, x: Any, targets: Any, shares: Any) -> tuple[Any, State]:
        """Differentiate the sum of the samples' losses, each times its share, in TensorFlow.

        Also return the state that the forward pass leaves.
        """

    def constrained(self, trainable: Any) -> Any:
        """Put weights that an optimizer has moved back within their constraints, in TensorFlow."""

    def evaluate(self, weights: Any, x: Any, targets: Any) -> Evaluation:
        """Run in inference mode, in TensorFlow."""

    def logits(self, weights: FloatArray, x: FloatArray) -> FloatArray:
        """Run one network, with no axis of members. Return (n_classes, n_samples)."""

    def outputs(self, logits: FloatArray) -> FloatArray:
        """Turn logits into an output between 0 and 1 for each class."""

    def keras_layers(self, weights: FloatArray) -> list[Any]:
        """Return built layers that lead from standardised rows to one network's outputs."""
