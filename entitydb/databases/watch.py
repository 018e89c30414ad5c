"""Notice commits, by any client, on a connection that does nothing else meanwhile."""

import time
from collections.abc import Callable

_SHORTEST_INTERVAL = 0.001


class Watch:
    """One wait for a commit. By default it polls, less often as the wait goes on."""

    def __init__(self, version: Callable[[], object], longest_interval: float) -> None:
        self.version = version  # gives a value that differs after each commit
        self._longest_interval = longest_interval  # it keeps an idle waiter under 1% of a core
        self._began = time.monotonic()

    def pause(self, seconds: float) -> None:
        """Return when `version` is worth asking for again, and at the latest after so long."""
        interval = max(_SHORTEST_INTERVAL, (time.monotonic() - self._began) / 10)
        time.sleep(min(seconds, interval, self._longest_interval))

    def close(self) -> None:
        """Leave the connection as it was."""
