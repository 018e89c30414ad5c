"""`diff --against`: what differs between two saves."""

import sys
from collections.abc import Iterator

import click

from entitydb import NotFound, World
from entitydb.cli.formats import FORMATS, literal, printable
from entitydb.cli.progress import row_counter
from entitydb.history.between import differences, divergence
from entitydb.history.comparing import Change
from entitydb.history.moments import Moment
from entitydb.storage.store import Store
from entitydb.world.internals import store_of

_COLUMNS = ["entity", "component", "field", "save", "other"]


def diff_saves(save: str, other: str, ticks: list[int], style: str) -> None:
    """Compare at a tick of each, at one of both, or with none at the first that differs."""
    with World.open(save) as one, World.open(other) as two, one.transaction(), two.transaction():
        left, right = store_of(one), store_of(two)
        for store, names in zip((left, right), differences.missing(left, right), strict=True):
            if names:
                _remark(f"{store.db.label} has no {', '.join(names)}.")
        ticks = ticks or _first_difference(left, right)
        changes: Iterator[Change] = iter(())
        if ticks:
            changes = differences.changes(_moment(left, ticks[0]), _moment(right, ticks[-1]))
        if ticks or style != "table":
            sys.stdout.writelines(FORMATS[style](_COLUMNS, (_row(c, style) for c in changes)))
        sys.stdout.flush()


def _remark(text: str) -> None:
    click.echo(printable(text), err=True)


def _first_difference(left: Store, right: Store) -> list[int]:
    with row_counter("Comparing", counting=False):
        result = divergence.search(left, right)
    if result.found is not None:
        _remark(
            f"They first differ at tick {result.found}. Ids given after a fork need not mean the "
            "same entity."
        )
        return [result.found]
    if result.compared is None:
        raise NotFound("These saves recorded no tick in common. Name a tick of each to compare.")
    _remark(f"They agree at every tick that both recorded, up to tick {result.compared}.")
    return []


def _moment(store: Store, tick: int) -> Moment:
    try:
        store.past.require(tick)
    except NotFound as error:
        raise NotFound(f"{store.db.label}: {error}") from None
    return Moment(store, tick)


def _row(change: Change, style: str) -> list[object]:
    entity, component, field, *sides = change
    if field is None:
        sides = ["absent" if row is None else _whole(row) for row in sides]
    elif style == "table":  # CSV and JSON keep a value's own type
        sides = list(map(literal, sides))
    blank = "" if style == "table" else None
    return [entity or blank, component, field or blank, *sides]


def _whole(row: dict[str, object]) -> str:
    return ", ".join(f"{name}={literal(value)}" for name, value in row.items()) or "present"
