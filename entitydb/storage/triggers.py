"""The rules that hold for every writer, ours or not: references, ids, marks and history."""

from dataclasses import replace

from entitydb.databases.capture import Trigger
from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote, quoted
from entitydb.schema.tables import EVENT_KEY, ID, Column, Table
from entitydb.storage.catalog import EVENTS_PER_MOMENT, NOW, Catalog
from entitydb.storage.hooks import Recorder

_DOOMED = "SELECT id FROM entitydb_doomed"
_FIRST_KEY = f"{NOW} * {EVENTS_PER_MOMENT}"
TICK = "(SELECT tick FROM entitydb_clock)"


def last_event_key(dialect: Dialect, table: Table) -> str:
    """The key after which the events sent now are numbered."""
    last = f"(SELECT coalesce(max({EVENT_KEY}), 0) FROM {quote(table.name)})"
    return dialect.greatest(last, f"{_FIRST_KEY} - 1")


def despawn_statements(dialect: Dialect, catalog: Catalog) -> list[str]:
    """Destroy the entities listed in `entitydb_doomed`, with all that hangs on them."""
    references = [(table, column) for table in catalog for column in table.references]
    edges = [(table.name, c.name) for table, c in references if c.on_despawn == "cascade"]
    statements = []
    if edges:  # one recursive query, as triggers cannot nest thousands deep
        doomed = dialect.closure(_DOOMED, edges)
        statements.append(f"INSERT INTO entitydb_doomed {doomed} WHERE true ON CONFLICT DO NOTHING")
    for table in catalog.of_role("component"):
        holders = "".join(
            f" UNION SELECT {ID} FROM {quote(table.name)} WHERE {_doomed(dialect, column)}"
            for column in table.references
            if column.on_despawn == "remove"
        )
        statements.append(
            f"DELETE FROM {quote(table.name)} WHERE {dialect.member(ID, _DOOMED + holders)}"
        )
    statements += [
        f"DELETE FROM {watch.name} WHERE {dialect.member(ID, _DOOMED)}"
        for watch in catalog.of_role("watch")
        if watch.on == "removed"  # other marks go with the rows that they are about
    ]
    for table in catalog:
        if loose := [column for column in table.references if not column.on_despawn]:
            # All at once, or the row would be checked while another reference still dangles.
            nulled = ", ".join(
                f"{quote(c.name)} = CASE WHEN {_doomed(dialect, c)} THEN NULL "
                f"ELSE {quote(c.name)} END"
                for c in loose
            )
            aimed = " OR ".join(_doomed(dialect, column) for column in loose)
            statements.append(f"UPDATE {quote(table.name)} SET {nulled} WHERE {aimed}")
    highest = "(SELECT max(id) FROM entitydb_doomed)"
    return [
        *statements,
        f"DELETE FROM game_object WHERE {dialect.member(ID, _DOOMED)}",
        f"UPDATE entitydb_clock SET next_id = {highest} + 1 WHERE next_id <= {highest}",
        "DELETE FROM entitydb_doomed",
    ]


def _doomed(dialect: Dialect, column: Column) -> str:
    return dialect.member(quote(column.name), _DOOMED)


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

    def _trigger(self, event: str, *statements: str, **more: object) -> Trigger:
        name = f"entitydb_{self.number}_{event}"
        if noting := self.recorder.noting(self.table, event):
            if not statements:
                more["needed"] = noting.needed
            statements = (noting.statement, *statements)
        return Trigger(name, self.table.name, event, statements=statements, **more)  # type: ignore[arg-type]

    def _refused(self, event: str, message: str) -> Trigger:
        name, refusals = f"entitydb_{self.number}_{event}", (("1 = 1", message),)
        columns = (ID, *self.table.names) if event == "update" else ()
        return Trigger(name, self.table.name, event, refusals, columns=columns)  # type: ignore[arg-type]

    def _dangling(self, event: str, names: list[str]) -> tuple[tuple[str, str], ...]:
        def test(name: str) -> str:
            value = f"{self.dialect.row(event)}.{quote(name)}"
            found = f"SELECT 1 FROM game_object AS _entity WHERE _entity.{ID} = {value}"
            return f"{value} IS NOT NULL AND ({found}) IS NULL"

        return tuple((test(n), f"{self.table.name}.{n} must be a living entity") for n in names)

    def _marks(self, event: str, *kinds: str) -> list[str]:
        entity, rows = f"{self.dialect.row(event)}.{ID}", self.dialect.from_rows(event)
        return [
            f"INSERT INTO {watch.name} SELECT {entity}{rows} WHERE true ON CONFLICT DO NOTHING"
            for watch in self.followers
            if watch.on in kinds
        ]

    def entities(self) -> list[Trigger]:
        entity = f"{self.dialect.row('insert')}.{ID}"
        # SQLite shows -1 for a key that it is about to choose.
        reused = f"{entity} <> -1 AND {entity} < (SELECT next_id FROM entitydb_clock)"
        refusal = (reused, "entity ids are never reused; insert DEFAULT VALUES to get a new one")
        gone = f"SELECT {self.dialect.row('delete')}.{ID}{self.dialect.from_rows('delete')}"
        cascade = Trigger(
            "entitydb_despawn",
            self.table.name,
            "delete",
            statements=(
                f"INSERT INTO entitydb_doomed {gone}",
                *despawn_statements(self.dialect, self.catalog),
            ),
            when=f"NOT EXISTS ({_DOOMED})",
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
        delete = self._trigger("delete", *self._after_delete())
        return [insert, update, replace(delete, displaceable=bool(delete.statements))]

    def _after_delete(self) -> list[str]:
        row, rows = self.dialect.row("delete"), self.dialect.from_rows("delete")
        statements = self._marks("delete", "removed")
        for follower in self.followers:
            if follower.role == "event":
                place = f"row_number() OVER (ORDER BY {row}.{ID})" if rows else "1"
                key = f"{last_event_key(self.dialect, follower)} + {place}"
                fields = quoted((ID, *follower.names), f"{row}.")
                statements.append(
                    f"INSERT INTO {follower.name} (tick, {quoted((ID, *follower.names))}, "
                    f"{EVENT_KEY}) SELECT {TICK}, {fields}, {key}{rows}"
                )
            elif follower.on != "removed":
                lost = self.dialect.member(ID, f"SELECT {row}.{ID}{rows}")
                statements.append(f"DELETE FROM {follower.name} WHERE {lost}")
        return statements

    def resource(self) -> list[Trigger]:
        message = f"{self.table.name} is a resource and always has one row; use UPDATE"
        refusals = self._dangling("update", [column.name for column in self.table.references])
        update = self._trigger("update", refusals=refusals, columns=self.table.names)
        return [self._refused("insert", message), update, self._refused("delete", message)]

    def event(self) -> list[Trigger]:
        message = f"{self.table.name} is an event log and only grows; use forget to shorten it"
        insert = self._trigger("insert", stamps=((EVENT_KEY, _FIRST_KEY), ("tick", TICK)))
        delete = replace(self._refused("delete", message), displaceable=True)
        return [insert, self._refused("update", message), delete]
