"""Wait until a world has something newer than a cursor, without holding its handle."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from entitydb.history.feed.cursors import Cursor, has_newer
from entitydb.history.recorder import LogRecorder
from entitydb.history.stores import LoggedPast
from entitydb.storage.opening import closing_on_error
from entitydb.storage.store import Store

# In seconds. No commit tells that the handle was closed, or its file deleted.
_LONGEST_PAUSE = 0.25


def wait(store: Store, cursor: Cursor, seconds: float) -> bool:
    deadline, seen, checked = time.monotonic() + seconds, object(), time.monotonic()
    with _watcher(store) as watcher, closing(watcher.db.watch()) as watch:
        while True:
            store.require_open()
            if time.monotonic() - checked >= _LONGEST_PAUSE:
                checked = time.monotonic()
                watcher.db.require_in_place()
            if (version := watch.version()) != seen:  # read first, so that no commit is missed
                seen = version
                with watcher.transaction(write=False):
                    if has_newer(watcher, cursor):
                        return True
            if (left := deadline - time.monotonic()) <= 0:
                return False
            watch.pause(min(left, _LONGEST_PAUSE))


@contextmanager
def _watcher(store: Store) -> Iterator[Store]:
    """Lend a second handle on the save. One is kept, as connecting is slow."""
    store.require_open()
    if store.db.is_private:
        yield store
        return
    try:
        watcher = store.spare.pop()
    except IndexError:
        watcher = Store(store.db.connect_again(), False, LogRecorder, LoggedPast)
        watcher.identity = store.identity  # so that it refuses another world
    with closing_on_error(watcher):
        yield watcher
    store.keep_spare(watcher)
