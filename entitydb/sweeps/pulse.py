"""Tell a sweep which tick a long run has reached, from whichever process the run is in."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

_SECONDS = 0.25  # between the pulses of one run. A shorter run sends none.


class Pulse(NamedTuple):
    """The tick that one run of one sweep is at."""

    sweep: str  # its parcel's token
    run: int  # its place in the plan
    tick: int


_LISTENERS: dict[str, Callable[[int, int], None]] = {}  # for the sweeps of this process


@contextmanager
def listening(sweep: str, listener: Callable[[int, int], None]) -> Iterator[None]:
    """Have a function called with each pulse's run and tick, on any thread."""
    _LISTENERS[sweep] = listener
    try:
        yield
    finally:
        del _LISTENERS[sweep]


def deliver(pulse: Pulse) -> None:
    """Hand a pulse to its sweep, if this process drives that."""
    if listener := _LISTENERS.get(pulse.sweep):
        listener(pulse.run, pulse.tick)


def pacemaker(sweep: str, run: int, send: Callable[[Pulse], object]) -> Callable[[int], None]:
    """Give the function to call with each tick. Now and then it sends one."""
    due = time.monotonic() + _SECONDS

    def beat(tick: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            send(Pulse(sweep, run, tick))
            due = time.monotonic() + _SECONDS

    return beat
