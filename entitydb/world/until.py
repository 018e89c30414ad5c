"""Step a world until a condition holds: a query, or a function of the world."""

import re
from collections.abc import Callable
from numbers import Number
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from entitydb.errors import InvalidValue, ReadOnlyError, SQLError
from entitydb.schema.values import shown
from entitydb.storage.results import Result
from entitydb.storage.user_sql import statements
from entitydb.world.progress import counting_ticks, no_count
from entitydb.world.timeline import flag

if TYPE_CHECKING:
    from entitydb.world.world import World

Until = str | sa.SelectBase | Callable[["World"], object]
_EXAMPLE = "as in SELECT count(*) = 0 FROM sick"


def step_until(
    world: "World", step: Callable[[], None], most: int, until: Until | None, progress: bool
) -> int:
    """Give the number of ticks made."""
    check_until(world, until)
    first = world.tick if flag(progress, "progress") else 0
    with counting_ticks(first, first + most, lasting=True) if progress else no_count as advance:
        for made in range(1, most + 1):
            step()
            advance()
            if until is not None and holds(world, until):
                return made
    return most


def check_until(world: "World", until: Any) -> None:
    """Refuse a condition that cannot be tested, before a tick is made for it."""
    if until is None or callable(until):
        return
    if not isinstance(until, str | sa.SelectBase):
        raise InvalidValue(
            f"until takes a query, {_EXAMPLE}, or a function of the world, not {shown(until)}."
        )
    try:
        with statements.read(world._reader, statements.prepare(world._store.dialect, until, {})):
            pass
    except ReadOnlyError:
        raise ReadOnlyError(f"until would write. Use a query, {_EXAMPLE}.") from None
    except SQLError as error:
        raise SQLError(f"until cannot run. {without_parameters(error)}") from None


def holds(world: "World", until: Until) -> bool:
    """Test the condition on the world as it stands."""
    answer = until(world) if callable(until) else world.sql(until)
    if not isinstance(answer, Result):
        return bool(answer)
    value = answer.scalar()
    if value is None or isinstance(value, Number):
        return bool(value)
    raise InvalidValue(
        f"The first value of the query in until is {shown(value)}, which is neither true nor "
        f"false. Select a comparison, {_EXAMPLE}."
    )


def without_parameters(error: SQLError) -> str:
    """Give an error's message, with the remedy for a query that cannot be passed any."""
    return re.sub(r"Pass \w+=\.\.\.$", "Write the value into the query.", str(error))
