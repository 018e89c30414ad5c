"""The statements that apply a system's commands, from the tables in which its scopes left them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from entitydb.compiler.frontend.commands import Command
from entitydb.compiler.ir.nodes import Node
from entitydb.compiler.plan import Plan, Scratch, Step
from entitydb.databases.dialect import Dialect, upsert_clause
from entitydb.databases.text import quote, quoted
from entitydb.schema.tables import ID, Table
from entitydb.storage.catalog import EVENT_KEY
from entitydb.storage.store import next_id_sql
from entitydb.storage.triggers import TICK, last_event_key
from entitydb.storage.writes import doom_statement


@dataclass(frozen=True)
class Site:
    command: Command
    scratch: Scratch
    sql: dict[Node, str]  # how to read each of the command's nodes from `scratch`


def add_effects(plan: Plan, dialect: Dialect, sites: Sequence[Site]) -> None:
    """Spawn, then change components, then emit, then despawn."""
    effects = _Effects(plan, dialect, max((len(site.command.order) for site in sites), default=0))
    by_kind = {
        kind: [site for site in sites if site.command.kind in kind.split()]
        for kind in ("spawn", "add remove", "emit", "despawn")
    }
    if by_kind["spawn"]:
        effects.spawn(by_kind["spawn"])
    for kind, apply in (("add remove", effects.change), ("emit", effects.emit)):
        for table in dict.fromkeys(site.command.table for site in by_kind[kind]):
            assert table
            apply(table, [site for site in by_kind[kind] if site.command.table == table])
    if by_kind["despawn"]:
        effects.despawn(by_kind["despawn"])


def _insert_part(table: Table, born: Scratch, start: int) -> str:
    """Give the newborn a component, whose flag and fields begin at a column of `born`."""
    fields = "".join(f", c{start + 1 + place}" for place in range(len(table.columns)))
    return (
        f"INSERT INTO {quote(table.name)} ({quoted((ID, *table.names))}) "
        f"SELECT id{fields} FROM {born.name} WHERE c{start}"
    )


class _Effects:
    def __init__(self, plan: Plan, dialect: Dialect, depth: int) -> None:
        self.plan, self.dialect = plan, dialect
        self.order = [f"o{place}" for place in range(depth)]
        self.place = f"row_number() OVER (ORDER BY {', '.join(self.order)})"

    def _add(self, text: Callable[[], str]) -> None:
        self.plan.steps.append(Step(text))

    def _calls(self, sites: Sequence[Site], columns: Callable[[Site], list[str]]) -> str:
        """Select the calls that were made: their place in the order as o0..., and c0..."""
        selects = []
        for site in sites:
            order = [site.sql[node] for node in site.command.order]
            order += ["0"] * (len(self.order) - len(order))
            named = [f"{sql} AS {name}" for sql, name in zip(order, self.order, strict=True)]
            named += [f"{sql} AS c{place}" for place, sql in enumerate(columns(site))]
            active = site.sql[site.command.active]
            selects.append(f"SELECT {', '.join(named)} FROM {site.scratch.name} WHERE {active}")
        while len(selects) > 400:  # SQLite takes 500 terms in one union
            selects = [
                f"SELECT * FROM ({' UNION ALL '.join(selects[:400])}) AS _some",
                *selects[400:],
            ]
        return f"({' UNION ALL '.join(selects)}) AS _calls"

    def _nulls(self, table: Table) -> list[str]:
        return [str(self.dialect.literal(None, column.kind)) for column in table.columns]

    @staticmethod
    def _arguments(site: Site) -> list[str]:
        assert site.command.target
        return [site.sql[node] for node in (site.command.target, *site.command.values)]

    def spawn(self, sites: Sequence[Site]) -> None:
        tables = list(dict.fromkeys(table for site in sites for table in site.command.parts))
        kinds = [kind for table in tables for kind in ("bool", *(c.kind for c in table.columns))]
        born = self.plan.new_scratch("born")
        born.kinds = {"id": "int"} | {f"c{place}": kind for place, kind in enumerate(kinds)}

        def columns(site: Site) -> list[str]:
            found = []
            for table in tables:
                part = site.command.parts.get(table)
                found += (
                    [site.sql[n] for n in part]
                    if part
                    else [self.dialect.false, *self._nulls(table)]
                )
            return found

        def fill() -> str:
            entity = f"{next_id_sql(self.dialect)} - 1 + {self.place}"
            select = ", ".join([entity, *list(born.kinds)[1:]])
            return f"INSERT INTO {born.name} SELECT {select} FROM {self._calls(sites, columns)}"

        self.plan.steps.append(Step(fill, fills=born))
        self._add(lambda: f"INSERT INTO game_object SELECT id FROM {born.name}")
        start = 0
        for table in tables:
            self._add(partial(_insert_part, table, born, start))
            start += 1 + len(table.columns)

    def change(self, table: Table, sites: Sequence[Site]) -> None:
        """Drop the rows that any call removes, then add those whose last call is an add."""
        removes = [site for site in sites if site.command.kind == "remove"]
        name = quote(table.name)
        if removes:
            self._add(lambda: f"DELETE FROM {name} WHERE {self._aimed_at(removes)}")
        if len(removes) == len(sites):
            return

        def columns(site: Site) -> list[str]:
            if site.command.kind == "add":
                return [*self._arguments(site), "1"]
            return [*self._arguments(site), *self._nulls(table), "0"]

        def text() -> str:
            count, command = len(table.columns), sites[0].command
            calls, conditions = self._calls(sites, columns), [f"_calls.c{count + 1} = 1"]
            # One call that each entity aims at itself cannot meet another.
            if len(sites) > 1 or len(command.order) > 2 or command.target is not command.order[0]:
                latest = ", ".join(f"{column} DESC" for column in self.order)
                place = f"row_number() OVER (PARTITION BY c0 ORDER BY {latest}) AS place"
                calls = f"(SELECT _calls.*, {place} FROM {calls}) AS _calls"
                calls += self.dialect.probe("game_object", "_alive", f"_alive.{ID} = _calls.c0")
                conditions.append("_calls.place = 1")
            # An upsert that changes nothing still pays for the insert triggers.
            new = f"({', '.join(f'_calls.c{place}' for place in range(1, count + 1))})"
            equal = f" AND ({quoted(table.names, '_old.')}) {self.dialect.same} {new}" * bool(count)
            calls += self.dialect.probe(name, "_old", f"_old.{ID} = _calls.c0{equal}", outer=True)
            conditions.append(f"_old.{ID} IS NULL")
            return (
                f"INSERT INTO {name} AS _row ({quoted((ID, *table.names))}) "
                f"SELECT {', '.join(f'_calls.c{n}' for n in range(count + 1))} FROM {calls} "
                f"WHERE {' AND '.join(conditions)}{upsert_clause(self.dialect, table.names)}"
            )

        self._add(text)

    def emit(self, table: Table, sites: Sequence[Site]) -> None:
        names = quoted(("tick", ID, *table.names, EVENT_KEY))
        values = ", ".join(f"c{place}" for place in range(len(table.columns) + 1))
        key = f"{last_event_key(self.dialect, table)} + {self.place}"
        insert = f"INSERT INTO {quote(table.name)} ({names}) SELECT {TICK}, {values}, {key}"
        self._add(lambda: f"{insert} FROM {self._calls(sites, self._arguments)}")

    def despawn(self, sites: Sequence[Site]) -> None:
        self.plan.steps.append(Step(lambda: doom_statement(self._aimed_at(sites)), dooms=True))

    def _aimed_at(self, sites: Sequence[Site]) -> str:
        return self.dialect.member(ID, f"SELECT c0 FROM {self._calls(sites, self._arguments)}")
