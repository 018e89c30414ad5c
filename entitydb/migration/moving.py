"""Move fields from one component to another, at every recorded tick as well as now.

An entity has the target afterwards if it had either component. What it lacked gets defaults.
"""

from collections.abc import Mapping
from dataclasses import replace

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.databases.base import Params
from entitydb.databases.clauses import Constant, Element, InsertRows, Parameter
from entitydb.databases.dialect import Dialect
from entitydb.errors import SchemaError
from entitydb.history.merging import Move, merge_logs
from entitydb.migration.alteration import altering
from entitydb.migration.editor import Editor
from entitydb.schema.tables import ID, Table


def move_fields(
    editor: Editor,
    source: str,
    target: str,
    moved: Mapping[str, str],
    defaults: Mapping[str, object],
) -> None:
    """`moved` gives each field's new name, and `defaults` its stored value where it was missing."""
    if target not in editor.store.catalog.tables:
        editor.add_types([Table(target, "component")])
    if source == target or any(editor.table(n).role != "component" for n in (source, target)):
        raise SchemaError(f"Fields move between two components, and {source} and {target} are not.")
    _mark_newcomers(editor, source, target)
    with altering(editor, source, target) as (giver, taker):
        for old, new in moved.items():
            # It becomes part of a value again when the save is compared with the code.
            column = replace(giver.column(old), name=new, renamed_from=(), path="")
            taker.add(column, defaults.get(old))
        origins = {new: old for old, new in moved.items()}
        own_defaults, params = _defaults(editor.store.dialect, taker.table)
        move = Move(giver.table, taker.table, origins, own_defaults, params)
        editor.report.sql += merge_logs(editor.store, move)
        _merge_tables(editor, move)
        taker.unchecked |= set(taker.table.names)
        for old in moved:
            giver.drop(old)
    editor.report.steps.append(f"move {', '.join(moved)} from {source} to {target}")


def _defaults(dialect: Dialect, table: Table) -> tuple[dict[str, Element], Params]:
    """Give each field's default, and the parameters for those that no literal gives exactly."""
    defaults: dict[str, Element] = {}
    params = {}
    for number, column in enumerate(table.columns):
        if dialect.literal(column.default, column.kind) is None:
            params[f"default_{number}"] = column.default
            defaults[column.name] = Parameter(f"default_{number}", column.kind)
        else:
            defaults[column.name] = Constant(column.default, column.kind)
    return defaults, params


def _lacks(source: sa.FromClause, target: str) -> Element:
    """Test that the entity of a row of the source does not have the target."""
    holders = clauses.table(target, ID).alias("_target")
    return ~sa.exists().where(holders.c[ID] == source.c[ID])


def _mark_newcomers(editor: Editor, source: str, target: str) -> None:
    """Do the triggers' job for `added=` and `changed=`, as the move itself runs without them."""
    rows = clauses.table(source, ID)
    newcomers = sa.select(rows).where(_lacks(rows, target))
    for watch in editor.store.catalog.followers(editor.table(target)):
        if watch.on in ("added", "changed"):
            editor.run(InsertRows(clauses.table(watch.name, ID), newcomers, skips_existing=True))


def _merge_tables(editor: Editor, move: Move) -> None:
    """Copy the present values: into the rows that the target has, and then as new rows."""
    source = clauses.table(move.source.name, ID, *move.source.names)
    target = clauses.table(move.target.name, ID, *move.target.names)
    moved = {new: source.c[old] for new, old in move.origins.items()}
    editor.run(sa.update(target).values(moved).where(target.c[ID] == source.c[ID]))
    values = [moved.get(name, move.defaults[name]) for name in move.target.names]
    newcomers = sa.select(source.c[ID], *values).where(_lacks(source, move.target.name))
    editor.run(InsertRows(target, newcomers), move.params)
