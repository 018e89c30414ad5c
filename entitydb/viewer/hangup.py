"""Stop the work for a request when the page no longer waits for its answer."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from entitydb import SQLError


class Hangup:
    """The server calls `happen`, on one thread, while another works inside `stopping`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stop: Callable[[], None] | None = None
        self._happened = False

    def happen(self) -> None:
        with self._lock:
            self._happened = True
            if self._stop:
                self._stop()

    @contextmanager
    def stopping(self, stop: Callable[[], None]) -> Iterator[None]:
        with self._lock:
            if self._happened:
                raise SQLError("The query was cancelled.")
            self._stop = stop
        try:
            yield
        finally:
            with self._lock:
                self._stop = None
