"""Write one tick as a snapshot. docs/exchange.md gives the format."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TextIO

from entitydb.databases.base import batched
from entitydb.errors import InvalidValue
from entitydb.exchange.preamble import END, START, TYPE, header_of
from entitydb.exchange.textfile import MAX_LINE, TextFile
from entitydb.history.comparing import json_form
from entitydb.history.loading import Progress
from entitydb.history.moments import Moment, first_key
from entitydb.schema.tables import DUE, ID, Table
from entitydb.schema.values import Row, to_stored
from entitydb.storage.catalog import all_columns

_encode = json.JSONEncoder(ensure_ascii=False).encode


def export(moment: Moment, path: str, progress: Progress) -> int:
    """Write the whole file or leave it as it was, and count the entities. Use in a transaction."""
    tables = sorted(
        moment.store.catalog, key=lambda t: (not t.public, t.role != "entities", t.name)
    )
    waiting, entities = moment.undelivered(), 0
    with _replacing(path) as file:
        file.write(_line(START, header_of(moment)))
        file.writelines(_line(TYPE, table.describe()) for table in tables[1:])
        for table in tables:
            if table.role == "event" and table.name not in waiting and not table.is_delayed:
                continue
            # The next event is numbered after those sent since the tick, delivered or not.
            after = min(waiting.get(table.name, 0), first_key(moment.number) - 1)
            for count in _write_rows(file, moment, table, after):
                progress(table.name, count)
                entities += count if table.role == "entities" else 0
        file.write(_line(END, {}))
    return entities


def _write_rows(file: TextIO, moment: Moment, table: Table, after: int) -> Iterator[int]:
    forms = [(column.name, json_form(column)) for column in all_columns(table)]
    nested = [column for column in table.columns if column.is_json]
    with closing(moment.rows(table, after)) as rows:
        for batch in batched(_waiting(moment, table, rows) if table.role == "event" else rows):
            for row in batch:
                fields = {name: form(v) for (name, form), v in zip(forms, row, strict=True)}
                for column in nested:  # another SQL client can store JSON that import would refuse
                    to_stored(column, fields[column.name], table.name)
                file.write(_line(table.name, fields))
            yield len(batch)


def _waiting(moment: Moment, table: Table, rows: Iterator[Row]) -> Iterator[Row]:
    """Leave out the events that were discarded, and the delayed ones that have been sent."""
    skipped = moment.discarded().of(table)
    rows = (row for row in rows if row[-1] not in skipped)
    if not table.is_delayed:
        return rows
    place = all_columns(table).index(table.column(DUE))
    return (row for row in rows if row[place] > moment.tick)


def _line(name: str, fields: dict[str, object]) -> str:
    text = _encode({name: fields})
    if len(text) > MAX_LINE:
        whose = f" of entity {fields[ID]}" if fields.get(ID) else ""
        raise InvalidValue(
            f"The {name} row{whose} would pass a snapshot's limit of {MAX_LINE:,} characters a "
            "line. Copy this world with entitydb fork instead."
        )
    return text + "\n"


@contextmanager
def _replacing(name: str) -> Iterator[TextIO]:
    if not name.lower().endswith(".jsonl"):
        raise InvalidValue(
            "A snapshot's name must end in .jsonl, and the arguments go in the order SAVE FILE. "
            "For CSV, use entitydb sql --format csv."
        )
    path = Path(os.path.realpath(os.path.expanduser(name)))
    if path.exists() and not _is_snapshot(path):
        raise InvalidValue(f"{name} exists and is not a snapshot. Choose another name.")
    draft = path.with_name(f".entitydb-{secrets.token_hex(6)}.partial")
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InvalidValue(f"Cannot write {name}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()


def _is_snapshot(path: Path) -> bool:
    """Tell whether a file holds nothing, or an earlier export."""
    try:
        with closing(TextFile(str(path)).lines()) as lines:
            return f'"{START}"' in next(lines, f'"{START}"')
    except InvalidValue:
        return False
