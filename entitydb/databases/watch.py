"""Notice commits, by any client, on a connection that does nothing else meanwhile."""

import time
from abc import ABC, abstractmethod

_SHORTEST_INTERVAL = 0.001


class Watch(ABC):
    """One wait for a commit. By default it polls, less often as the wait goes on."""

    longest_interval: float  # in seconds; it keeps an idle waiter under 1% of a core

    def __init__(self) -> None:
        self._began = time.monotonic()

    @abstractmethod
    def version(self) -> object:
        """Give a value that differs after each commit, outside a transaction."""

    def pause(self, seconds: float) -> None:
        """Return when `version` is worth asking for again, and at the latest after so long."""
        interval = max(_SHORTEST_INTERVAL, (time.monotonic() - self._began) / 10)
        time.sleep(min(seconds, interval, self.longest_interval))

    def close(self) -> None:  # noqa: B027
        """Leave the connection as it was."""
