"""What `link`, `unlink` and `linked` are asked for: a type of link, and a way along it."""

from dataclasses import dataclass
from typing import Any

from entitydb.errors import InvalidValue
from entitydb.schema.components import ChildOf, table_of
from entitydb.schema.interop.foreign import native
from entitydb.schema.tables import ENDS, ID, Table
from entitydb.schema.values import whole_number

NOT_GIVEN: Any = object()  # None has a meaning of its own in each argument of `linked`


@dataclass(frozen=True)
class Route:
    """A way along the links of a table: from the end in the column `near` to that in `far`."""

    table: Table
    near: str
    far: str

    @property
    def directions(self) -> tuple[tuple[str, str], ...]:
        """Each pair of columns that leads from one end to the other."""
        forth = (self.near, self.far)
        return (forth, forth[::-1]) if self.table.link == "symmetric" else (forth,)


@dataclass(frozen=True)
class Linked:
    """One call of `linked`. With `chains` it follows up to `depth` links, or any number."""

    route: Route
    start: int | None
    chains: bool = False
    depth: int | None = None


def require_link(table: Table) -> Table:
    if not table.link:
        raise InvalidValue(
            f"{table.label} is not a link. Derive its class from Link, or use add and remove."
        )
    return table


def parse_route(table: Table, source: Any, target: Any) -> tuple[Route, Any]:
    """Give the route that the arguments of `linked` ask for, and whichever is its start."""
    if table == table_of(ChildOf):
        first, second = ID, "parent"
    elif table.link:
        first, second = ENDS
    else:
        raise InvalidValue(
            f"linked() follows a Link or ChildOf, not {table.label}. Derive its class from Link."
        )
    if (source is NOT_GIVEN) == (target is NOT_GIVEN):
        raise InvalidValue(
            f"linked() starts from one end. Write linked({table.label}, source=id) or target=id."
        )
    if target is NOT_GIVEN:
        return Route(table, first, second), source
    return Route(table, second, first), target


def parse_linked(table: Table, source: Any, target: Any, depth: Any) -> Linked:
    route, start = parse_route(table, source, target)
    start = None if native(start) is None else whole_number(start, "An entity id")
    if depth is NOT_GIVEN:
        return Linked(route, start)
    depth = None if native(depth) is None else whole_number(depth, "depth", 0)
    return Linked(route, start, chains=True, depth=depth)


def pair_of(table: Table, source: int, target: int) -> tuple[int, int]:
    """Give the two ends in a form that is equal for any two links that may not both exist."""
    return (target, source) if table.link == "symmetric" and target < source else (source, target)
