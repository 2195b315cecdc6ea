"""Tell the person waiting what is going on, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console


class Progress:
    """Notes, and one bar with the time left. It may be told things from any thread."""

    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(
            stderr=True, quiet=quiet, highlight=False, markup=False, emoji=False
        )
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TextColumn("elapsed,"),
            bars.TimeRemainingColumn(),
            bars.TextColumn("left"),
            console=self._console,
            refresh_per_second=4,
            speed_estimate_period=300,
            disable=quiet,
        )
        self._task = self._bar.add_task("", total=1, start=False)

    def note(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)

    def update(self, share_done: float) -> None:
        self._bar.update(self._task, completed=share_done)

    @contextmanager
    def bar(self, description: str) -> Iterator[None]:
        self._bar.reset(self._task, description=description)
        with self._bar:
            yield
            self.update(1)
