"""The fields of a table, which follow from the paths of its columns.

The column `aim_x` of a field `aim: Vec2 | None` has the path "aim?.x": the name of each value on
the way to it, with a question mark after those that may be None. A plain field's column has none.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from entitydb.errors import InvalidValue
from entitydb.schema.fields.vectors import Vec2
from entitydb.schema.interop.notebook import latest
from entitydb.schema.rows import row_class

if TYPE_CHECKING:
    from entitydb.schema.tables import Column


@dataclass(frozen=True, eq=False)
class Field:
    """A field of a component, resource or event. A value has `parts`, which are fields in turn."""

    name: str
    dotted: str  # from its component, as in "aim.x"
    optional: bool
    columns: tuple["Column", ...]
    places: tuple[int, ...]  # of those columns among the table's
    parts: tuple["Field", ...] = ()
    declared_class: type[Any] | None = None

    @cached_property
    def leaf(self) -> "Column":
        """The column of a field that has no parts, with the name and type that the code gave it."""
        column = self.columns[0]
        return replace(column, name=self.dotted, optional=self.optional) if column.path else column

    @cached_property
    def kinds(self) -> tuple[tuple[str, str], ...]:
        """The name and kind of each of its columns."""
        return tuple((column.name, column.kind) for column in self.columns)

    @cached_property
    def part_names(self) -> tuple[str, ...]:
        return tuple(part.name for part in self.parts)

    @property
    def cls(self) -> type[Any]:
        """A value's class, or what replaced it in a notebook, or a stand-in if it has no code."""
        if self.declared_class is None:
            return self._stand_in()
        newer = latest(self.declared_class)
        replaced = newer is not self.declared_class and part_names(newer) == self.part_names
        return newer if replaced else self.declared_class

    def _stand_in(self) -> type[Any]:
        if self.part_names[0].isdigit():
            return tuple
        floats = not any(p.parts or p.optional or p.leaf.kind != "float" for p in self.parts)
        return Vec2 if floats and self.part_names == Vec2._fields else row_class(self.part_names)

    @cached_property
    def witness(self) -> "Field | None":
        """The first of its columns' fields that is None only if this one is, if there is any."""
        if not self.parts:
            return self
        return next((p.witness for p in self.parts if not p.optional and p.witness), None)

    @property
    def type_name(self) -> str:
        if not self.parts:
            return self.leaf.type_name
        if self.cls is tuple:
            name = f"tuple[{', '.join(part.type_name for part in self.parts)}]"
        elif self.declared_class or self.cls is Vec2:
            name = self.cls.__name__
        else:
            name = f"({', '.join(f'{part.name}: {part.type_name}' for part in self.parts)})"
        return f"{name} | None" if self.optional else name

    def walk(self) -> Iterator["Field"]:
        """Yield itself and its parts at every depth."""
        yield self
        for part in self.parts:
            yield from part.walk()


def holders_of(fields: Sequence[Field], column: "Column") -> list[Field]:
    """List the values on the way to a column, outermost first."""
    return [part for f in fields for part in f.walk() if part.parts and column in part.columns]


def check_whole(field: Field, row: Sequence[Any], owner: str) -> None:
    """Refuse a table's row in which a field has only some of the parts that it needs."""
    if field.optional and all(row[place] is None for place in field.places):
        return
    if not field.parts and row[field.places[0]] is None:
        raise InvalidValue(f"{owner}.{field.dotted} needs a value, as the other parts have one.")
    for part in field.parts:
        check_whole(part, row, owner)


def part_names(cls: type[Any]) -> tuple[str, ...]:
    """Name the parts of a named tuple or a dataclass."""
    if issubclass(cls, tuple):
        return tuple(getattr(cls, "_fields", ()))
    return tuple(f.name for f in dataclasses.fields(cls)) if dataclasses.is_dataclass(cls) else ()


def steps_of(column: "Column") -> list[str]:
    """List the names that lead from a component to a column's value."""
    return column.path.replace("?", "").split(".") if column.path else [column.name]


def fields_of(columns: Sequence["Column"]) -> tuple[Field, ...]:
    return _grouped(list(enumerate(columns)), 0)


def _grouped(placed: list[tuple[int, "Column"]], depth: int) -> tuple[Field, ...]:
    groups: dict[tuple[str, bool], list[tuple[int, Column]]] = {}
    for place, column in placed:
        steps = steps_of(column)
        is_plain = len(steps) == depth + 1  # in a migration, a value may have a plain one's name
        groups.setdefault((steps[depth], is_plain), []).append((place, column))
    return tuple(_field(group, depth) for group in groups.values())


def _field(placed: list[tuple[int, "Column"]], depth: int) -> Field:
    places, columns = zip(*placed, strict=True)
    first, steps = columns[0], steps_of(columns[0])
    optional = first.path.split(".")[depth].endswith("?") if first.path else first.optional
    field = Field(steps[depth], ".".join(steps[: depth + 1]), optional, columns, places)
    if len(steps) == depth + 1:
        return field
    cls = first.classes[depth] if first.classes else None
    return replace(field, parts=_grouped(placed, depth + 1), declared_class=cls)
