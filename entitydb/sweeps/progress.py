"""Tell standard error how far a sweep has come, and which runs fail."""

import sys
import time

from rich import progress
from rich.console import Console

from entitydb.schema.display import clipped
from entitydb.schema.interop.notebook import namespace
from entitydb.sweeps.grid import Run
from entitydb.sweeps.running import Outcome

_MOST_FAILURES_SHOWN = 10
_REFRESH_SECONDS, _LOG_SECONDS = 0.2, 30
_ESTIMATE_SECONDS = 24 * 3600  # how far back the pace is judged from; one run may take hours


class Status:
    """Counts a sweep's finished runs, and shows the count.

    On a terminal or in a notebook one line is refreshed. A log gets a line now and then.
    """

    def __init__(self, total: int) -> None:
        self.total = total
        self.done = self.reused = self.failed = 0
        self.first_error: str | None = None
        self.doubt: str | None = None
        self._live = sys.stderr.isatty() or bool(namespace())
        self._started = self._shown_at = time.monotonic()
        self._traced = False
        self._bar = _bar(self._live)
        self._task = self._bar.add_task("", total=total)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def count(self, run: Run, outcome: Outcome) -> None:
        self.done += 1
        self.doubt = self.doubt or outcome.doubt
        if outcome.reused:
            self.reused += 1
            self._bar.tasks[0].completed += 1  # not `advance`, as it says nothing of the pace
        else:
            self._bar.advance(self._task)
        if outcome.error is not None:
            self._fail(run, outcome)

    def _fail(self, run: Run, outcome: Outcome) -> None:
        self.failed += 1
        self.first_error = self.first_error or outcome.error
        self._bar.update(self._task, description=f" ({self.failed:,} failed)")
        if self.failed <= _MOST_FAILURES_SHOWN:
            lines = [f"The run {run} failed. {outcome.error}"]
            if outcome.trace and not self._traced:
                lines = [*outcome.trace.splitlines(), *lines]
                self._traced = True
            self._bar.console.out(*(clipped(line, 2000) for line in lines), sep="\n")

    def refresh(self) -> None:
        if time.monotonic() - self._shown_at < (_REFRESH_SECONDS if self._live else _LOG_SECONDS):
            return
        self._shown_at = time.monotonic()
        if self._live:
            self._bar.start()  # only now, so that a quick sweep shows none
            self._bar.refresh()
        else:
            self._bar.console.print(self._bar)

    def erase(self) -> None:
        self._bar.live.stop()


def _bar(live: bool) -> progress.Progress:
    columns: list[str | progress.ProgressColumn] = [
        "{task.completed:,} of {task.total:,} runs{task.description} in",
        progress.TimeElapsedColumn(),
        "with",
        progress.TimeRemainingColumn(),
        "left",
    ]
    if live:
        columns.insert(0, progress.BarColumn(20))
    return progress.Progress(
        *columns,
        # Rich's own display for Jupyter needs ipywidgets. A notebook can redraw a line of text.
        console=Console(stderr=True, force_terminal=live, force_jupyter=False, highlight=False),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
        speed_estimate_period=_ESTIMATE_SECONDS,
    )
