"""The viewer's read-only connections to one save."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from entitydb import App, SaveError, World
from entitydb.games import open_unchanged
from entitydb.world.internals import origin_of, store_of

# An idle connection is closed. It would keep a deleted save alive, and keep SQLite's log beside a
# finished one, where it would spoil another file that is moved into its place.
IDLE_SECONDS = 2.0
_LANES = ("drawings", "frames", "details", "series", "counts", "search", "differences", "news")


@dataclass
class _Lane:
    """One connection, which is opened when it is wanted."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    world: World | None = None
    used_at: float = 0.0

    def close(self) -> None:
        if self.world is not None:
            self.world.close()
        self.world = None


class Save:
    """Each lane is a connection, so that a slow chart never holds up a frame."""

    def __init__(self, target: str, app: App | None = None) -> None:
        self.target, self.app = target, app
        self._lanes = {name: _Lane() for name in _LANES}
        self._closed = threading.Event()
        with self.reading("drawings") as world:
            self.label = store_of(world).db.label
        self._closer = threading.Thread(target=self._close_idle_lanes, daemon=True)
        self._closer.start()

    @contextmanager
    def reading(self, lane: str | None) -> Iterator[World]:
        """Give the world inside one read transaction. With no lane, on a connection of its own."""
        with self._holding(lane) if lane else World.open(self.target) as world, world.transaction():
            yield world

    def wait(self, cursor: str) -> bool:
        """Wait a while for something newer than a cursor, and tell whether it came."""
        with self._holding("news") as world:
            if not (news := world.wait(cursor, timeout=IDLE_SECONDS)):
                self._lanes["news"].close()
            return news

    @contextmanager
    def _holding(self, name: str) -> Iterator[World]:
        lane = self._lanes[name]
        with lane.lock:
            if lane.world is not None and not _is_in_place(lane.world):
                lane.close()
            if lane.world is None:
                app = self.app if name == "drawings" else None
                lane.world = open_unchanged(app, self.target) if app else World.open(self.target)
            try:
                yield lane.world
            except SaveError:  # the server may have restarted; the next request connects anew
                lane.close()
                raise
            finally:
                lane.used_at = time.monotonic()

    def _close_idle_lanes(self) -> None:
        while not self._closed.wait(IDLE_SECONDS / 2):
            for lane in self._lanes.values():
                if time.monotonic() - lane.used_at > IDLE_SECONDS and lane.lock.acquire(False):
                    lane.close()
                    lane.lock.release()

    def close(self) -> None:
        self._closed.set()
        self._closer.join()
        for lane in self._lanes.values():
            with lane.lock:
                lane.close()


def _is_in_place(world: World) -> bool:
    """Tell whether a handle still reaches the save that has its name."""
    try:
        with world.transaction():
            origin_of(world)
    except SaveError:
        return False
    return True
