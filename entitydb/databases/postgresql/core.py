"""The SQLAlchemy dialect that compiles Core statements for PostgreSQL."""

from sqlalchemy.dialects.postgresql.base import PGDialect


class CoreDialect(PGDialect):
    """Knows which values psycopg converts itself.

    SQLAlchemy's own dialect for psycopg needs the driver, and `explain` works without it.
    """

    supports_native_decimal = True

    def __init__(self) -> None:
        super().__init__(  # type: ignore[no-untyped-call]
            paramstyle="named", json_deserializer=_already_parsed
        )


def _already_parsed(value: object) -> object:
    return value
