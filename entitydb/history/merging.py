"""Merge one component's log into another's, for fields that move between them.

The target's log is written anew, with an epoch wherever either log starts one. In each epoch an
entity gets a row for each moment at which it changed in either log, made from its latest row in
both. It has the target at that moment if it had either component.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import sqlalchemy as sa
from sqlalchemy.schema import DropTable

from entitydb.databases import clauses
from entitydb.databases.base import SQL, Params
from entitydb.databases.clauses import Element, Greatest, InsertRows, Latest, Parameter
from entitydb.history.log import BORN, EPOCH, GONE, LOG_ID, MOMENT, MOMENTS, PENDING, Log
from entitydb.schema.tables import Table
from entitydb.storage import ddl
from entitydb.storage.store import Store

_MERGED = "entitydb_merged"
_NEVER = 2**62  # the moment at which the last epoch ends
_START, _END = Parameter("start", "int"), Parameter("end", "int")


@dataclass(frozen=True, eq=False)
class Move:
    """Fields on their way between two components, while both have them."""

    source: Table
    target: Table
    origins: Mapping[str, str]  # for each moved field of the target, its name in the source
    defaults: Mapping[str, Element]  # for each field of the target, where an entity has no value
    params: Params  # those that `defaults` need


def merge_logs(store: Store, move: Move) -> list[str]:
    """Give the target the moved fields' past. Returns the SQL that rewrote its log, to show."""
    if not store.recording:
        return []
    db, shown = store.db, []

    def run(sql: SQL) -> None:
        shown.append(db.text(sql))
        db.run(sql)

    source, target = Log.of(store.catalog, move.source), Log.of(store.catalog, move.target)
    staging = _staging_table(store, target)
    merged = clauses.table(_MERGED, *target.rows.c.keys())
    run(ddl.create_sql(store.dialect, staging))
    merge_epoch = InsertRows(merged, _merged_epoch(move, source, target))
    shown.append(f"-- once for each epoch\n{db.text(merge_epoch)}")
    for start, end in pairwise([*_epoch_starts(store, source, target), _NEVER]):
        db.run(merge_epoch, {**move.params, "start": start, "end": end})
    run(sa.delete(target.rows))
    run(InsertRows(target.rows, sa.select(merged)))
    run(DropTable(staging))
    _share_changes(store, move)
    return shown


def _staging_table(store: Store, log: Log) -> sa.Table:
    """Define a temporary table with a log's columns, as the old log is read till the end."""
    columns = [
        sa.Column(column.name, column.type) for column in log.definition(store.dialect).columns
    ]
    return sa.Table(_MERGED, sa.MetaData(), *columns, prefixes=["TEMP"])


def _epoch_starts(store: Store, *logs: Log) -> list[int]:
    starts = sa.union(*(sa.select(log.rows.c[EPOCH]) for log in logs))
    return sorted(start for (start,) in store.db.rows(starts))


def _changes(*logs: Log) -> sa.Subquery:
    """List each `id` and `moment` of a change in the merged epoch, and that id's `earliest`."""
    selects = []
    for log in logs:
        # A head row gives its moment as `born`. What came before the epoch counts at its start.
        moment = Greatest(Greatest(log.rows.c[MOMENT], log.rows.c[BORN]), _START)
        select = sa.select(log.rows.c[LOG_ID].label("id"), moment.label("moment"))
        selects.append(select.where(log.rows.c[EPOCH] == log.epoch_at(_START), moment < _END))
    either = sa.union(*selects).subquery("_either")
    earliest = sa.func.min(either.c.moment).over(partition_by=either.c.id)
    return sa.select(either, earliest.label("earliest")).subquery("_change")


def _merged_epoch(move: Move, source: Log, target: Log) -> sa.SelectBase:
    """Select the target's new log rows, for the epoch from `start` to `end`."""
    change = _changes(source, target)
    moment = change.c.moment
    source_row, target_row = source.rows.alias("_source"), target.rows.alias("_target")
    rows: sa.FromClause = change
    for log, row in ((source, source_row), (target, target_row)):
        key = {EPOCH: log.epoch_at(_START), LOG_ID: change.c.id}
        rows = Latest(rows, row, key, MOMENT, moment, isouter=True)
    had_source, had_target = (
        (row.c[GONE] == 0) & (row.c[BORN] <= moment) for row in (source_row, target_row)
    )
    fields = []
    for name in move.target.names:
        cases = [(had_target, target_row.c[name])]
        if name in move.origins:
            cases.insert(0, (had_source, source_row.c[move.origins[name]]))
        fields.append(sa.case(*cases, else_=move.defaults[name]))
    is_head = moment == change.c.earliest
    return sa.select(
        _START.label(EPOCH),
        change.c.id.label(LOG_ID),
        sa.case((is_head, 0), else_=moment).label(MOMENT),
        sa.case((is_head & (moment > _START), moment), else_=0).label(BORN),
        sa.case((had_source | had_target, 0), else_=1).label(GONE),
        *fields,
    ).select_from(rows)


def _share_changes(store: Store, move: Move) -> None:
    """Count the source's pending changes and recorded inputs as the target's too."""
    source, target = (store.catalog.numbers[table.name] for table in (move.source, move.target))
    noted = sa.select(PENDING.c.stepping, sa.literal(target), PENDING.c.id)
    store.db.run(InsertRows(PENDING, noted.where(PENDING.c.type == source), skips_existing=True))
    update = sa.update(MOMENTS).values(inputs=MOMENTS.c.inputs.concat(f",{target}"))
    store.db.run(update.where(_had_input(source), ~_had_input(target)))


def _had_input(number: int) -> Element:
    """Test whether a moment's `inputs`, such as `2,15`, list a table's number."""
    return sa.literal(",").concat(MOMENTS.c.inputs).concat(",").like(f"%,{number},%")
