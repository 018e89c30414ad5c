"""What a sweep asks of each world, and the digest by which earlier answers are known to fit."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from entitydb.app import App, definition_of, schedule_of
from entitydb.errors import InvalidValue
from entitydb.schema.interop.notebook import latest
from entitydb.schema.tables import digest
from entitydb.schema.values import shown, whole_number
from entitydb.sweeps.contents import Contents
from entitydb.sweeps.fingerprint import TOO_DEEP, Fingerprint, digest_each, packages_of
from entitydb.sweeps.measures import Measure, listed_measures
from entitydb.world.world import World

# In SQL, the views; in a function's syntax tree, the methods of `World` that need earlier ticks.
_PAST = re.compile(r"_history|'(at|changes|diff|fork|replay|rewind|verify)'", re.IGNORECASE)


@dataclass(frozen=True)
class Observations:
    """The measures, how often they are taken, and the condition that ends a run."""

    measures: tuple[Measure, ...]
    every: int | None  # None if they are taken only at the end
    until: str | Callable[[World], object] | None

    @classmethod
    def checked(cls, measures: object, every: object, until: object) -> "Observations":
        if not (until is None or isinstance(until, str) or callable(until)):
            raise InvalidValue(
                f"until takes a SQL query as text, or a function of the world, not {shown(until)}."
            )
        listed = listed_measures(measures)
        if every is not None and not listed:
            raise InvalidValue("every says how often to take the measures. Give at least one.")
        return cls(listed, None if every is None else whole_number(every, "every", 1), until)

    @property
    def on_the_way(self) -> bool:
        """Whether a world is looked at before its last tick."""
        return self.every is not None or self.until is not None

    def fingerprint(self, app: App) -> Fingerprint:
        """Digest each part, as the game's own fingerprint does."""
        walk = Contents(self._packages(app))
        parts = {f"measure {place}": part for place, part in enumerate(self.measures, 1)}
        digests = digest_each(walk, {**parts, "until": self.until})
        return Fingerprint(digests, digests, walk.opaque)

    def key(self, app: App) -> str | None:
        """Digest what is asked on the way. None if a change in that could go unnoticed."""
        walk = Contents(self._packages(app))
        asked = _digest(walk, [self.until, self.every, self.measures if self.every else ()])
        if asked == TOO_DEEP or any(item.digest is None for item in walk.opaque):
            return None
        return digest(asked, walk.opaque)

    def may_read_history(self, app: App) -> bool:
        """Tell whether these, or the game itself, name anything that reads an earlier tick."""
        walk, definition = _Mentions(self._packages(app)), definition_of(app)
        systems = [rule.system for rule in schedule_of(app) if not rule.system.renders]
        game = [*systems, latest(definition.setup), *(table.cls for table in definition.tables)]
        unread = _digest(walk, [*game, *self.measures, self.until]) == TOO_DEEP or walk.opaque
        return walk.found or bool(unread)

    def _packages(self, app: App) -> set[str]:
        systems = (system.function for system in definition_of(app).systems)
        return packages_of([*systems, definition_of(app).setup, *self.measures, self.until])


def _digest(walk: Contents, parts: list[object]) -> str:
    return digest_each(walk, {"": parts})[""]


class _Mentions(Contents):
    """Looks through all the code and text that a digest meets."""

    found = False

    def digest(self, value: Any) -> str:
        if isinstance(value, str) and _PAST.search(value):
            self.found = True
        return super().digest(value)
