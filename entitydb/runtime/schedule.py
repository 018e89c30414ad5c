"""Put systems in order."""

import graphlib
from collections.abc import Mapping, Sequence

from entitydb.errors import DeclarationError
from entitydb.schema.systems import System

PHASES = ("pre_update", "update", "post_update")


def ordered(systems: Sequence[System], phases: Sequence[str]) -> list[System]:
    """Order by phase, then as listed. The system that states a constraint is the one that moves."""
    by_name = {system.name: system for system in systems}
    needs = _needs(by_name, phases)
    waiting, delayed = sorted(systems, key=lambda s: _phase(s, phases)), list[str]()
    while waiting:
        ready = next(s for s in waiting if all(first in delayed for first in s.after))
        waiting.remove(ready)
        delayed.append(ready.name)
    done: dict[str, System] = {}

    def place(name: str) -> None:
        if name not in done:
            for first in sorted(needs[name], key=delayed.index):
                place(first)
            done[name] = by_name[name]

    for name in delayed:
        place(name)
    return list(done.values())


def _needs(by_name: Mapping[str, System], phases: Sequence[str]) -> dict[str, list[str]]:
    """Give the systems that must run before each one, having checked that they all can."""
    rank = {name: _phase(system, phases) for name, system in by_name.items()}
    needs: dict[str, list[str]] = {name: [] for name in by_name}
    for name, system in by_name.items():
        for other in (*system.before, *system.after):
            if other not in by_name:
                raise DeclarationError(
                    f"System {name!r} is ordered against {other!r}, which is not in the app. "
                    f"Its systems are: {', '.join(by_name)}."
                )
        pairs = [(name, later) for later in system.before] + [(s, name) for s in system.after]
        for first, second in pairs:
            if rank[first] > rank[second]:
                raise DeclarationError(
                    f"System {first!r} must run before {second!r}, but its phase "
                    f"{phases[rank[first]]!r} comes after {phases[rank[second]]!r}. Move one."
                )
            needs[second].append(first)
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise DeclarationError(
            f"The order of systems has a cycle: {cycle}. Drop a before or after."
        ) from None
    return needs


def _phase(system: System, phases: Sequence[str]) -> int:
    phase = system.phase or "update"
    if phase not in phases:
        raise DeclarationError(
            f"System {system.name!r} is in the phase {phase!r}, but the app's phases are "
            f"{', '.join(phases)}. Give the system one of those with phase=."
        )
    return phases.index(phase)
