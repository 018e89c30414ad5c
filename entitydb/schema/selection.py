"""Which entities a system or query matches, and what it reads of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from entitydb.errors import InvalidValue
from entitydb.schema.annotations import split_optional
from entitydb.schema.components import Entity, declared, table_of
from entitydb.schema.tables import Table

Resolver = Callable[[Any], Table]


@dataclass(frozen=True)
class Filter:
    """Has this component, in this state if it is an enum component."""

    table: Table
    state: str | None = None
    absent: bool = False  # inverts the test; only in `any_of`


@dataclass(frozen=True)
class Item:
    """One place in a result row: a component, or with no table, the entity's id."""

    table: Table | None
    optional: bool = False
    of_link: bool = (
        False  # the component of the link that leads to the entity, which need have none
    )


@dataclass(frozen=True)
class Selection:
    """The items of a row, and the filters that an entity must pass."""

    items: tuple[Item, ...] = ()
    having: tuple[Filter, ...] = ()
    without: tuple[Filter, ...] = ()
    any_of: tuple[tuple[Filter, ...], ...] = ()

    def narrowed(self, how: str, filters: tuple[Filter, ...]) -> "Selection":
        """Add a `having`, `without` or `any_of` condition."""
        if how == "any_of":
            if not filters:
                raise InvalidValue("any_of needs at least one component type.")
            return replace(self, any_of=(*self.any_of, filters))
        return replace(self, **{how: getattr(self, how) + filters})

    def along(self, link: Table, chains: bool) -> "Selection":
        """Have the items of a type of link stand for the link that `linked` follows."""
        named = [item for item in self.items if item.table == link]
        if named and (chains or named[0].of_link):
            why = "with depth= there is a chain of links" if chains else "it is followed twice"
            raise InvalidValue(
                f"A row cannot have the {link.label} that leads to it, as {why}. "
                f"Leave {link.label} out of the query's types."
            )
        items = (Item(i.table, True, of_link=True) if i in named else i for i in self.items)
        return replace(self, items=tuple(items))

    @property
    def read(self) -> list[Table]:
        """The tables whose fields, for the entity itself, are in the result."""
        return list(dict.fromkeys(i.table for i in self.items if i.table and not i.of_link))

    @property
    def required(self) -> list[Filter]:
        """The components that every match has, the likeliest to be rare first."""
        single = [group[0] for group in self.any_of if len(group) == 1 and not group[0].absent]
        read = [Filter(item.table) for item in self.items if item.table and not item.optional]
        found = dict.fromkeys([*self.having, *single, *read])
        return sorted(found, key=lambda f: (f.table.role != "watch", f.state is None))

    @property
    def starts_narrow(self) -> bool:
        """Whether it is for one state or for what has changed, which are usually few entities."""
        return any(first.state or first.table.role == "watch" for first in self.required[:1])

    @property
    def filters(self) -> list[Filter]:
        return [*self.having, *self.without, *(f for group in self.any_of for f in group)]

    @property
    def tables(self) -> list[Table]:
        named = [item.table for item in self.items if item.table]
        return list(dict.fromkeys([*named, *(f.table for f in self.filters)]))


def parse_filter(value: Any, resolve: Resolver = table_of) -> Filter:
    if isinstance(value, Enum):
        return Filter(resolve(type(value)), value.name)
    return Filter(resolve(value))


def parse_filters(values: Iterable[Any], resolve: Resolver = table_of) -> tuple[Filter, ...]:
    return tuple(parse_filter(value, resolve) for value in values)


def parse_item(annotation: Any, resolve: Resolver = table_of) -> Item:
    base, optional = split_optional(annotation)
    if base is Entity:
        return Item(None)
    if isinstance(base, Enum) and declared(type(base)):
        raise InvalidValue(f"{base} is a state, not a type. Filter by it with .having({base}).")
    return Item(resolve(base), optional)
