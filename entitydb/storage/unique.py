"""Keep unique keys unique.

A UNIQUE index would be checked row by row, so two entities could not swap. A key has a plain index
instead, and triggers that look for a second holder. They refuse another client's write at once.
Our own they note as suspects, which are looked at when the system or call ends.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.capture import SUSPECTS, KeyRule, Trigger
from entitydb.databases.clauses import Element, InsertRows, Member, Parameter
from entitydb.errors import Clash
from entitydb.schema.fields.scalars import TEXTUAL
from entitydb.schema.keys import Sought
from entitydb.schema.tables import ENDS, ID, Key, Table
from entitydb.schema.values import shown
from entitydb.storage.interrupts import interruptible
from entitydb.storage.relations import live

if TYPE_CHECKING:
    from entitydb.storage.store import Store

_ONE: Element = sa.literal_column("1")
_SUSPECTS = clauses.table(SUSPECTS, "type", "id")
_SUSPECTED_TYPES = sa.select(_SUSPECTS.c.type).distinct()
_NOTHING_TO_CHECK = nullcontext()


def _holds(rows: sa.FromClause, key: Key, values: Sequence[Element]) -> list[Element]:
    """Give the tests, each one search of the index, by which a row may have a key's values."""
    orders = [values, values[::-1]] if key.symmetric else [values]
    columns = [rows.c[name] for name in key.names]
    return [sa.and_(*(c == v for c, v in zip(columns, order, strict=True))) for order in orders]


def _clashes(table: Table, keys: Iterable[Key], row: Mapping[str, Element]) -> Element:
    """Test whether another entity has one of a row's keys."""
    other = live(table).alias("_other")
    rivals = (
        sa.select(_ONE).where(test, other.c[ID] != row[ID]).limit(_ONE).scalar_subquery()
        for key in keys
        for test in _holds(other, key, [row[name] for name in key.names])
    )
    return sa.or_(*(rival.is_not(None) for rival in rivals))


@lru_cache(maxsize=1024)
def key_triggers(table: Table, number: int) -> tuple[Trigger, ...]:
    if not table.keys:
        return ()
    names = tuple(dict.fromkeys(name for key in table.keys for name in key.names))
    new: dict[str, Element] = {n: sa.literal_column(f'NEW."{n}"') for n in (ID, *names)}
    keys = " or ".join(f"({', '.join(key.names)})" for key in table.keys)
    message = f"{table.name} is unique in {keys}, and another entity already has those values"
    rule = KeyRule(number, _clashes(table, table.keys, new), message)
    return (
        Trigger(f"entitydb_{number}_insert_key", table.name, "insert", key=rule),
        Trigger(f"entitydb_{number}_update_key", table.name, "update", columns=names, key=rule),
    )


def checked(store: "Store", tables: Iterable[Table]) -> AbstractContextManager[None]:
    """Let a block that writes to these tables clash on its way, but not at its end.

    In a tick, the check is left to whoever runs the system.
    """
    if store.clock.stepping or not any(table.keys for table in tables):
        return _NOTHING_TO_CHECK
    return _checked(store)


@interruptible
def _checked(store: "Store") -> Iterator[None]:
    with store.transaction(write=True, savepoint=True):
        with store.db.capture.deferring_keys():
            yield
        check(store)


@interruptible
def call_in_system(store: "Store") -> Iterator[None]:
    """Hold the transaction of a write that a system makes through the world."""
    with store.transaction(write=True, savepoint=True):
        yield
        check(store)


def check(store: "Store") -> None:
    """Raise if a row that has been written since the last check shares its key."""
    if not store.catalog.has_keys:
        return
    if numbers := sorted(store.db.rows(_SUSPECTED_TYPES)):
        for (number,) in numbers:
            _check_rows(store, store.catalog.by_number[number], number)
        store.db.run(clauses.emptying(SUSPECTS))


def check_table(store: "Store", table: Table) -> None:
    """Check every row of a table, which was written with no triggers."""
    _check_rows(store, table, None)


def suspect_range(store: "Store", table: Table, ids: range) -> None:
    """Do the triggers' job for new rows that were written with them suspended."""
    if table.keys:
        insert = _suspecting(table, store.catalog.numbers[table.name])
        store.db.run(insert, {"first": ids[0], "last": ids[-1]})


def _columns(rows: sa.FromClause) -> dict[str, Element]:
    return {column.name: column for column in rows.columns}


@lru_cache(maxsize=1024)
def _suspecting(table: Table, number: int) -> InsertRows:
    rows = live(table).alias("_row")
    new = rows.c[ID].between(Parameter("first", "int"), Parameter("last", "int"))
    found = sa.select(clauses.Constant(number, "int"), rows.c[ID])
    return InsertRows(_SUSPECTS, found.where(new, _clashes(table, table.keys, _columns(rows))))


def _check_rows(store: "Store", table: Table, number: int | None) -> None:
    for key in table.keys:
        for values in store.db.rows(_least_shared(table, key, number)):
            rivals = store.db.rows(holders_of_given(table, key), given(values))
            (first,), (second,), *_ = sorted(rivals)
            raise clash(store.types.get(table.name, table), key, values, (first, second))


@lru_cache(maxsize=1024)
def _least_shared(table: Table, key: Key, number: int | None) -> sa.Select[Any]:
    """Select the least value of a key that a suspect shares, or with no `number`, any row."""
    rows = live(table).alias("_row")
    values = [rows.c[name].label(f"v{place}") for place, name in enumerate(key.names)]
    query = sa.select(*values).where(_clashes(table, [key], _columns(rows)))
    if number is not None:
        suspects = sa.select(_SUSPECTS.c.id).where(_SUSPECTS.c.type == number)
        query = query.where(Member(rows.c[ID], suspects))
    # In a subquery of its own, or the order would have the whole index read.
    shared = clauses.fenced(query).subquery("_shared")
    return sa.select(shared).order_by(*shared.columns).limit(_ONE)


def holders(table: Table, key: Key, values: Sequence[Element]) -> sa.Select[Any]:
    """Select the entities that have a key's values."""
    rows = live(table).alias("_holder")
    return sa.select(rows.c[ID]).where(sa.or_(*_holds(rows, key, values)))


@lru_cache(maxsize=1024)
def holders_of_given(table: Table, key: Key) -> sa.Select[Any]:
    """Select the `holders` of the values that `given` makes parameters of."""
    kinds = (table.column(name).kind for name in key.names)
    return holders(table, key, [Parameter(f"v{place}", kind) for place, kind in enumerate(kinds)])


def given(values: Sequence[Any]) -> dict[str, Any]:
    return {f"v{place}": value for place, value in enumerate(values)}


def described(table: Table, key: Key, values: Sequence[Any]) -> str:
    pairs = zip(key.names, Sought(table, key, tuple(values)).as_held()[0], strict=True)
    text = ", ".join(
        f"{name}={value if table.column(name).kind in TEXTUAL else shown(value)}"
        for name, value in pairs
    )
    return f"{text}, in either order" if key.symmetric else text


def clash(table: Table, key: Key, values: Sequence[Any], entities: tuple[int, int]) -> Clash:
    first, second = entities
    remedy = f"Give one of them other values, or remove its {table.label}."
    if table.link and key.names == ENDS:
        remedy = "A pair has one link of a type: drop one of them, or set its values with link()."
    return Clash(
        f"Entities {first} and {second} would both have the {table.label} with "
        f"{described(table, key, values)}, which must be unique. {remedy}",
        table.name,
        tuple(values),
        entities,
        key.names,
    )
