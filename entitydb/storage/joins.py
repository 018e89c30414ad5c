"""The join that finds the entities of a selection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from entitydb.databases.text import quote, string, where
from entitydb.schema.selection import Filter, Selection
from entitydb.schema.tables import ENTITIES, ID
from entitydb.schema.values import Row, decoder


@dataclass(frozen=True)
class Join:
    """Each table appears under its own name. `id` is the matching entity."""

    first: str
    joins: str
    id: str
    conditions: tuple[str, ...]

    @property
    def tables(self) -> str:
        return self.first + self.joins

    def select(self, columns: str, *more: str) -> str:
        return f"SELECT {columns} FROM {self.tables}{where((*self.conditions, *more))}"


def required(selection: Selection) -> list[Filter]:
    """The components that every match has, the likeliest to be rare first."""
    single = [group[0] for group in selection.any_of if len(group) == 1 and not group[0].absent]
    read = [Filter(item.table) for item in selection.items if item.table and not item.optional]
    found = dict.fromkeys([*selection.having, *single, *read])
    return sorted(found, key=lambda f: (f.table.role != "watch", f.state is None))


def starts_narrow(selection: Selection) -> bool:
    """Tell whether it is for one state or for what has changed, which are usually few entities."""
    return any(first.state or first.table.role == "watch" for first in required(selection)[:1])


def has(entity: str, wanted: Filter) -> str:
    """Test whether an entity passes a filter."""
    state = f" AND _has.state = {string(wanted.state)}" if wanted.state else ""
    row = f"SELECT 1 FROM {quote(wanted.table.name)} AS _has WHERE _has.{ID} = {entity}{state}"
    return f"{'NOT ' * wanted.absent}EXISTS ({row})"


def _other_tests(selection: Selection, entity: str) -> list[str]:
    """Test what having the `required` components does not settle."""
    filters = required(selection)
    return [f"NOT {has(entity, unwanted)}" for unwanted in selection.without] + [
        f"({' OR '.join(has(entity, option) for option in group)})"
        for group in selection.any_of
        if not any(option in filters for option in group)
    ]


def tests(selection: Selection, entity: str) -> list[str]:
    """Test, without a join, whether an entity matches."""
    owned = [has(entity, wanted) for wanted in required(selection)]
    return owned + _other_tests(selection, entity)


def join(selection: Selection) -> Join:
    filters = required(selection)
    names = list(dict.fromkeys(quote(f.table.name) for f in filters)) or [quote(ENTITIES.name)]
    entity = f"{names[0]}.{ID}"
    joins = [f" JOIN {name} ON {name}.{ID} = {entity}" for name in names[1:]]
    optional = [name for table in selection.read if (name := quote(table.name)) not in names]
    joins += [f" LEFT JOIN {name} ON {name}.{ID} = {entity}" for name in optional]
    conditions = [f"{quote(f.table.name)}.state = {string(f.state)}" for f in filters if f.state]
    conditions += _other_tests(selection, entity)
    return Join(names[0], "".join(joins), entity, tuple(conditions))


def item_columns(selection: Selection) -> list[str]:
    """What to select for a row: each component's key, where it may be missing, and its fields."""
    columns = []
    for item in selection.items:
        if item.table:
            names = [ID] * item.optional + list(item.table.names)
            columns += [f"{quote(item.table.name)}.{quote(name)}" for name in names]
    return columns


def row_decoder(selection: Selection) -> Callable[[Row], Row]:
    """Give the function from an entity's id and its `item_columns` to a tuple of frozen values."""
    parts: list[tuple[Callable[[Row], Any] | None, bool, int, int]] = []
    start = 1
    for item in selection.items:
        start += item.optional and item.table is not None
        stop = start + (len(item.table.columns) if item.table else 0)
        parts.append((decoder(item.table) if item.table else None, item.optional, start, stop))
        start = stop

    def decode(row: Row) -> Row:
        values = [
            row[0] if load is None else None if optional and row[a - 1] is None else load(row[a:b])
            for load, optional, a, b in parts
        ]
        return tuple(values)

    return decode
