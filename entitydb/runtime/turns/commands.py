"""`Commands` that apply at once."""

from entitydb.runtime.queue import BROADCAST, Queue
from entitydb.runtime.turns.links import PresentNetwork
from entitydb.runtime.turns.present import Present
from entitydb.schema.components import Entity, by_table, table_of, table_of_value
from entitydb.schema.interop.foreign import native
from entitydb.schema.links import require_link
from entitydb.schema.tables import Table
from entitydb.schema.values import Row, encode, whole_number


class Immediate:
    """Changes the present. Events wait in a queue, as no handler runs until the system ends."""

    def __init__(self, present: Present, outbox: Queue) -> None:
        self._present, self._outbox = present, outbox

    def spawn(self, *components: object) -> Entity:
        return Entity(self._present.spawn(_copied(components)))

    def despawn(self, entity: int | None, /) -> None:
        if native(entity) is not None:
            self._present.despawn(_id(entity))

    def add(self, entity: int | None, /, *components: object) -> None:
        if native(entity) is not None:
            self._present.add(_id(entity), _copied(components))

    def remove(self, entity: int | None, /, *types: object) -> None:
        if native(entity) is not None:
            self._present.remove(_id(entity), list(map(table_of, types)))

    def link(self, link: object, /) -> None:
        table = require_link(table_of_value(link))
        PresentNetwork(self._present).link(table, encode(table, link, True))

    def unlink(self, kind: object, source: int | None, target: int | None, /) -> None:
        table = require_link(table_of(kind))
        if native(source) is not None and native(target) is not None:
            self.despawn(PresentNetwork(self._present).find(table, _id(source), _id(target)))

    def emit(self, event: object, to: int | None = BROADCAST, *, delay: int = 0) -> None:
        self._outbox.emit(event, to, delay=delay)


def _id(entity: object) -> int:
    return whole_number(entity, "An entity id")


def _copied(components: tuple[object, ...]) -> dict[Table, Row]:
    return {table: encode(table, value, True) for table, value in by_table(components).items()}
