"""Times contenders in turns, and checks that they agree."""

import gc
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Protocol

FULL_SIZE = 100_000  # entities; the targets are stated for this size


class Disagreement(Exception):
    """Contenders computed different things, so their times cannot be compared."""


class Turn(NamedTuple):
    wall: float
    cpu: float | None
    whole: float
    """Wall time with the turn's own set-up and closing."""


class Running(Protocol):
    """A loaded contender, in this process or another."""

    def take_turn(self) -> Turn: ...
    def state(self) -> Any: ...
    def disk_bytes(self) -> int | None: ...
    def peak_bytes(self) -> int | None: ...


@dataclass(frozen=True)
class Simulation:
    """A contender that is loaded and ready to step."""

    step: Callable[[], object]
    state: Callable[[], Any]
    """What the work produced, for the race's check. It is asked for once, after the last turn."""
    cpu_seconds: Callable[[], float | None] = time.process_time
    """A clock that includes any server process, or gives None if that cannot be read."""
    disk_bytes: Callable[[], int | None] = lambda: None
    afresh: Callable[[], AbstractContextManager[object]] | None = None
    """Surrounds each step, for work that starts from nothing every time."""
    tidy: Callable[[], object] = lambda: None
    """Follows each turn, and is not timed."""

    def take_turn(self) -> Turn:
        if self.afresh:
            gc.collect()  # the last turn's world is not this one's cost
        entered = time.perf_counter()
        with (self.afresh or nullcontext)():
            cpu_before, started = self.cpu_seconds(), time.perf_counter()
            self.step()
            wall, cpu_after = time.perf_counter() - started, self.cpu_seconds()
        whole = time.perf_counter() - entered
        self.tidy()
        cpu = None if cpu_before is None or cpu_after is None else cpu_after - cpu_before
        return Turn(wall, cpu, whole)

    def peak_bytes(self) -> int | None:
        """Give the whole process's peak resident size, on Linux."""
        status = Path("/proc/self/status")  # not ru_maxrss, which starts at the parent's size
        if not status.exists():
            return None
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024


@dataclass(frozen=True)
class Contender:
    name: str
    simulation: AbstractContextManager[Running]
    needs: str | None = None
    """The module of a peer, without which this contender is skipped."""

    @property
    def installed(self) -> bool:
        return self.needs is None or find_spec(self.needs) is not None


@dataclass(frozen=True)
class Ratio:
    """One contender's time over another's, with any bound that is its target."""

    of: str
    to: str
    at_most: float | None = None
    whole: bool = False
    """Whether to count each turn's set-up."""


@dataclass(frozen=True)
class SpeedUp:
    """How many times as fast one contender is as another, with any bound that is its target."""

    of: str
    to: str
    at_least: float | None = None
    whole: bool = False


@dataclass
class Timing:
    turns: list[Turn] = field(default_factory=list)
    sizes: dict[int, int] = field(default_factory=dict)
    """Bytes on disk by the number of timed turns taken: none, and then each whole block."""
    peak_bytes: int | None = None

    @property
    def wall(self) -> list[float]:
        return [turn.wall for turn in self.turns]


def all_equal(states: Mapping[str, Any]) -> str:
    (first, expected), *others = states.items()
    for name, state in others:
        if state != expected:
            raise Disagreement(f"'{name}' and '{first}' ended in different states.")
    return "All ended in exactly the same state." if others else ""


@dataclass(frozen=True)
class Race:
    """Contenders that do the same work, and what to say about their times."""

    title: str
    contenders: Sequence[Contender]
    comparisons: Sequence[Ratio | SpeedUp]
    turns: int = 20
    warm_up: int = 3
    unit: str = "ticks"
    """What the turns are."""
    check: Callable[[Mapping[str, Any]], str] = all_equal
    """Takes each contender's state by name. Raises `Disagreement`, or says what it found."""
    blocks: int = 1
    appendix: Callable[[Mapping[str, Timing], bool], str] | None = None
    """Gives a further table, from the timings and whether targets apply."""


def measure(race: Race) -> tuple[dict[str, Timing], str]:
    """Give the timing of each installed contender, and what the check found."""
    with ExitStack() as stack:
        installed = [contender for contender in race.contenders if contender.installed]
        # Peers are listed last. Started first, they load in their processes while the rest do here.
        started = {each.name: stack.enter_context(each.simulation) for each in reversed(installed)}
        running = dict(reversed(started.items()))
        timings, order = {name: Timing() for name in running}, list(running)

        def note_sizes(turn: int) -> None:
            for name, simulation in running.items():
                if (size := simulation.disk_bytes()) is not None:
                    timings[name].sizes[turn] = size

        for name in order * race.warm_up:
            running[name].take_turn()
        note_sizes(0)  # which also waits for anyone who is still loading
        block_ends = {race.turns * n // race.blocks for n in range(1, race.blocks + 1)}
        for turn in range(1, race.turns + 1):
            for name in order:
                timings[name].turns.append(running[name].take_turn())
            order.append(order.pop(0))  # so that nobody always goes first
            if turn in block_ends:
                note_sizes(turn)
        for name, simulation in running.items():
            timings[name].peak_bytes = simulation.peak_bytes()  # before `state` adds to it
        return timings, race.check({name: each.state() for name, each in running.items()})
