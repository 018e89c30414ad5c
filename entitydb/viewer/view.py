"""One request's view of the saves: a read transaction on each, and the tick that each shows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from entitydb import InvalidValue, World
from entitydb.history import ticks as readable
from entitydb.schema.values import INT_MAX
from entitydb.storage.store import Store
from entitydb.viewer import ticks
from entitydb.viewer.hangup import Hangup
from entitydb.viewer.layout import Layouts
from entitydb.viewer.save import Save
from entitydb.viewer.wire import Json
from entitydb.world.internals import origin_of, store_of

_MOST_STEPS = 1000


@dataclass(frozen=True)
class Request:
    """What the page asked, and what the viewer has to answer it with."""

    saves: Sequence[Save]
    layouts: Layouts
    asked: Mapping[str, Any]
    hangup: Hangup

    def number(self, name: str) -> int | None:
        if self.asked.get(name) is None:
            return None
        text = str(self.asked[name])
        if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= INT_MAX):
            raise InvalidValue(
                f"The {name} must be a whole number from 0 to {INT_MAX}, not {text[:40]!r}."
            )
        return int(text)

    def text(self, name: str, default: str | None = None) -> str:
        text = self.asked.get(name, default)
        if not isinstance(text, str):
            raise InvalidValue(f"This request needs {name}, as text.")
        return text


@dataclass(frozen=True)
class View:
    """One save, at its present and at the tick shown."""

    save: Save
    world: World
    shown: World

    @property
    def store(self) -> Store:
        return store_of(self.world)

    def source(self) -> Json:
        """Say where an answer is from. What the page holds of one `line` is void on another."""
        store, origin = self.store, origin_of(self.shown)
        return {
            "line": f"{origin.world}.{origin.line}.{store.clock.catalog}",
            "first": readable.first(store),
            "last": self.world.tick,
            "tick": origin.tick,
            "time": self.shown.time,
        }


@contextmanager
def viewing(request: Request, lane: str | None) -> Iterator[tuple[int, list[View]]]:
    """Give the tick to show, and the views. A save that lacks that tick shows its nearest."""
    with ExitStack() as stack:
        worlds = [stack.enter_context(save.reading(lane)) for save in request.saves]
        tick = _tick(request, [store_of(world) for world in worlds])
        shown = [world.at(readable.at_or_before(store_of(world), tick)) for world in worlds]
        yield tick, list(map(View, request.saves, worlds, shown))


def _tick(request: Request, stores: list[Store]) -> int:
    """Go from the tick asked for, or else the last, `on` or `back` by so many recorded ticks."""
    last, asked = max(store.clock.tick for store in stores), request.number("tick")
    tick = last if asked is None else min(asked, last)
    for _ in range(min(request.number("on") or 0, _MOST_STEPS)):
        tick = ticks.after(stores, tick)
    for _ in range(min(request.number("back") or 0, _MOST_STEPS)):
        tick = ticks.up_to(stores, tick - 1)
    return ticks.up_to(stores, tick)
