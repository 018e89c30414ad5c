"""Read a PostgreSQL URL: libpq's form, with one more parameter, `schema`."""

import re
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import parse_qsl, quote, unquote, urlencode

from entitydb.errors import SaveError, import_extra
from entitydb.schema.tables import NAME_BYTES

_SECRETS = (
    *("password", "sslpassword", "oauth_client_secret"),
    *("scram_client_key", "scram_server_key"),
)
# A URL with a query, in which an @ may stand for itself. It ends at the query's first key.
_UP_TO_QUERY = re.compile(
    r"""(?:[^/?]*@)?                                # the login
    (?:\[[^]@]*\] | [^:/?@\[] | :\d+(?=[,/?]))*     # hosts and ports
    (?:/[^?@]*)? \?\w+=""",
    re.VERBOSE,
)
# Like SQLAlchemy, and unlike libpq, this takes a password with an unencoded /, ? or %.
_LOGIN = re.compile(r"(?P<user>[^:/?]*)(?::(?P<password>[^@]*))?@")
_FORM = (
    "Write postgresql://user:password@host:5432/db?schema=name, with special characters in the "
    "password percent-encoded."
)


@dataclass(frozen=True, repr=False)
class URL:
    """The parts of a URL. A malformed one is never quoted, as any part may hold a password."""

    user: str
    password: str | None
    place: str  # the hosts, ports and database, as written
    query: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> Self:
        rest = text.partition("://")[2]
        head = _UP_TO_QUERY.match(rest)
        login = _LOGIN.match(head[0] if head else rest)
        place, _, query = rest[login.end() if login else 0 :].partition("?")
        try:
            if b"\0" in text.encode() or "%00" in text:
                raise ValueError
            pairs = parse_qsl(query, keep_blank_values=True, errors="strict")
            user, password = login.groups() if login else ("", None)
            user = unquote(user, errors="strict")
            password = password and unquote(password, errors="strict")
            if "@" in place or any("@" in key for key, _ in pairs):  # the rest of a password
                raise ValueError
        except ValueError:
            raise SaveError(f"Cannot read that URL. {_FORM}") from None
        pairs = [(key, value) for key, value in pairs if value]
        schemas = [value for key, value in pairs if key == "schema"]
        if len(schemas) > 1 or any(len(name.encode()) > NAME_BYTES for name in schemas):
            raise SaveError(f"The URL must name one schema, of at most {NAME_BYTES} bytes.")
        url = cls(user, password, place, dict(pairs))
        url.parameters()  # which checks them, before any label is shown
        return url

    @property
    def schema(self) -> str | None:
        return self.query.get("schema")

    def with_schema(self, schema: str) -> Self:
        return replace(self, query=self.query | {"schema": schema})

    def parameters(self) -> dict[str, str]:
        """Give the connection's parameters, as libpq reads them."""
        psycopg = import_extra("psycopg", "postgres")
        query = {key: value for key, value in self.query.items() if key != "schema"}
        try:
            found: dict[str, str] = psycopg.conninfo.conninfo_to_dict(
                self._written(self.password and quote(self.password, safe=""), query)
            )
        except (psycopg.Error, ValueError) as error:
            unknown = re.search(r'query parameter: "(\w+)"', str(error))
            # It could be the part of a password that follows a ? or an &.
            suspect = self.query.keys() & _SECRETS or "@" in "".join(query.values())
            if unknown and not suspect:
                raise SaveError(
                    f"PostgreSQL's URLs have no parameter {unknown[1]!r}. Correct or remove it."
                ) from None
            raise SaveError(f"Cannot read that URL. {_FORM}") from None
        if not re.fullmatch(r"[0-9,]*", found.get("port", "")):  # user:password, with no @host
            raise SaveError(f"Cannot read that URL: its port is not a number. {_FORM}")
        return found

    @property
    def text(self) -> str:
        """The whole URL, with its password."""
        return self._written(self.password and quote(self.password, safe=""), self.query)

    @property
    def label(self) -> str:
        """The URL, fit to show."""
        query = {key: value for key, value in self.query.items() if key not in _SECRETS}
        return self._written(self.password and "***", query)

    def _written(self, password: str | None, query: dict[str, str]) -> str:
        login = quote(self.user, safe="") + (f":{password}" if password else "")
        text = f"postgresql://{login}@{self.place}" if login else f"postgresql://{self.place}"
        return f"{text}?{urlencode(query, quote_via=quote)}" if query else text
