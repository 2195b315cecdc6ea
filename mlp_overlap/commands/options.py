"""The keywords that the commands take. One with a description is also a command-line option.

The keys of a plan are described in `Plan`, which checks their values. A test holds them equal.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, TypeAlias, TypedDict, TypeVar

from mlp_overlap.plans.fields import Activation, Loss, Optimizer
from mlp_overlap.problems import Problem

T = TypeVar("T")

# One value, several, or the command line's spelling of them, such as "0.1,0.3".
Several: TypeAlias = T | Sequence[T] | str | None
Knobs = Mapping[str, Any] | str | None
Columns = str | Sequence[str] | None


class RunOptions(TypedDict, total=False):
    """Where and how a study runs, as opposed to what it studies."""

    experiment_name: Annotated[str | None, "The MLflow experiment to log to, created if need be."]
    experiment_id: Annotated[str | None, "The MLflow experiment to log to, by its id."]
    run_name: Annotated[str | None, "The name of the run in MLflow."]
    tags: Annotated[Mapping[str, str] | str | None, "Tags for the runs, such as team=risk,try=2."]
    nested: bool
    resume: Annotated[str | None, "Finish the run with this id, training nothing twice."]
    workers: Annotated[int | None, "Train on a local Dask cluster of this many processes."]
    scheduler: Annotated[str | None, "Train on the Dask cluster at this address."]
    quiet: Annotated[bool | None, "Show no progress."]


class TrainingKeys(TypedDict, total=False):
    """The keys of a plan that apply to generated problems and to tables alike."""

    format: int | None
    name: str | None
    replicates: int | str | None
    seed: int | str | None
    model: Callable[..., Any] | str | None
    arguments: Knobs
    hidden_units: Several[int]
    hidden_layers: Several[int]
    trials: int | str | None
    epochs: int | str | None
    checkpoints: Several[int] | Mapping[str, Any]
    activation: Activation | str | None
    loss: Loss | str | None
    init_scale: Several[float | str]
    optimizer: Several[Optimizer | str]
    learning_rate: Several[float]
    momentum: float | str | None
    weight_decay: Several[float]
    batch_size: int | str | None
    strategies: Sequence[str | Mapping[str, Sequence[Any]]] | None
    tune: Knobs
    metric: str | None


class ProblemKeys(TypedDict, total=False):
    """The keys of a plan that describe a generated problem and its samples."""

    problem: Problem | type[Problem] | str | None
    bayes_error: Several[float]
    sigma: Several[float]
    cells: Several[int | str | Sequence[int]]
    classes: int | str | None
    empty_cells: int | str | None
    layout_seed: Several[int]
    layout: Sequence[Any] | None
    prototypes: Sequence[Sequence[int]] | None
    bounds: Sequence[float | Sequence[float]] | None
    means: Sequence[Sequence[float]] | None
    labels: Several[int]
    weights: Several[float]
    spreads: Several[float]
    irrelevant_features: Several[int]
    label_noise: Several[float]
    train_size: Several[int]
    val_size: int | str | None
    test_size: int | str | None
    shared_test: bool | None


class StudyOptions(RunOptions, TrainingKeys, ProblemKeys, total=False):
    """What every command on generated problems takes."""


class Extending(TypedDict, total=False):
    extend: Annotated[
        str | None,
        "Go on from the finished run with this id, with more replicates, widths or strategies.",
    ]


class Shrinking(TypedDict, total=False):
    shrink: Annotated[bool | None, "Log the fewest hidden units that give the same outputs."]


class Reading(TypedDict, total=False):
    """How a table's columns are read."""

    group: Annotated[str | None, "A column whose equal values mark rows that must stay together."]
    drop: Annotated[Columns, "Columns to leave out, such as a,b."]
    keep: Annotated[Columns, "Columns to use although they would be left out."]
    categories: Annotated[Columns, "Columns to read as categories, such as shop codes."]
    decimal: Annotated[str | None, "The decimal mark, where the file leaves it in doubt."]


class SweepOptions(StudyOptions, Extending, total=False):
    pass


class TableOptions(Reading, Shrinking, Extending, RunOptions, TrainingKeys, total=False):
    register: Annotated[str | None, "Put the model in the registry under this name."]
    upload_rows: Annotated[bool | None, "Store the rows in MLflow, and use some as an example."]


class TrainOptions(StudyOptions, Shrinking, total=False):
    dataset: Annotated[str | None, "Train on the rows that the run with this id tracked."]
    setting: Annotated[int | None, "The number of the setting, where there are several."]
