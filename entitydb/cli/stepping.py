"""Step a world from a terminal: paced, with a progress bar, and stopping only between ticks."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from entitydb import World
from entitydb.cli.progress import tick_bar
from entitydb.world.until import holds

_POLL_SECONDS = 0.1


class Ending(NamedTuple):
    """What ended a run, other than its number of ticks."""

    signal: int | None = None
    until: bool = False


def play(world: World, ticks: int, rate: float | None, until: str | None) -> Ending:
    """Run `ticks` ticks, at most `rate` a second, or fewer if the query `until` comes true."""
    with _deferred_signals() as received, tick_bar(world.tick, world.tick + ticks) as advance:
        due = time.monotonic()
        try:
            for _ in range(ticks):
                while not received and (wait := due - time.monotonic()) > 0:
                    time.sleep(min(wait, _POLL_SECONDS))
                if received:
                    return Ending(received[0])
                world.step()
                advance()
                if until is not None and holds(world, until):
                    return Ending(until=True)
                if rate is not None:  # a slow tick delays the rest; it causes no burst
                    due = max(due + 1 / rate, time.monotonic())
        except KeyboardInterrupt:
            return Ending(signal.SIGINT)
    return Ending()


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
