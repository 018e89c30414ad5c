"""Open a save: check its format, and create or upgrade entitydb's own tables with Alembic."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from entitydb.bundled import bundled
from entitydb.databases.base import Database
from entitydb.errors import SaveError
from entitydb.schema.tables import ENTITIES
from entitydb.storage import ddl
from entitydb.storage.store import Store

FORMAT = 2  # the newest revision in migrations/
ALEMBIC_LOCK = threading.RLock()  # Alembic keeps its context in module globals


@contextmanager
def closing_on_error(store: Store) -> Iterator[Store]:
    try:
        yield store
    except BaseException:
        store.close()
        raise


def saved_format(db: Database) -> int | None:
    """Give a save's format number, or None where there is no world."""
    if "entitydb_version" not in db.relations():
        return None
    found = str(db.scalar("SELECT version_num FROM entitydb_version"))
    if not found.isdigit() or int(found) > FORMAT:
        raise SaveError(
            f"{db.label} was written by a newer entitydb: it has format {found}, and this one "
            f"reads up to {FORMAT}. Upgrade entitydb."
        )
    return int(found)


@contextmanager
def opening(store: Store) -> Iterator[bool]:
    """Hold the transaction in which a world is created or resumed; yields whether it is new."""
    with store.transaction(write=False, bare=True):
        found = saved_format(store.db)
    if found is None:
        store.db.before_creating()
    with store.transaction(write=True, bare=True):
        if found != FORMAT:
            store.db.prepare_place()
            found = saved_format(store.db)  # a rival may have come first
        if found is None:
            for statement in _creation(store.dialect.name):
                store.db.run(statement)
        else:
            store.refresh(lock=True)
            store.generation = store.clock.generation
            if found != FORMAT:
                upgrade_format(store)
        yield found is None


def upgrade_format(store: Store) -> None:
    """Bring a save to the newest format, inside a transaction that writes."""
    db = store.db
    if db.scalar("SELECT version_num FROM entitydb_version") == str(FORMAT):
        return
    saved_format(db)  # refuses a newer one
    with db.translating():
        _run_revisions({"connection": db.connection})
    db.capture.uninstall()
    db.editor.number_entities()
    for number, table in store.catalog.by_number.items():
        for index in ddl.indexes(store.dialect, table, number):
            db.run(f"DROP INDEX IF EXISTS {index.name}")
            ddl.create(db, index)
    store.catalog_changed()


def _run_revisions(options: dict[str, Any]) -> None:
    """Bring our own tables to the newest format; `options` configure Alembic's context."""
    from alembic import command  # slow to import, and most opens need no upgrade
    from alembic.config import Config

    config = Config(attributes={"options": options})
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    with ALEMBIC_LOCK:
        command.upgrade(config, "head", sql="connection" not in options)


@cache
def _creation(dialect: str) -> list[str]:
    """Give the SQL of all revisions from nothing. Every new world, fork and replay needs it."""
    script = io.StringIO()
    options = {"dialect_name": dialect, "literal_binds": True, "transactional_ddl": False}
    _run_revisions(options | {"output_buffer": script})
    lines = (line for line in script.getvalue().splitlines() if not line.startswith("--"))
    return [sql.strip() for sql in "\n".join(lines).split(";\n") if sql.strip()]


def start_world(store: Store, seed: int, dt: float, record_every: int | None, start: str) -> None:
    """Fill the tables of a world that `opening` has found to be new."""
    store.db.run(
        "INSERT INTO entitydb_world (record_every, starting_values) VALUES (:every, :start)",
        {"every": record_every, "start": start},
    )
    store.db.run(
        "INSERT INTO entitydb_clock VALUES (0, 0, 0, 0, 0, 0, :dt, :seed, 1, 0, '{}')",
        {"dt": dt, "seed": seed},
    )
    store.refresh(lock=False)
    if store.db.relations() & {ENTITIES.name, "game_object_history", "tick_history"}:
        raise SaveError(
            f"{store.db.label} already has a table named game_object or tick_history that is not "
            "entitydb's. Use another file or schema."
        )
    store.create_table(1, ENTITIES)
    store.reload_catalog()
