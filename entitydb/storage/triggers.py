"""The rules that hold for every writer, ours or not: references, ids, marks and history."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.capture import Refusal, Trigger
from entitydb.databases.clauses import InsertRows
from entitydb.databases.dialect import Dialect
from entitydb.schema.tables import ENDS, EVENT_KEY, ID, Table
from entitydb.storage.catalog import Catalog
from entitydb.storage.despawning import DOOMED_IDS, despawn_statements
from entitydb.storage.hooks import Recorder
from entitydb.storage.relations import (
    DOOMED,
    FIRST_EVENT_KEY,
    ID_FLOOR,
    LIVING,
    TICK,
    last_event_key,
    live,
)
from entitydb.storage.unique import key_triggers

_ALWAYS = sa.true()
_NESTED_DESPAWN = (  # it would come too late for the tables that are already cleared
    DOOMED_IDS.exists(),
    "a trigger cannot despawn another entity during a despawn; "
    "give that entity ChildOf, or a reference with on_despawn='cascade'",
)


def triggers_of(
    dialect: Dialect, catalog: Catalog, table: Table, recorder: Recorder
) -> list[Trigger]:
    rules = _Rules(dialect, catalog, table, recorder)
    by_role = {"entities": rules.entities, "resource": rules.resource, "event": rules.event}
    return by_role.get(table.role, rules.component)()


class _Rules:
    """Writes the triggers of one table, by its role."""

    def __init__(
        self, dialect: Dialect, catalog: Catalog, table: Table, recorder: Recorder
    ) -> None:
        self.dialect, self.catalog, self.table, self.recorder = dialect, catalog, table, recorder
        self.number = catalog.numbers[table.name]
        self.followers = catalog.followers(table)

    def _trigger(self, event: str, *statements: sa.ClauseElement, **more: object) -> Trigger:
        name = f"entitydb_{self.number}_{event}"
        if noting := self.recorder.noting(self.table, event):
            if not statements:
                more["needed"] = noting.needed
            statements = (*noting.statements, *statements)
        return Trigger(name, self.table.name, event, statements=statements, **more)  # type: ignore[arg-type]

    def _refused(self, event: str, message: str) -> Trigger:
        name, refusals = f"entitydb_{self.number}_{event}", ((_ALWAYS, message),)
        columns = (ID, *self.table.names) if event == "update" else ()
        return Trigger(name, self.table.name, event, refusals, columns=columns)  # type: ignore[arg-type]

    def _dangling(self, event: str, names: list[str]) -> tuple[Refusal, ...]:
        return tuple(
            (
                _dangles(self.dialect, event, name),
                f"{self.table.name}.{name} must be a living entity",
            )
            for name in names
        )

    def _marks(self, event: str, *kinds: str) -> list[sa.ClauseElement]:
        return [_mark(self.dialect, event, watch) for watch in self.followers if watch.on in kinds]

    def entities(self) -> list[Trigger]:
        message = "entity ids are never reused; insert DEFAULT VALUES to get a new one"
        refusal = (_reuses_id(self.dialect), message)
        cascade = Trigger(
            "entitydb_despawn",
            self.table.name,
            "delete",
            refusals=(_NESTED_DESPAWN,),
            statements=(_doom(self.dialect), *despawn_statements(self.catalog)),
            when=_not_doomed(self.dialect),
        )
        fixed = Trigger(f"entitydb_{self.number}_update", self.table.name, "update", fixed=(ID,))
        return [
            self._trigger("insert", refusals=(refusal,)),
            self._trigger("delete"),
            cascade,
            fixed,
        ]

    def component(self) -> list[Trigger]:
        table, references = self.table, [column.name for column in self.table.references]
        if table.role == "watch":
            return [self._trigger("insert"), self._trigger("delete")]
        insert = self._trigger(
            "insert",
            *self._marks("insert", "added", "changed"),
            refusals=self._dangling("insert", [ID, *references]),
        )
        update = self._trigger(
            "update",
            *self._marks("update", "changed"),
            refusals=self._dangling("update", references),
            columns=table.names or (ID,),
            fixed=(ID,),
        )
        if table.link:
            why = f"the ends of a {table.name} link cannot be changed; unlink it, and link anew"
            moved = (_replaces_ends(self.dialect, table), why)
            insert = replace(insert, refusals=(*insert.refusals, moved))
            update = replace(update, constant=(ENDS, why))
        delete = self._trigger("delete", *self._after_delete())
        delete = replace(delete, displaceable=bool(delete.statements))
        return [insert, update, delete, *key_triggers(table, self.number)]

    def _after_delete(self) -> list[sa.ClauseElement]:
        statements = self._marks("delete", "removed")
        for follower in self.followers:
            if follower.role == "event":
                statements.append(_log_removal(self.dialect, follower))
            elif follower.on != "removed":
                statements.append(_unmark(self.dialect, follower))
        return statements

    def resource(self) -> list[Trigger]:
        message = f"{self.table.name} is a resource and always has one row; use UPDATE"
        refusals = self._dangling("update", [column.name for column in self.table.references])
        update = self._trigger("update", refusals=refusals, columns=self.table.names)
        return [self._refused("insert", message), update, self._refused("delete", message)]

    def event(self) -> list[Trigger]:
        message = f"{self.table.name} is an event log and only grows; use forget to shorten it"
        insert = self._trigger("insert", stamps=((EVENT_KEY, FIRST_EVENT_KEY), ("tick", TICK)))
        delete = replace(self._refused("delete", message), displaceable=True)
        return [insert, self._refused("update", message), delete]


# The parts below are kept, so that each is compiled once however many worlds are opened.


def _touched_ids(dialect: Dialect, event: str) -> sa.Select[Any]:
    return sa.select(dialect.trigger_value(event, ID)).select_from(*dialect.trigger_rows(event))


@lru_cache(maxsize=4096)
def _dangles(dialect: Dialect, event: str, column: str) -> clauses.Element:
    value, entity = dialect.trigger_value(event, column), LIVING.alias("_entity")
    found = sa.select(sa.literal_column("1")).where(entity.c[ID] == value).scalar_subquery()
    return sa.and_(value.is_not(None), found.is_(None))


@lru_cache(maxsize=4096)
def _replaces_ends(dialect: Dialect, table: Table) -> clauses.Element:
    """SQLite's REPLACE is an insert, and runs no trigger of an update."""
    old, new = live(table).alias("_old_link").c, partial(dialect.trigger_value, "insert")
    moved = sa.or_(*(old[end] != new(end) for end in ENDS))
    return sa.select(moved).where(old[ID] == new(ID)).scalar_subquery()


