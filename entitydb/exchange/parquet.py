"""Write a world's tables, or their history, as Parquet files. The rows stream through pyarrow."""

import json
import os
import tempfile
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import Any

import sqlalchemy as sa

from entitydb.databases import clauses
from entitydb.errors import InvalidValue, import_extra
from entitydb.history.loading import Progress
from entitydb.history.moments import Moment
from entitydb.schema.fields.scalars import TEXTUAL, parsed
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import Row
from entitydb.storage.catalog import all_columns

_MARK = b"entitydb"  # the key in a file's metadata by which an earlier export is known
_GROUP_BYTES, _GROUP_ROWS = 16_000_000, 250_000  # a row group is held whole until it is written
_TYPES = {
    **dict.fromkeys(("int", "entity", "flag"), "int64"),
    **dict.fromkeys(("str", "enum", "list", "dict"), "string"),
    "float": "float64",
    "bool": "bool",
    "bytes": "binary",
    "date": "date32",
    "datetime": "timestamp[us]",
}
_PANDAS_NULLABLE = {"int64": "Int64", "bool": "boolean"}


def export_parquet(moment: Moment, name: str, history: bool, progress: Progress) -> dict[str, int]:
    """Write a file for each table, and count the rows of each. Use in a transaction.

    No file is replaced until all are whole. With `history`, each has all ticks up to the moment.
    """
    arrow, folder = import_extra("pyarrow.parquet", "parquet"), _folder(name)
    tables = sorted((table for table in moment.store.catalog if table.public), key=lambda t: t.name)
    files = {table: f"{table.name}.parquet" for table in tables}
    for file in files.values():
        _require_replaceable(arrow, folder / file)
    counts = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".partial", ".entitydb-", folder) as drafts:
            for table, file in files.items():
                with open(Path(drafts, file), "wb") as draft:
                    counts[table.name] = _write(draft, moment, table, history, progress)
            for file in files.values():
                Path(drafts, file).replace(folder / file)
    except OSError as error:
        raise InvalidValue(f"Cannot write to {name}: {error.strerror or error}.") from None
    return counts


def _folder(name: str) -> Path:
    order = "The arguments go in the order SAVE FOLDER."
    if "://" in name or not name:  # not echoed: it may hold a password
        raise InvalidValue(f"FOLDER must be the path of a folder. {order}")
    folder = Path(os.path.expanduser(name))
    if folder.exists() and not folder.is_dir():
        raise InvalidValue(f"{name} is a file, but Parquet needs a folder. {order}")
    return folder


def _require_replaceable(parquet: ModuleType, path: Path) -> None:
    if not os.path.lexists(path):
        return
    try:
        with open(path, "rb") as file:
            ours = _MARK in (parquet.read_metadata(file).metadata or {})
    except (OSError, ValueError):
        ours = False
    if not ours:
        raise InvalidValue(f"{path} exists and is not an earlier export. Choose another folder.")


def _write(file: Any, moment: Moment, table: Table, history: bool, progress: Progress) -> int:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    columns, batches = _source(moment, table, history)
    schema, count = arrow.schema([_field(arrow, column) for column in columns]), 0
    # Parquet's own types say it all, and older readers stumble over Arrow's name for a UUID.
    writer = parquet.ParquetWriter(file, schema, compression="zstd", store_schema=False)
    with closing(batches), writer:
        writer.add_key_value_metadata({_MARK: f"tick {moment.tick}", "pandas": _for_pandas(schema)})
        group, size, length = [], 0, 0
        for rows in batches:
            values = zip(columns, schema.types, zip(*rows, strict=True), strict=True)
            group.append(arrow.record_batch([_array(arrow, *each) for each in values], schema))
            size, length = size + group[-1].nbytes, length + len(rows)
            progress(table.name, len(rows))
            if size >= _GROUP_BYTES or length >= _GROUP_ROWS:
                writer.write_table(arrow.Table.from_batches(group))
                group, size, length, count = [], 0, 0, count + length
        if group:
            writer.write_table(arrow.Table.from_batches(group))
    return count + length


def _source(
    moment: Moment, table: Table, history: bool
) -> tuple[Sequence[Column], Generator[list[Row], None, None]]:
    """Events have no history view, as their own table holds all that were sent."""
    columns = all_columns(table)
    if not history or table.role == "event":
        return columns, _batches(moment, moment.select(table), moment.parameters)
    columns = (Column("tick", "int"), *columns)
    view = clauses.table(f"{table.name}_history", "tick")
    # Not by name: see `unnameable_fields`.
    rows = sa.select(sa.text("*")).where(view.c.tick <= clauses.Parameter("tick", "int"))
    return columns, _batches(moment, rows, {"tick": moment.tick})


def _batches(
    moment: Moment, rows: sa.Select[Any], params: dict[str, int]
) -> Generator[list[Row], None, None]:
    with moment.store.db.stream(rows, params) as stream:
        yield from stream.batches


def _field(arrow: Any, column: Column) -> Any:
    kind = arrow.uuid() if column.kind == "uuid" else arrow.type_for_alias(_TYPES[column.kind])
    return arrow.field(column.name, kind, nullable=column.optional)


def _for_pandas(schema: Any) -> str:
    """Without this, pandas would turn integers into floats beside a missing value."""
    columns = [
        {"name": field.name, "pandas_type": str(field.type), "numpy_type": kind, "metadata": None}
        for field in schema
        if field.nullable and (kind := _PANDAS_NULLABLE.get(str(field.type)))
    ]
    return json.dumps({"index_columns": [], "column_indexes": [], "columns": columns})


def _array(arrow: Any, column: Column, kind: Any, values: Sequence[Any]) -> Any:
    if column.kind == "bool":  # which SQLite holds as 0 and 1
        values = [None if value is None else bool(value) for value in values]
    elif column.kind in TEXTUAL:
        values = [parsed(column.kind, value) for value in values]
    if column.kind == "uuid":
        values = [None if value is None else value.bytes for value in values]
    return arrow.array(values, kind)
