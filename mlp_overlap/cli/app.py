"""The commands and their options. Each imports its work late, so that `--help` is instant."""

from pathlib import Path
from typing import Any

from cyclopts import App, Parameter

import mlp_overlap
from mlp_overlap.cli.options import PlanGroup, ProblemGroup, RunGroup, given

app = App(
    name="mlp-overlap",
    help="Tune a network's size, or take a large one and tune how long it trains?",
    default_parameter=Parameter(negative=(), show_default=False),
    help_format="plaintext",
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)


@app.command(sort_key=0)
def sweep(*, plan: PlanGroup = None, problem: ProblemGroup = None, run: RunGroup = None) -> Any:
    """Compare tuning the size with tuning the duration, on generated problems."""
    return mlp_overlap.sweep(**given(plan, problem, run))


@app.command(sort_key=1)
def table(
    *,
    data: Path | None = None,
    target: str | None = None,
    group: str | None = None,
    drop: str | None = None,
    keep: str | None = None,
    categories: str | None = None,
    decimal: str | None = None,
    register: str | None = None,
    shrink: bool | None = None,
    upload_rows: bool | None = None,
    plan: PlanGroup = None,
    run: RunGroup = None,
) -> Any:
    """Make the comparison on your own CSV or Parquet file, and log a model ready to serve.

    Parameters
    ----------
    data
        The file.
    target
        The column to predict: its name, or its number from 1.
    group
        A column whose equal values mark rows that must stay in one split.
    drop
        Columns to leave out, such as a,b.
    keep
        Columns to use although they would be left out.
    decimal
        The decimal mark, where the file leaves it in doubt.
    register
        Put the model in the registry under this name.
    shrink
        Log the fewest hidden units that reproduce the model's outputs.
    upload_rows
        Store the file's rows in MLflow, and use some as the model's example.
    """
    reading = {"group": group, "drop": drop, "keep": keep, "decimal": decimal}
    reading["categories"] = categories
    logging = {"register": register, "shrink": shrink, "upload_rows": upload_rows}
    options: dict[str, Any] = given(plan, run) | reading | logging
    return mlp_overlap.table(data, target, **options)


@app.command(sort_key=2)
def analyze(*, plan: PlanGroup = None, problem: ProblemGroup = None, run: RunGroup = None) -> Any:
    """Look inside the hidden layer: its statistics, bias and variance, and shrinking."""
    return mlp_overlap.analyze(**given(plan, problem, run))


@app.command(sort_key=3)
def train(
    *,
    dataset: str | None = None,
    setting: int | None = None,
    shrink: bool | None = None,
    plan: PlanGroup = None,
    problem: ProblemGroup = None,
    run: RunGroup = None,
) -> Any:
    """Train one width on one setting, and log its Keras model.

    Parameters
    ----------
    dataset
        Train on the rows that the run with this id tracked.
    setting
        The number of the setting, where the plan or the dataset has several.
    shrink
        Log the fewest hidden units that reproduce the network's outputs.
    """
    options = given(plan, problem, run)
    return mlp_overlap.train(dataset=dataset, setting=setting, shrink=shrink, **options)


@app.command(sort_key=4)
def generate(*, plan: PlanGroup = None, problem: ProblemGroup = None, run: RunGroup = None) -> Any:
    """Draw a plan's samples and track them as datasets."""
    return mlp_overlap.generate(**given(plan, problem, run))


@app.command(sort_key=5)
def design(
    plan_file: Path = Path("problem.yaml"), /, *, port: int = 0, no_browser: bool = False
) -> None:
    """Draw a two-dimensional problem in the browser.

    Parameters
    ----------
    plan_file
        The plan to open and save. The default is problem.yaml.
    port
        The port to listen on. The default is any free one.
    no_browser
        Only print the address.
    """
    from mlp_overlap.designer.server import serve

    serve(plan_file, port, open_browser=not no_browser)
