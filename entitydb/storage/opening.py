"""Open a save: check its format, and create or upgrade entitydb's own tables with Alembic."""

import io
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from sqlalchemy.schema import DropIndex

from entitydb.bundled import bundled
from entitydb.databases.base import Database
from entitydb.databases.clauses import Parameter
from entitydb.errors import SaveError
from entitydb.schema.tables import ENTITIES
from entitydb.storage import ddl
from entitydb.storage.relations import CLOCK, VERSION, WORLD
from entitydb.storage.store import Store

FORMAT = 2  # the newest revision in migrations/
ALEMBIC_LOCK = threading.RLock()  # Alembic keeps its context in module globals
_FORMAT = sa.select(VERSION)
_STARTING_VALUES = sa.select(WORLD.c.starting_values)
_START_WORLD = sa.insert(WORLD).values(
    record_every=Parameter("every", "int"),
    starting_values=Parameter("start", "str"),
    identity=Parameter("identity", "str"),
)
_START_CLOCK = sa.insert(CLOCK).values(
    dict.fromkeys(CLOCK.c.keys(), 0)
    | {"dt": Parameter("dt", "float"), "seed": Parameter("seed", "int")}
    | {"next_id": 1, "cursors": "{}"}
)


@contextmanager
def closing_on_error(store: Store) -> Iterator[Store]:
    try:
        yield store
    except BaseException:
        store.close()
        raise


def saved_format(db: Database) -> int | None:
    """Give a save's format number, or None where there is no world."""
    if VERSION.name not in db.relations():
        return None
    found = str(db.scalar(_FORMAT))
    if not found.isdigit() or int(found) > FORMAT:
        raise SaveError(
            f"{db.label} was written by a newer entitydb: it has format {found}, and this one "
            f"reads up to {FORMAT}. Upgrade entitydb."
        )
    return int(found)


@contextmanager
def opening(store: Store, overwrite: bool = False) -> Iterator[bool]:
    """Hold the transaction in which a world is created or resumed; yields whether it is new."""
    with store.transaction(write=False, bare=True):
        found = saved_format(store.db)
    if found is None:
        store.db.before_creating()
    with store.transaction(write=True, bare=True), ExitStack() as stack:
        if found != FORMAT or overwrite:
            store.db.prepare_place()
            found = saved_format(store.db)  # a rival may have come first
        if found is not None and overwrite:
            stack.enter_context(_replacing(store))
            found = None
        if found is None:
            for statement in _creation(store.dialect.name):
                store.db.run(statement)
        else:
            store.refresh(lock=True)
            store.generation = store.clock.generation
            if found != FORMAT:
                upgrade_format(store)
        yield found is None


@contextmanager
def _replacing(store: Store) -> Iterator[None]:
    """Drop a world for a block that makes another in its place, in the same transaction."""
    store.refresh(lock=True)
    changes, names = store.clock.catalog, filter(store.catalog.owns, store.db.relations())
    with store.db.editor.dropping(set(names)):
        store.detach()
        yield
    # Handles on the old world then read the catalog again, and find another identity.
    store.set_clock(catalog=changes + store.clock.catalog)


def upgrade_format(store: Store) -> None:
    """Bring a save to the newest format, inside a transaction that writes."""
    db = store.db
    if db.scalar(_FORMAT) == str(FORMAT):
        return
    saved_format(db)  # refuses a newer one
    with db.translating():
        _run_revisions({"connection": db.connection})
    db.capture.uninstall()
    db.editor.number_entities()
    for number, table in store.catalog.by_number.items():
        for index in ddl.indexes(store.dialect, table, number):
            db.run(DropIndex(index, if_exists=True))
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


def starting_values(store: Store) -> str:
    """Give the JSON that `start_world` was given."""
    text: str = store.db.scalar(_STARTING_VALUES)
    return text


def start_world(store: Store, seed: int, dt: float, record_every: int | None, start: str) -> None:
    """Fill the tables of a world that `opening` has found to be new."""
    store.db.run(_START_WORLD, {"every": record_every, "start": start, "identity": uuid4().hex})
    store.db.run(_START_CLOCK, {"dt": dt, "seed": seed})
    store.refresh(lock=False)
    if store.db.relations() & {ENTITIES.name, "game_object_history", "tick_history"}:
        raise SaveError(
            f"{store.db.label} already has a table named game_object or tick_history that is not "
            "entitydb's. Use another file or schema."
        )
    store.create_table(1, ENTITIES)
    store.reload_catalog()
