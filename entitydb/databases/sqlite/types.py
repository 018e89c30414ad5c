"""The column types that SQLite lacks, and the checks that stand in for them."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from entitydb.schema.fields.scalars import TEXTUAL, as_text, parsed, textual_kind

_HEX = "[0-9a-f]"
# A modifier makes SQLite work a date out, so that February 30 no longer equals itself.
_SECONDS = "datetime(substr({0}, 1, 19), '+0 days') IS substr({0}, 1, 19) AND {0} >= '0001'"
_FRACTION = f"substr({{0}}, 20) GLOB '.{'[0-9]' * 6}' AND substr({{0}}, 20) <> '.000000'"
# Each value has one spelling, so that text compares as the values do.
TEXT_CHECKS = {
    "date": ("must be YYYY-MM-DD", "date({0}, '+0 days') IS {0} AND {0} >= '0001'"),
    "datetime": (
        "must be YYYY-MM-DD HH:MM:SS[.ffffff]",
        f"{_SECONDS} AND (length({{0}}) = 19 OR {_FRACTION})",
    ),
    "uuid": (
        "must be a lower-case UUID",
        f"{{0}} GLOB '{'-'.join(_HEX * count for count in (8, 4, 4, 4, 12))}'",
    ),
}


class Boolean(sa.Boolean):
    """STRICT tables know no BOOLEAN."""

    __visit_name__ = "INTEGER"


class Textual(sa.TypeDecorator[Any]):
    """Gives users' Core statements dates, datetimes and UUIDs, as PostgreSQL's own types do."""

    impl = sa.Text
    cache_ok = True

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind

    @property
    def python_type(self) -> type:
        return TEXTUAL[self.kind]

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        kind = textual_kind(value)
        if (kind, self.kind) == ("date", "datetime"):
            value = datetime(value.year, value.month, value.day)
        return as_text(value, "A parameter") if kind else value

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return parsed(self.kind, value)
