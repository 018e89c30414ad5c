"""Progress on standard error, shown only if that is a terminal and erased when the work ends."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from entitydb.history.loading import Progress
from entitydb.world.progress import counting_ticks, no_count


def tick_bar(start: int, stop: int) -> AbstractContextManager[Callable[[], None]]:
    """Give a block the function that counts a tick."""
    return counting_ticks(start, stop, lasting=False) if sys.stderr.isatty() else no_count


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
