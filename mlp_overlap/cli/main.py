"""Run one command, show its result or its one message, and exit."""

import os
import signal
import sys
import traceback
from collections.abc import Sequence
from typing import Any, NoReturn

from cyclopts import CycloptsError, UnknownOptionError

from mlp_overlap._core.credentials import redact
from mlp_overlap._core.errors import (
    AlreadyFinishedError,
    InputError,
    UnfinishedError,
    UserError,
)
from mlp_overlap.cli.app import FLAGS, app
from mlp_overlap.cli.display import complain, show, write_any_text
from mlp_overlap.cli.process import tune_process

_TRUTHS = {"true", "false", "yes", "no", "1", "0"}


def main() -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    write_any_text()
    tune_process()
    code = run(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    # All is saved by now. An orderly exit would wait for any training still in hand after an
    # interrupt, and always spends a second or two on unloading TensorFlow.
    os._exit(code)


def run(arguments: Sequence[str]) -> int:
    try:
        show(app(_tokens(arguments), exit_on_error=False, print_error=False))
    except AlreadyFinishedError as error:
        print(error)
    except (CycloptsError, InputError) as error:
        theirs = isinstance(error, UnknownOptionError) and "--model" in arguments
        hint = " Give your model's own arguments as --arguments 'name: value'." if theirs else ""
        complain(f"Error: {error}{hint}")
        return 2
    except (UserError, OSError) as error:
        if isinstance(error, UnfinishedError):
            show(error.result, link=False)
        complain(f"Error: {error}")
        return 1
    except KeyboardInterrupt as interrupt:
        complain(" ".join(["Stopped.", *getattr(interrupt, "__notes__", ())]))
        return 128 + (interrupt.args or (signal.SIGINT,))[0]  # type: ignore[no-any-return]
    except Exception:
        sys.stderr.write(redact(traceback.format_exc()))
        return 1
    return 0


def _tokens(arguments: Sequence[str]) -> list[str]:
    """Accept what `mlflow run` passes: `--workdir FOLDER`, underscores, and `--flag true`.

    MLflow starts us in the project's folder. The user's relative paths mean their own.
    """
    tokens: list[str] = []
    for argument in arguments:
        previous = tokens[-1] if tokens else None
        if previous == "--workdir":
            tokens.pop()
            os.chdir(argument)
        elif previous in FLAGS and argument.lower() in _TRUTHS:
            tokens[-1] += f"={argument}"
        elif argument.startswith("--"):
            name, equals, value = argument.partition("=")
            tokens.append(name.replace("_", "-") + equals + value)
        else:
            tokens.append(argument)
    return tokens


def _interrupt(number: int, frame: Any) -> None:
    """Treat SIGTERM as Ctrl-C. `mlflow run` sends it just after one, so clean-up ignores it."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise KeyboardInterrupt(number)
