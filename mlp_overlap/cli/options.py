"""The options that several commands share. The plan validates their values, not the parser."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from mlp_overlap.commands.options import RunOptions

Text = str | None


@dataclass(frozen=True, kw_only=True)
class ProblemOptions:
    """What is learnt.

    Parameters
    ----------
    problem
        grid, mixture, waveform, twonorm, ringnorm or ripley.
    bayes_error
        Overlaps as Bayes errors, such as 0.1,0.3. Sigma is solved for.
    sigma
        Overlaps as the standard deviation of each prototype.
    cells
        Cells on each axis of a grid, such as 4x4.
    classes
        Classes of a grid.
    empty_cells
        Empty cells of a random layout.
    layout_seed
        Seeds of random layouts. Several are pooled in one verdict.
    irrelevant_features
        Extra inputs that are pure noise.
    label_noise
        Share of labels replaced by another class.
    train_size
        Training points of each replicate.
    val_size
        Validation points, which guide every choice.
    test_size
        Test points, which guide none.
    """

    problem: Text = None
    bayes_error: Text = None
    sigma: Text = None
    cells: Text = None
    classes: Text = None
    empty_cells: Text = None
    layout_seed: Text = None
    irrelevant_features: Text = None
    label_noise: Text = None
    train_size: Text = None
    val_size: Text = None
    test_size: Text = None


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    """How it is learnt.

    Parameters
    ----------
    plan
        A YAML file, or default, quick, verley, overlearning or brad. Other options override it.
    replicates
        Independent draws of the samples and initial weights.
    seed
        Seed of the samples, the weights and the search.
    hidden_units
        Widths, such as 2,5,50, or a range to search, such as 2:50.
    trials
        Distinct widths to train from a range.
    epochs
        Passes over the training sample.
    checkpoints
        When to measure: a count (log-spaced), a list of epochs, or every:N.
    activation
        sigmoid, tanh or relu.
    loss
        cross_entropy (softmax outputs) or squared_error (sigmoid outputs).
    init_scale
        glorot, or a for initial weights uniform on ±a.
    optimizer
        adam, momentum or sgd.
    learning_rate
        The optimizer's step size.
    momentum
        Used by the optimizer momentum.
    weight_decay
        Decoupled weight decay, as in Keras.
    batch_size
        full, or the rows of a mini-batch.
    """

    plan: Text = None
    replicates: Text = None
    seed: Text = None
    hidden_units: Text = None
    trials: Text = None
    epochs: Text = None
    checkpoints: Text = None
    activation: Text = None
    loss: Text = None
    init_scale: Text = None
    optimizer: Text = None
    learning_rate: Text = None
    momentum: Text = None
    weight_decay: Text = None
    batch_size: Text = None


ProblemGroup = Annotated[
    ProblemOptions | None, Parameter(name="*", group=Group.create_ordered("Problem"))
]
PlanGroup = Annotated[PlanOptions | None, Parameter(name="*", group=Group.create_ordered("Plan"))]
RunGroup = Annotated[RunOptions | None, Parameter(name="*", group=Group.create_ordered("Run"))]


def given(*groups: Any) -> dict[str, Any]:
    """Merge the options that were given into the keywords of a command."""
    options = (item for group in groups if group for item in asdict(group).items())
    return {key: value for key, value in options if value is not None and value is not False}
