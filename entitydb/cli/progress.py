"""Progress on standard error, shown only if that is a terminal and erased when the work ends."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from entitydb.history.loading import Progress

_REFRESH_SECONDS = 0.1


@contextmanager
def tick_bar(start: int, stop: int) -> Iterator[Callable[[], None]]:
    """Yield the function that counts a tick."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("tick"),
        progress.MofNCompleteColumn(),
        progress.BarColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,  # a thread of its own would write over a debugger's prompt
        redirect_stdout=sys.stdout.isatty(),  # else a game's print() would leave its pipe
    )
    task = bar.add_task("", completed=start, total=stop)
    refreshed = 0.0

    def advance() -> None:
        nonlocal refreshed
        bar.advance(task)
        if time.monotonic() - refreshed > _REFRESH_SECONDS:
            bar.refresh()
            refreshed = time.monotonic()

    with bar:
        yield advance


@contextmanager
def row_counter(doing: str, counting: bool = True) -> Iterator[Progress]:
    """Yield the function that counts rows. The clock keeps moving through one long statement."""
    if not sys.stderr.isatty():
        yield lambda _table, _rows: None
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn("line"),  # in ASCII, which every terminal has
        progress.TextColumn(doing + (": {task.completed:,} rows" if counting else "")),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("", total=None)
    with bar:
        yield lambda _table, rows: bar.advance(task, rows)
