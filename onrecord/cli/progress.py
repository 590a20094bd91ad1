"""Shows how far a batch has come, on standard error, so that its results can be piped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from onrecord.cli.running import say

ROWS_A_LINE = 100


@contextmanager
def progress(doing: str, *, as_json: bool) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of the rows done and their total. A terminal gets a bar, and a log lines."""
    console = Console(stderr=True)

    def write_line(done: int, total: int) -> None:
        if done and done % ROWS_A_LINE == 0 and not as_json:
            say(f"{doing}: {done} of {total}", err=True)

    if not console.is_terminal:
        yield write_line
        return
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as bars:
        bar = bars.add_task(doing, total=None)
        yield lambda done, total: bars.update(bar, completed=done, total=total)
