"""The viewer's read-only connections to one save."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from entitydb import App, SaveError, World
from entitydb.games import open_unchanged
from entitydb.world.internals import has_render_systems, store_of

_LANES = ("frames", "details", "series", "counts")


class Save:
    """Each lane is a connection, so that a slow chart never holds up a frame."""

    def __init__(self, target: str, app: App | None = None) -> None:
        self.target = target
        self._app = app
        self._locks = {lane: threading.Lock() for lane in _LANES}
        self._worlds: dict[str, World] = {}
        with self.reading("frames") as world:
            self.label = store_of(world).db.label
            self.renders = bool(app) and has_render_systems(world)

    @contextmanager
    def reading(self, lane: str) -> Iterator[World]:
        """Give the world inside one read transaction, which ends with the block."""
        with self._locks[lane]:
            if lane not in self._worlds:
                app = self._app if lane == "frames" else None
                opened = open_unchanged(app, self.target) if app else World.open(self.target)
                self._worlds[lane] = opened
            try:
                with self._worlds[lane].transaction():
                    yield self._worlds[lane]
            except SaveError:  # the server may have restarted; the next request connects anew
                self._worlds.pop(lane).close()
                raise

    def close(self) -> None:
        for lane, lock in self._locks.items():
            with lock:
                if lane in self._worlds:
                    self._worlds.pop(lane).close()
