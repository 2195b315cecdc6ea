"""The commands and their options. Each imports its work late, so that `--help` is quick."""

import inspect
from pathlib import Path
from typing import Any, get_args

from cyclopts import App, Parameter

import mlp_overlap
from mlp_overlap.cli.options import options_of
from mlp_overlap.commands.options import StudyOptions, SweepOptions, TableOptions, TrainOptions

FLAGS = {"--no-browser"}  # The options that take no value. Each command adds its own.

app = App(
    name="mlp-overlap",
    help="Tune a network's size, or take a large one and tune how long it trains?",
    default_parameter=Parameter(negative=(), show_default=False),
    help_format="plaintext",
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)


def _add(name: str, summary: str, keywords: type, **leading: str) -> None:
    """Offer the package's function of this name as a command."""

    def command(**options: Any) -> Any:
        return getattr(mlp_overlap, name)(**{k: v for k, v in options.items() if v is not None})

    options = list(options_of(keywords, leading))
    command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    command.__annotations__ = {option.name: option.annotation for option in options}
    flags = (o.name for o in options if bool in get_args(get_args(o.annotation)[0]))
    FLAGS.update(f"--{flag.replace('_', '-')}" for flag in flags)
    app.command(command, name=name, help=summary, sort_key=len(list(app)))


_add(
    "sweep",
    "Compare tuning the size with tuning the duration, on generated problems.",
    SweepOptions,
)
_add(
    "table",
    "Make the comparison on your own file, and log a model that is ready to serve.",
    TableOptions,
    data="The file: text such as CSV, ARFF, Excel or Parquet. It may be compressed.",
    target="The column to predict: its name, or its number from 1.",
)
_add(
    "predict",
    "Write the rows of a file with the predictions of a model that table logged.",
    object,
    model="The model: models:/NAME/VERSION, runs:/RUN_ID/model or its folder.",
    data="The file of new rows, in any format that table reads. It needs no target.",
    output="The file to write: .csv or .parquet.",
)
_add(
    "analyze",
    "Look inside the hidden layer: its statistics, bias and variance, and shrinking.",
    StudyOptions,
)
_add("train", "Train one network on one setting, and log its Keras model.", TrainOptions)
_add("generate", "Draw a plan's samples and track them as datasets.", StudyOptions)


@app.command(sort_key=len(list(app)))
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
