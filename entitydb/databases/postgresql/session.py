"""Connect to a server, and keep our settings in force there, with or without a pooler between."""

from collections.abc import Mapping
from typing import Any

from entitydb.databases.base import LOCK_WAIT_SECONDS, first_line
from entitydb.databases.postgresql.host import PostgreSQLHost
from entitydb.databases.postgresql.url import URL
from entitydb.databases.text import quote, string
from entitydb.errors import ServerFull, Unreachable

_FULL = ("too many clients", "too many connections", "connection slots are reserved")
_BEGIN_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"
_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_VACUUM = "VACUUM (SKIP_LOCKED, TRUNCATE false)"


def connect(psycopg: Any, url: URL, host: PostgreSQLHost) -> Any:
    """Give the driver's connection, in autocommit mode."""
    options = {"connect_timeout": "10", "application_name": "entitydb"} | url.parameters()
    options["client_encoding"] = "utf8"  # values arrive as str, and no other encoding holds all
    try:
        return host.connect() if host.engine else psycopg.connect(autocommit=True, **options)
    # The driver lets Python's own errors through for a malformed host name or timeout.
    except (psycopg.Error, ValueError, OverflowError) as error:
        cause = first_line(error).rpartition("failed: ")[2]
        full = any(phrase in cause for phrase in _FULL)  # the driver gives no code here
        raise (ServerFull if full else Unreachable)(
            f"Cannot connect to {url.label}: {cause}. Check the URL and that the server is up."
        ) from None


def session_for(raw: Any, schema: str) -> "Session":
    """Find out what is at the other end of a new connection, and set it up."""
    # A pooler greets its clients with a process id of its own making.
    (pid,) = raw.execute("SELECT pg_catalog.pg_backend_pid()").fetchone()
    if pid == raw.info.backend_pid:
        return Session(raw, schema)
    return PinnedSession(raw, schema) if schema == "pg_temp" else PooledSession(raw, schema)


class Session:
    """A server process that is ours alone, so it keeps settings and prepared statements."""

    pooled = False
    in_transaction = False  # kept only where it is `pooled`
    may_hold_locks = False  # a stranger's query has run, and advisory locks outlast a rollback

    def __init__(self, raw: Any, schema: str) -> None:
        self.raw, self._schema = raw, schema
        self._cursor = raw.cursor()
        self.settings = {
            "search_path": quote(schema),
            "jit": "off",
            "extra_float_digits": "3",
            "standard_conforming_strings": "on",
            "client_min_messages": "error",
            "work_mem": "64MB",
            "lock_timeout": f"{LOCK_WAIT_SECONDS}s",
            "entitydb.client": "on",
        }
        self._start()

    def _start(self) -> None:
        self.raw.prepared_max = 1000
        self._run(self.setting(self.settings | {"temp_buffers": "128MB"}))

    def setting(self, settings: Mapping[str, str]) -> str:
        """Write the statement that changes settings."""
        calls = (
            f"set_config({string(name)}, {string(value)}, {self.pooled})"
            for name, value in settings.items()
        )
        return f"SELECT {', '.join(calls)}"

    def begin(self, write: bool) -> None:
        self._run(_BEGIN_WRITE if write else _BEGIN_READ)

    def commit(self) -> None:
        self._run("COMMIT")

    def rollback(self) -> None:
        self.raw.rollback()

    def vacuum(self, table: str) -> None:
        self._run(f"{_VACUUM} {quote(table)}")

    def leave(self) -> None:
        """Take away whatever of ours would outlast the connection."""

    def _run(self, statements: str) -> None:
        self._cursor.execute(statements, prepare=False)


class PooledSession(Session):
    """Each transaction may get another server process, which then serves other clients.

    So nothing of ours may outlast a transaction. A client cannot tell a pooler's session mode from
    its transaction mode, and this suits both.
    """

    pooled = True
    _writes = False

    def _start(self) -> None:
        self.raw.prepare_threshold = None
        # Unless it is named last, a temporary table that another client left would hide ours.
        self.settings["search_path"] += ", pg_temp"

    def begin(self, write: bool) -> None:
        self._writes, self.in_transaction = write, True
        self._begin(f"{_BEGIN_WRITE if write else _BEGIN_READ}; {self.setting(self.settings)}")

    def commit(self) -> None:
        # Even a query can change a setting, with set_config, and a rollback undoes that.
        self._end("COMMIT" if self._writes else "ROLLBACK")

    def rollback(self) -> None:
        self._end("ROLLBACK")

    def _begin(self, statements: str) -> None:
        self._run(statements)

    def _end(self, statement: str) -> None:
        self.in_transaction = False
        if self.may_hold_locks:  # in the same message, or it could reach another server process
            statement += "; SELECT pg_advisory_unlock_all()"
        self._run(statement)

    def vacuum(self, table: str) -> None:
        self._run(f"{_VACUUM} {quote(self._schema)}.{quote(table)}")


class PinnedSession(PooledSession):
    """A scratch world is all temporary tables, so it must stay with one server process.

    A pooler takes a process back only when it is idle. This one never is: the message that ends
    a transaction begins another, which waits for the next.
    """

    def _start(self) -> None:
        self.raw.prepare_threshold = None
        self._end("BEGIN; DISCARD TEMP; COMMIT")

    def _begin(self, statements: str) -> None:
        super()._begin(f"COMMIT; {statements}")

    def _end(self, statement: str) -> None:
        super()._end(f"{statement}; BEGIN")

    def vacuum(self, table: str) -> None:
        """Do nothing: VACUUM cannot run inside a transaction."""

    def leave(self) -> None:
        self._run("ROLLBACK; DISCARD TEMP")