@lru_cache(maxsize=64)
def _reuses_id(dialect: Dialect) -> clauses.Element:
    entity = dialect.trigger_value("insert", ID)
    return sa.and_(
        entity != -1, entity < ID_FLOOR
    )  # SQLite shows -1 for a key it has yet to choose


@lru_cache(maxsize=64)
def _not_doomed(dialect: Dialect) -> clauses.Element:
    """Tell whether an entity was deleted other than by the last steps of a despawn."""
    is_new = ~DOOMED_IDS.where(DOOMED.c.id == dialect.trigger_value("delete", ID)).exists()
    if dialect.trigger_rows("delete"):
        return _touched_ids(dialect, "delete").where(is_new).exists()
    return is_new


@lru_cache(maxsize=64)
def _doom(dialect: Dialect) -> InsertRows:
    return InsertRows(DOOMED, _touched_ids(dialect, "delete"))


@lru_cache(maxsize=4096)
def _mark(dialect: Dialect, event: str, watch: Table) -> InsertRows:
    return InsertRows(live(watch), _touched_ids(dialect, event), skips_existing=True)


@lru_cache(maxsize=4096)
def _unmark(dialect: Dialect, watch: Table) -> sa.Delete:
    marks = live(watch)
    return sa.delete(marks).where(clauses.Member(marks.c[ID], _touched_ids(dialect, "delete")))


@lru_cache(maxsize=4096)
def _log_removal(dialect: Dialect, events: Table) -> InsertRows:
    entity, *fields = (dialect.trigger_value("delete", name) for name in (ID, *events.names))
    rows = dialect.trigger_rows("delete")
    place = sa.func.row_number().over(order_by=entity) if rows else 1
    query = sa.select(TICK, entity, *fields, last_event_key(events) + place).select_from(*rows)
    return InsertRows(live(events), query)
