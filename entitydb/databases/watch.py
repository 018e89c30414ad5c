"""Notice commits, by any client, on a connection that does nothing else meanwhile."""

import time
from collections.abc import Callable

_SHORTEST_INTERVAL = 0.002  # seconds


class Watch:
    """One wait for a commit. By default it polls, less often as the wait goes on."""

    longest_interval = 0.04  # it keeps an idle waiter well under 1% of a core

    def __init__(self, version: Callable[[], object]) -> None:
        self.version = version  # gives a value that differs after each commit
        self._began = time.monotonic()

    def pause(self, seconds: float) -> None:
        """Return when `version` is worth asking for again, and at the latest after so long."""
        interval = max(_SHORTEST_INTERVAL, (time.monotonic() - self._began) / 4)
        time.sleep(min(seconds, interval, self.longest_interval))

    def close(self) -> None:
        """Leave the connection as it was."""
