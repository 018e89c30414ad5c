"""`Commands` for systems that run as Python."""

from collections import defaultdict
from operator import itemgetter
from typing import Any

from entitydb.schema.components import by_table, table_of, table_of_value
from entitydb.schema.interop.foreign import native
from entitydb.schema.links import pair_of, require_link
from entitydb.schema.namesakes import require_one_type
from entitydb.schema.stand_ins import Placeholder, StandIn, misused
from entitydb.schema.tables import Table
from entitydb.schema.values import INT_MAX, Row, encode, whole_number
from entitydb.storage import delays, links, writes
from entitydb.storage.store import Store

BROADCAST: Any = object()
_Relink = tuple[Table, links.Pair, Row | None]  # a call of `link`, or with no row, of `unlink`


class Queue:
    """The commands of one run of a system, which apply when it ends."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.caller = 0  # commands apply by calling entity, then in the order of the calls
        self._calls: list[tuple[int, str, int | None, Any]] = []
        self._spawns: list[tuple[int, Placeholder, dict[Table, Row]]] = []
        self._first_born = INT_MAX
        self._tables: dict[str, Table] = {}

    def _note(self, kind: str, entity: int | None, rows: Any) -> None:
        self._calls.append((self.caller, kind, None if entity is None else _id(entity), rows))

    def _known(self, table: Table) -> Table:
        """Commands are grouped by table, where two classes of one name would pass for one."""
        known = self._tables.setdefault(table.name, table)
        if known is not table:
            require_one_type(known, table)
        return table

    def _copied(self, components: tuple[object, ...]) -> dict[Table, Row]:
        values = by_table(components).items()
        return {self._known(table): encode(table, value, True) for table, value in values}

    def spawn(self, *components: object) -> StandIn:
        made = StandIn(self, self.caller)
        self._spawns.append((self.caller, made.placeholder, self._copied(components)))
        return made

    def despawn(self, entity: int | None, /) -> None:
        if native(entity) is not None:
            self._note("despawn", entity, {})

    def add(self, entity: int | None, /, *components: object) -> None:
        if native(entity) is not None:
            self._note("change", entity, self._copied(components))

    def remove(self, entity: int | None, /, *types: object) -> None:
        if native(entity) is not None:
            tables = [self._known(table_of(cls)) for cls in types]
            self._note("change", entity, dict.fromkeys(tables))

    def link(self, link: object, /) -> None:
        table = self._known(require_link(table_of_value(link)))
        self._note("link", None, {table: encode(table, link, True)})

    def unlink(self, kind: object, source: int | None, target: int | None, /) -> None:
        table = self._known(require_link(table_of(kind)))
        if native(source) is not None and native(target) is not None:
            self._note("unlink", None, {table: (_id(source), _id(target))})

    def emit(self, event: object, to: int | None = BROADCAST, *, delay: int = 0) -> None:
        if native(to) is not None:
            table = self._known(table_of_value(event, "event"))
            log, row = delays.routed(self._store, table, encode(table, event, True), delay)
            self._note("emit", None if to is BROADCAST else to, {log: row})

    def resolved(self, row: Row, caller: int) -> Row:
        """Put ids in the place of a caller's stand-ins. The first makes the spawns apply."""
        if Placeholder not in map(type, row):
            return row
        if any(type(v) is Placeholder and (v.queue, v.caller) != (self, caller) for v in row):
            raise misused()
        self._spawn()
        return tuple(value.entity if type(value) is Placeholder else value for value in row)

    def _spawn(self) -> None:
        spawns, self._spawns = sorted(self._spawns, key=itemgetter(0)), []
        if not spawns:
            return
        first = self._first_born = writes.next_id(self._store)
        rows: dict[Table, list[Row]] = {}
        for entity, (caller, placeholder, parts) in enumerate(spawns, first):
            placeholder.entity = entity  # in time, as only later calls can name it
            for table, row in parts.items():
                rows.setdefault(table, []).append((entity, *self.resolved(row, caller)))
        writes.spawn(self._store, range(first, first + len(spawns)), rows)

    def apply(self) -> None:
        store = self._store
        calls: dict[str, list[Any]] = defaultdict(list)
        relinks: list[_Relink] = []
        self._spawn()
        for caller, kind, target, given in sorted(self._calls, key=itemgetter(0)):
            rows = {table: row and self.resolved(row, caller) for table, row in given.items()}
            if kind in ("link", "unlink"):
                relinks += [
                    (t, row[:2], row if kind == "link" else None) for t, row in rows.items()
                ]
            else:
                calls[kind].append((*self.resolved((target,), caller), rows))
        broken = [link for link in _unlinked(store, relinks) if link < self._first_born]
        if calls["change"]:
            _change(store, calls["change"])
        events: dict[Table, list[Row]] = {}
        for target, rows in calls["emit"]:
            ((table, row),) = rows.items()
            events.setdefault(table, []).append((target, *row))
        for table, sent in events.items():
            store.ensure([self._tables[table.source or table.name]])
            writes.emit(store, table, sent)
        if broken:
            writes.despawn(store, broken)
        _link(store, relinks)
        if calls["despawn"]:
            writes.despawn(store, [target for target, _ in calls["despawn"]])


def _id(entity: object) -> int:
    if isinstance(entity, StandIn):
        return entity.placeholder
    return whole_number(entity, "An entity id")


def _change(store: Store, calls: list[tuple[int, dict[Table, Row | None]]]) -> None:
    """Drop the rows that any call removes, then add those whose last call is an add."""
    alive = writes.living(store, {entity for entity, _ in calls})
    last: dict[Table, dict[int, Row | None]] = {}
    removed: dict[Table, list[int]] = {}
    for entity, parts in calls:
        for table, row in parts.items() if entity in alive else ():
            last.setdefault(table, {})[entity] = row
            if row is None:
                removed.setdefault(table, []).append(entity)
    for table, by_entity in last.items():
        writes.remove(store, table, removed.get(table, []))
        if rows := [(entity, *row) for entity, row in by_entity.items() if row is not None]:
            store.ensure([table])
            writes.check_references(store, table, rows)
            writes.put(store, table, rows)


def _unlinked(store: Store, calls: list[_Relink]) -> list[int]:
    """Give the links of the pairs that any call unlinks."""
    pairs: dict[Table, list[links.Pair]] = defaultdict(list)
    for table, ends, row in calls:
        if row is None:
            pairs[table].append(ends)
    return [link for table in pairs for link, _, _ in links.between(store, table, pairs[table])]


def _link(store: Store, calls: list[_Relink]) -> None:
    """Link the pairs whose last call is a link."""
    last: dict[Table, dict[links.Pair, Row | None]] = defaultdict(dict)
    for table, ends, row in sorted(calls, key=lambda call: call[0].name):
        pair = pair_of(table, *ends)
        last[table].pop(pair, None)  # new links are numbered in the order of their last calls
        last[table][pair] = row
    for table, by_pair in last.items():
        links.link(store, table, [row for row in by_pair.values() if row is not None])
