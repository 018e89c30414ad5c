"""Show progress on standard error. Rich is slow to import, so only a bar that is shown does."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from entitydb.schema.interop.notebook import namespace

_REFRESH_SECONDS, _LOG_SECONDS = 0.2, 30
_ESTIMATE_SECONDS = 24 * 3600  # how far back the pace is judged from; one step may take hours


class Bar:
    """One line, which a terminal or a notebook redraws. A log gets a copy now and then."""

    def __init__(self, text: str, total: float, done: float = 0, lasting: bool = False) -> None:
        """`text` is a format string over Rich's `task`. Only a `lasting` line stays at the end."""
        from rich import progress
        from rich.console import Console

        self._live, self._lasting = sys.stderr.isatty() or bool(namespace()), lasting
        self._shown_at = time.monotonic()
        # Rich's own display for Jupyter needs ipywidgets. A notebook can redraw a line of text.
        console = Console(
            stderr=True, force_terminal=self._live, force_jupyter=False, highlight=False
        )
        self.rich = progress.Progress(
            *[progress.BarColumn(20)] * self._live,
            *(f"{text} in", progress.TimeElapsedColumn()),
            *("with", progress.TimeRemainingColumn(), "left"),
            console=console,
            transient=not lasting,
            auto_refresh=False,  # a thread of its own would write over a debugger's prompt
            # Else what a game prints would leave its pipe.
            redirect_stdout=self._live and sys.stdout.isatty(),
            redirect_stderr=False,
            speed_estimate_period=_ESTIMATE_SECONDS,
        )
        self.task = self.rich.add_task("", completed=done, total=total)  # type: ignore[arg-type]

    def open(self) -> None:
        """Draw the line at once, and again at the first step, where it can be redrawn."""
        if self._live:
            self.rich.start()
            self._shown_at -= _REFRESH_SECONDS

    def is_due(self) -> bool:
        return time.monotonic() - self._shown_at >= (
            _REFRESH_SECONDS if self._live else _LOG_SECONDS
        )

    def show(self) -> None:
        self._shown_at = time.monotonic()
        if self._live:
            self.rich.start()
            self.rich.refresh()
        else:
            self.rich.console.print(self.rich)

    def close(self) -> None:
        if self._lasting:
            self.show()
        self.rich.live.stop()


@contextmanager
def counting_ticks(start: int, stop: int, lasting: bool) -> Iterator[Callable[[], None]]:
    """Yield the function that counts a tick."""
    bar = Bar("tick {task.completed:,}/{task.total:,}", stop, start, lasting)

    def advance() -> None:
        bar.rich.advance(bar.task)
        if bar.is_due():
            bar.show()

    try:
        bar.open()
        yield advance
    finally:
        bar.close()


no_count = nullcontext(lambda: None)  # stands in for `counting_ticks`
