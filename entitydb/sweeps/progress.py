"""Tell standard error how far a sweep has come, and which runs fail."""

import sys
import time
from datetime import timedelta

from entitydb.schema.display import clipped, counted
from entitydb.schema.notebook import namespace
from entitydb.sweeps.grid import Run
from entitydb.sweeps.running import Outcome

_MOST_FAILURES_SHOWN = 10
_BAR = 20


class Tally:
    """On a terminal or in a notebook one line is redrawn. A log gets a line now and then."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.done = self.reused = self.failed = 0
        self.first_error: str | None = None
        self._live = sys.stderr.isatty() or bool(namespace())
        self._started = self._drawn = time.monotonic()
        self._width = 0
        self._traced = False

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def count(self, run: Run, outcome: Outcome) -> None:
        self.done += 1
        self.reused += outcome.reused
        if outcome.error is None:
            return
        self.failed += 1
        self.first_error = self.first_error or outcome.error
        if self.failed <= _MOST_FAILURES_SHOWN:
            self.erase()
            lines = [f"The run {run} failed. {outcome.error}"]
            if outcome.trace and not self._traced:
                lines, self._traced = [*outcome.trace.splitlines(), *lines], True
            print(*(clipped(line, 2000) for line in lines), sep="\n", file=sys.stderr)

    def draw(self) -> None:
        if time.monotonic() - self._drawn < (0.2 if self._live else 30):
            return
        self._drawn = time.monotonic()
        line = f"{self.done:,} of {counted(self.total, 'run')}"
        line += f" ({self.failed:,} failed)" * bool(self.failed) + f" in {_span(self.seconds)}"
        if made := self.done - self.reused:
            line += f", {_span(self.seconds / made * (self.total - self.done))} left"
        if self._live:
            line = f"[{'#' * (_BAR * self.done // self.total):<{_BAR}}] {line}".ljust(self._width)
            self._width = len(line)
        print("\r" * self._live + line, end="" if self._live else "\n", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
            self._width = 0


def _span(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
