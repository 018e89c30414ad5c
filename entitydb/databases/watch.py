"""Notice commits, by any client, on a connection that does nothing else meanwhile."""

import time
from collections.abc import Callable

# In seconds. A poll after a sleep can take 0.2 ms, and an idle waiter must stay under 1% of a core.
_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 0.002, 0.04


class Watch:
    """One wait for a commit. By default it polls, less often as the wait goes on."""

    def __init__(self, version: Callable[[], object]) -> None:
        self.version = version  # gives a value that differs after each commit
        self._began = time.monotonic()

    def pause(self, seconds: float) -> None:
        """Return when `version` is worth asking for again, and at the latest after so long."""
        interval = max(_SHORTEST_INTERVAL, (time.monotonic() - self._began) / 4)
        time.sleep(min(seconds, interval, _LONGEST_INTERVAL))

    def close(self) -> None:
        """Leave the connection as it was."""
