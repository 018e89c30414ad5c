"""The SQL that reads history.

A log is cut into epochs, each starting with a full copy of its table. Every id in an epoch has a
head row (moment 0), followed by a row for each later change. So one tick is a scan of one epoch,
and one entity at one tick is two index look-ups, however long the history is.
"""

from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote, quoted
from entitydb.history.log import BORN, EPOCH, GONE, LOG_ID, MOMENT, Log
from entitydb.schema.tables import EVENT_KEY, ID, Table
from entitydb.storage.catalog import EVENTS_PER_MOMENT, Catalog, all_columns
from entitydb.storage.relations import live_rows

_EARLIER_TICKS = (
    "_moment.half = 0 AND _moment.recorded = 1 AND _moment.tick < (SELECT tick FROM entitydb_clock)"
)


def epoch_at(log: str, moment: str) -> str:
    return f"(SELECT max({EPOCH}) FROM {log} WHERE {EPOCH} <= {moment})"


def _logged(dialect: Dialect, log: str, table: Table, moment: str) -> tuple[str, str, str]:
    """Give the columns, tables and condition that select a table's rows at a moment."""
    key = [] if table.role == "resource" else [f"_head.{LOG_ID} AS {ID}"]
    columns = key + [f"_then.{quote(name)} AS {quote(name)}" for name in table.names]
    match = f"{{row}}.{EPOCH} = _head.{EPOCH} AND {{row}}.{LOG_ID} = _head.{LOG_ID}"
    match += f" AND {{row}}.{MOMENT} <= {moment}"
    version = dialect.latest(log, "_then", match, MOMENT, outer=False)
    condition = (
        f"_head.{EPOCH} = {epoch_at(log, moment)} AND _head.{MOMENT} = 0 "
        f"AND _head.{BORN} <= {moment} AND _then.{GONE} = 0"
    )
    return ", ".join(columns), f"{log} AS _head{version}", condition


def rows_at(dialect: Dialect, catalog: Catalog, table: Table, moment: int, own: str) -> str:
    """Select a table as it stood at a recorded moment. `own` qualifies the real table's name."""
    if table.role == "event":
        end = (moment + 1) * EVENTS_PER_MOMENT
        return f"{live_rows(table, own)} WHERE {EVENT_KEY} < {end}"
    columns, tables, condition = _logged(dialect, Log.of(catalog, table).name, table, str(moment))
    return f"SELECT {columns} FROM {tables} WHERE {condition}"


def views(dialect: Dialect, catalog: Catalog, recording: bool) -> dict[str, str]:
    """Define the `_history` views. The present tick is read from the live tables."""
    made = {
        "tick_history": (
            "SELECT tick, time, dt FROM entitydb_moment AS _moment "
            f"WHERE {_EARLIER_TICKS} UNION ALL SELECT tick, time, dt FROM entitydb_clock"
        )
    }
    for table in catalog.of_role("entities", "component", "resource"):
        live = quoted((column.name for column in all_columns(table)), "_live.")
        view = (
            f"SELECT _clock.tick AS tick, {live} "
            f"FROM entitydb_clock AS _clock CROSS JOIN {quote(table.name)} AS _live"
        )
        if recording:
            after = "2 * _moment.tick + 1"
            columns, tables, condition = _logged(dialect, Log.of(catalog, table).name, table, after)
            view = (
                f"SELECT _moment.tick AS tick, {columns} FROM entitydb_moment AS _moment "
                f"CROSS JOIN {tables} WHERE {_EARLIER_TICKS} AND {condition} UNION ALL {view}"
            )
        made[f"{table.name}_history"] = view
    return made


def row_id(table: Table, alias: str) -> str:
    return "0" if table.role == "resource" else f"{alias}.{ID}"
