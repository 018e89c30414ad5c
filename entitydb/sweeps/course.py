"""Follow one run: at which ticks its world is looked at, where it stops, and what is measured."""

import pickle
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from typing import NamedTuple

from entitydb.errors import SaveError
from entitydb.schema.values import Row
from entitydb.sweeps.measures import KEY, asking, take
from entitydb.sweeps.observations import Observations
from entitydb.world.internals import reader_of, store_of
from entitydb.world.until import holds
from entitydb.world.world import World

_PACKED_ROWS = 500


class Measured:
    """Rows under headings. A function may give new keys as it goes, so early rows may be short."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._packed: list[bytes] = []  # a long series takes a tenth of the memory when pickled
        self._rows: list[Row] = []

    def add(self, names: list[str], rows: list[Row]) -> None:
        self.names += [name for name in names if name not in self.names]
        self._rows += (_arranged(row, names, self.names) for row in rows)
        if len(self._rows) >= _PACKED_ROWS:
            self._packed.append(pickle.dumps(self._rows))
            self._rows = []

    def under(self, names: list[str]) -> Iterator[Row]:
        """Give the rows with a value for each of these names, or else one row of None."""
        if not (self._packed or self._rows):
            yield (None,) * len(names)
        for row in chain(chain.from_iterable(map(pickle.loads, self._packed)), self._rows):
            yield _arranged(row, self.names, names)


def _arranged(row: Row, names: list[str], wanted: list[str]) -> Row:
    if names == wanted and len(row) == len(names):
        return row
    return tuple(map(dict(zip(names, row, strict=False)).get, wanted))


class Sighting(NamedTuple):
    """What was found at one tick. `measured` is set only for a tick of a series."""

    tick: int
    stops: bool
    measured: tuple[list[str], list[Row]] | None


class Course:
    """All that is known of one run so far."""

    def __init__(self, observations: Observations, last: int, taken: Collection[str]) -> None:
        """`taken` names the columns that the table has apart from the measures'."""
        self._asked, self._taken = observations, taken
        self._stop: int | None = None  # the tick at which `until` held
        self._seen = -1  # nothing more is wanted of the ticks up to this one
        self.end = last
        self.measured = Measured()

    @property
    def finished(self) -> bool:
        return self._seen == self.end

    @property
    def wanted(self) -> int:
        """The next tick at which the world must be looked at."""
        if self._asked.until is not None:
            return self._seen + 1
        every = self._asked.every
        return min(self.end, (self._seen // every + 1) * every) if every else self.end

    def recall(self, last: Sighting, series: Iterator[Sighting], present: int) -> None:
        """Take up what an earlier sweep noted, up to its `last` sighting.

        A world's `present` tick is looked at again, as it may have been written to since.
        """
        if last.stops:
            self._stop, self.end = last.tick, min(self.end, last.tick)
        known, every = last.tick, self._asked.every
        if every and self._asked.until is None:
            known = (known // every + 1) * every - 1
        self._seen = min(known, present - 1, self.end if every else self.end - 1)
        for sighting in series:
            if sighting.measured and sighting.tick <= self._seen:
                self.measured.add(*sighting.measured)

    def look(self, world: World) -> Sighting:
        """Test and measure a world that is at the `wanted` tick."""
        tick, every = self.wanted, self._asked.every
        measured = None
        with reader_of(world).reading():  # so all of it sees one tick, and none of it can write
            if world.tick != tick:
                raise SaveError(f"Another process is stepping {store_of(world).db.label}.")
            if stops := tick == self._stop or self._until_holds(world, tick):
                self.end = tick
            if every and tick % every == 0:
                names, rows = take(world, self._asked.measures, self._taken)
                measured = [KEY, *names], [(tick, *row) for row in rows]
                self.measured.add(*measured)
            elif not every and tick == self.end:
                self.measured.add(*take(world, self._asked.measures, self._taken))
        self._seen = tick
        return Sighting(tick, stops, measured)

    def _until_holds(self, world: World, tick: int) -> bool:
        with asking("until", world):
            return tick > 0 and self._asked.until is not None and holds(world, self._asked.until)

    def follow(
        self,
        world: World,
        note: Callable[[Sighting], object],
        before_tick: Callable[[int], object],
        leave_at: int | None = None,
    ) -> None:
        """Step a world to the end of the run, or until it reaches the tick `leave_at`."""
        tick = world.tick
        while tick != leave_at:
            if tick == self.wanted:
                note(self.look(world))
            if self.finished:
                return
            before_tick(tick)
            world.step()  # which raises once a rival has stepped, so `tick` stays true
            tick += 1
