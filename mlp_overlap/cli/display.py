"""Results and errors as terminal text. Nothing that a user wrote is read as markup."""

import codecs
import io
import sys
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mlp_overlap._core.credentials import redact

_PLAIN_SIGNS = str.maketrans("−–×", "--x")


def write_any_text() -> None:
    """Keep output that is not Unicode, such as a pipe on Windows, from failing on a minus sign."""

    def spell_out(error: Any) -> tuple[str, int]:
        text = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
        return text.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("spell_out", spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell_out")


def show(result: Any, link: bool = True) -> None:
    if result is None:
        return
    console = Console(highlight=False, markup=False, emoji=False)
    for position, block in enumerate(result.blocks()):
        console.print()
        if isinstance(block, str):
            # Commands to copy, and lines in a log, stay in one piece.
            whole = any(mark in block for mark in (": ml", ":/", "\n")) or not console.is_terminal
            console.print(block, style="" if position else "bold", soft_wrap=whole)
        else:
            table = _table(block)
            table.width = console.measure(table, options=console.options.update_width(500)).maximum
            console.print(table, crop=False)
    if link and hasattr(result, "run_id"):
        console.print()
        if result.ui_command:
            console.print(f"Start the MLflow UI:  {result.ui_command}", soft_wrap=True)
        for title, url in result.links().items():
            console.print(f"{title + ':':<22}{url}", soft_wrap=True)
        if not result.links():
            console.print(f"The run's id: {result.run_id}")


def complain(message: str) -> None:
    print(redact(message), file=sys.stderr)


def _table(frame: Any) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        padding=(0, 0, 0, 1),
    )
    for name in frame.columns:
        words = name in {"verdict", "model", "name", "measure", "problem", "recipe"}
        table.add_column(Text(str(name)), justify="left" if words else "right", no_wrap=True)
    for row in frame.itertuples(index=False):
        table.add_row(*(Text(str(value)) for value in row))
    return table
