"""Step a world from a terminal: paced, with a progress bar, and stopping only between ticks."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from entitydb import World

_POLL_SECONDS = 0.1


def play(world: World, ticks: int, rate: float | None) -> int | None:
    """Run `ticks` ticks, at most `rate` a second. Return the signal that cut this short, if any."""
    with _deferred_signals() as received, _progress(world.tick, ticks) as advance:
        due = time.monotonic()
        try:
            for _ in range(ticks):
                while not received and (wait := due - time.monotonic()) > 0:
                    time.sleep(min(wait, _POLL_SECONDS))
                if received:
                    return received[0]
                world.step()
                advance()
                if rate is not None:  # a slow tick delays the rest; it causes no burst
                    due = max(due + 1 / rate, time.monotonic())
        except KeyboardInterrupt:
            return signal.SIGINT
    return None


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Note the first Ctrl-C or SIGTERM, so that the tick can finish. A second one abandons it."""
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) > 1:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _progress(start: int, ticks: int) -> Iterator[Callable[[], None]]:
    """Show a bar if standard error is a terminal. Yield the function that counts a tick."""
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
        auto_refresh=False,  # a drawing thread would write over a debugger's prompt
        redirect_stdout=sys.stdout.isatty(),  # else a game's print() would leave its pipe
    )
    task = bar.add_task("", completed=start, total=start + ticks)
    drawn = 0.0

    def advance() -> None:
        nonlocal drawn
        bar.advance(task)
        if time.monotonic() - drawn > _POLL_SECONDS:
            bar.refresh()
            drawn = time.monotonic()

    with bar:
        yield advance
