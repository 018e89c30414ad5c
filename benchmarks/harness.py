"""Times contenders in turns, checks that they agree, and reports medians and ratios."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from statistics import mean, median

WARM_UP_TICKS = 3


@dataclass(frozen=True)
class Simulation:
    """A contender that is loaded and ready to step."""

    step: Callable[[], object]
    state: Callable[[], object]
    """What the work produced. It must be equal for all contenders of an entry."""
    cpu_seconds: Callable[[], float | None] = time.process_time
    """A clock that includes any server process, or gives None if that cannot be read."""


@dataclass(frozen=True)
class Contender:
    name: str
    simulation: AbstractContextManager[Simulation]
    baseline: str | None = None
    """The name of the contender that this one's ratios are taken against."""


@dataclass
class Timing:
    contender: Contender
    wall: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)

    def time_one_tick(self, simulation: Simulation) -> None:
        cpu_before, started = simulation.cpu_seconds(), time.perf_counter()
        simulation.step()
        self.wall.append(time.perf_counter() - started)
        cpu_after = simulation.cpu_seconds()
        if cpu_before is not None and cpu_after is not None:
            self.cpu.append(cpu_after - cpu_before)


def measure(contenders: Sequence[Contender], ticks: int) -> list[Timing]:
    """Step each contender one tick at a time, in turns. Raise if their final states differ."""
    timings = [Timing(contender) for contender in contenders]
    with ExitStack() as stack:
        simulations = [stack.enter_context(contender.simulation) for contender in contenders]
        for simulation in simulations * WARM_UP_TICKS:
            simulation.step()
        turns = list(zip(timings, simulations, strict=True))
        for _ in range(ticks):
            for timing, simulation in turns:
                timing.time_one_tick(simulation)
            turns.append(turns.pop(0))  # so that nobody always goes first
        expected = simulations[0].state()
        for contender, simulation in zip(contenders[1:], simulations[1:], strict=True):
            if simulation.state() != expected:
                raise RuntimeError(f"'{contender.name}' and '{contenders[0].name}' disagree")
    return timings


def table(timings: Sequence[Timing]) -> str:
    """Format times per tick as Markdown. The mean shows costs that only some ticks pay."""
    by_name = {timing.contender.name: timing for timing in timings}
    lines = [
        "| Contender | Wall ms | CPU ms | Mean CPU ms | Against | Wall ratio | CPU ratio |",
        "|---|--:|--:|--:|---|--:|--:|",
    ]
    for timing in timings:
        cells = [timing.contender.name, _ms(timing.wall), _ms(timing.cpu), _ms(timing.cpu, mean)]
        if name := timing.contender.baseline:
            base = by_name[name]
            cells += [name, _ratio(timing.wall, base.wall), _ratio(timing.cpu, base.cpu)]
        else:
            cells += ["", "", ""]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _ms(seconds: list[float], average: Callable[[list[float]], float] = median) -> str:
    return f"{average(seconds) * 1000:.1f}" if seconds else ""


def _ratio(times: list[float], base: list[float]) -> str:
    """The median of each turn's own ratio, which cancels slow changes in the machine's load."""
    ratios = [ours / theirs for ours, theirs in zip(times, base, strict=False) if theirs]
    return f"{median(ratios):.2f}" if ratios else ""
