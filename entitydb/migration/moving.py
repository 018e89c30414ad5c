"""Move fields from one component to another, at every recorded tick as well as now.

An entity has the target afterwards if it had either component. What it lacked gets defaults.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

from entitydb.databases.text import quote, quoted
from entitydb.errors import SchemaError
from entitydb.history.log import BORN, EPOCH, GONE, LOG_COLUMNS, LOG_ID, MOMENT, Log
from entitydb.history.past import epoch_at
from entitydb.migration.editor import Draft, Editor
from entitydb.schema.tables import ID, Column, Table

_MERGED = "entitydb_merged"
_END = 2**62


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
    with editor.altering(source, target) as (giver, taker):
        for old, new in moved.items():
            taker.add(replace(giver.column(old), name=new, renamed_from=()), defaults.get(old))
        merge = _Merge(editor, giver, taker, {new: old for old, new in moved.items()})
        if editor.store.recording:
            merge.history()
        merge.present()
        taker.unchecked |= set(taker.table.names)
        for old in moved:
            giver.drop(old)
    editor.report.steps.append(f"move {', '.join(moved)} from {source} to {target}")


def _mark_newcomers(editor: Editor, source: str, target: str) -> None:
    """Do the triggers' job for `added=` and `changed=`, as the move itself runs without them."""
    for watch in editor.store.catalog.followers(editor.table(target)):
        if watch.on in ("added", "changed"):
            editor.run(
                f"INSERT INTO {watch.name} SELECT {ID} FROM {quote(source)} AS _source WHERE NOT "
                f"EXISTS (SELECT 1 FROM {quote(target)} WHERE {ID} = _source.{ID}) "
                "ON CONFLICT DO NOTHING"
            )


class _Merge:
    """Writes the target's rows, from its own and the source's."""

    def __init__(self, editor: Editor, giver: Draft, taker: Draft, origins: dict[str, str]) -> None:
        self.editor, self.store, self.dialect = editor, editor.store, editor.store.dialect
        self.giver, self.taker, self.origins = giver.table, taker.table, origins

    def _default(self, column: Column) -> str:
        literal = self.dialect.literal(column.default, column.kind)
        return literal or repr(column.default)

    def present(self) -> None:
        source, target = quote(self.giver.name), quote(self.taker.name)
        values = [
            quote(self.origins[c.name]) if c.name in self.origins else self._default(c)
            for c in self.taker.columns
        ]
        sets = ", ".join(f"{quote(new)} = excluded.{quote(new)}" for new in self.origins)
        self.editor.run(
            f"INSERT INTO {target} AS _row ({quoted((ID, *self.taker.names))}) SELECT {ID}, "
            f"{', '.join(values)} FROM {source} WHERE 1 = 1 ON CONFLICT ({ID}) DO UPDATE SET {sets}"
        )

    def history(self) -> None:
        """Rewrite the target's log, with an epoch wherever either log has one."""
        db, catalog = self.store.db, self.store.catalog
        logs = [Log.of(catalog, table).name for table in (self.giver, self.taker)]
        columns = quoted((*LOG_COLUMNS, *self.taker.names))
        starts = " UNION ".join(f"SELECT {EPOCH} FROM {log}" for log in logs)
        epochs = [start for (start,) in db.rows(f"{starts} ORDER BY 1")]
        self.editor.run(f"CREATE TEMP TABLE {_MERGED} AS SELECT {columns} FROM {logs[1]} LIMIT 0")
        statement = f"INSERT INTO {_MERGED} {self._epoch(logs)}"
        self.editor.report.sql.append(f"-- once for each epoch\n{statement}")
        for start, end in zip(epochs, [*epochs[1:], _END], strict=False):
            db.run(statement, {"start": start, "end": end})
        self.editor.run(f"DELETE FROM {logs[1]}")
        self.editor.run(f"INSERT INTO {logs[1]} ({columns}) SELECT * FROM {_MERGED}")
        self.editor.run(f"DROP TABLE {_MERGED}")
        giver, taker = (catalog.numbers[table.name] for table in (self.giver, self.taker))
        db.run(
            f"INSERT INTO entitydb_pending SELECT stepping, {taker}, id FROM entitydb_pending "
            f"WHERE type = {giver} ON CONFLICT DO NOTHING"
        )
        listed: Callable[[int], str] = "',' || inputs || ',' LIKE '%,{},%'".format
        db.run(
            f"UPDATE entitydb_moment SET inputs = inputs || ',{taker}' "
            f"WHERE {listed(giver)} AND NOT {listed(taker)}"
        )

    def _epoch(self, logs: list[str]) -> str:
        start, end = (self.dialect.typed(f":{name}", "int") for name in ("start", "end"))
        when = self.dialect.greatest(self.dialect.greatest(MOMENT, BORN), start)
        points = " UNION ".join(
            f"SELECT {LOG_ID} AS id, {when} AS at FROM {log} "
            f"WHERE {EPOCH} = {epoch_at(log, start)} AND {when} < {end}"
            for log in logs
        )
        joins, has = "", []
        for alias, log in zip(("_giver", "_taker"), logs, strict=True):
            match = (
                f"{{row}}.{EPOCH} = {epoch_at(log, start)} AND {{row}}.{LOG_ID} = _point.id "
                f"AND {{row}}.{MOMENT} <= _point.at"
            )
            joins += self.dialect.latest(log, alias, match, MOMENT, outer=True)
            has.append(f"({alias}.{GONE} = 0 AND {alias}.{BORN} <= _point.at)")

        def value(column: Column) -> str:
            own = f"WHEN {has[1]} THEN _taker.{quote(column.name)}"
            origin = self.origins.get(column.name)
            given = f"WHEN {has[0]} THEN _giver.{quote(origin)} " if origin else ""
            return f"CASE {given}{own} ELSE {self._default(column)} END"

        return (
            f"SELECT {start}, _point.id, CASE WHEN _point.head THEN 0 ELSE _point.at END, "
            f"CASE WHEN _point.head AND _point.at > {start} THEN _point.at ELSE 0 END, "
            f"CASE WHEN {has[0]} OR {has[1]} THEN 0 ELSE 1 END, "
            f"{', '.join(map(value, self.taker.columns))} FROM (SELECT id, at, "
            f"at = min(at) OVER (PARTITION BY id) AS head FROM ({points}) AS _points) "
            f"AS _point{joins}"
        )
