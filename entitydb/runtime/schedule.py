"""Put systems in order."""

import graphlib
from collections.abc import Sequence

from entitydb.declare.systems import System
from entitydb.errors import DeclarationError

PHASES = ("pre_update", "update", "post_update")


def ordered(systems: Sequence[System], phases: Sequence[str]) -> list[System]:
    """Order by phase, then as listed, moved only as far as `before` and `after` demand."""
    by_name = {system.name: system for system in systems}
    rank = {system.name: _phase(system, phases) for system in systems}
    needs: dict[str, list[str]] = {name: [] for name in by_name}
    for system in systems:
        for other in (*system.before, *system.after):
            if other not in by_name:
                raise DeclarationError(
                    f"System {system.name!r} is ordered against {other!r}, which is not in the app. "
                    f"Its systems are: {', '.join(by_name)}."
                )
        for first, second in [(system.name, o) for o in system.before] + [
            (o, system.name) for o in system.after
        ]:
            if rank[first] > rank[second]:
                raise DeclarationError(
                    f"System {first!r} must run before {second!r}, but its phase "
                    f"{phases[rank[first]]!r} comes after {phases[rank[second]]!r}. Move one of them."
                )
            needs[second].append(first)
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        raise DeclarationError(
            f"The order of systems has a cycle: {' -> '.join(error.args[1])}. Drop a before or after."
        ) from None
    waiting, done = sorted(by_name, key=rank.__getitem__), dict[str, System]()
    while waiting:
        name = next(name for name in waiting if all(first in done for first in needs[name]))
        waiting.remove(name)
        done[name] = by_name[name]
    return list(done.values())


def _phase(system: System, phases: Sequence[str]) -> int:
    phase = system.phase or "update"
    if phase not in phases:
        raise DeclarationError(
            f"System {system.name!r} is in the phase {phase!r}, but the app's phases are "
            f"{', '.join(phases)}. Give the system one of those with phase=."
        )
    return phases.index(phase)
