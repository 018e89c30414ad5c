"""Feed random paths and URLs to their readers. Nothing is connected to, looked up or created.

For a long run: python tests/support/target_fuzzing.py SECONDS
"""

import random
import sys
import time
from collections import Counter

from entitydb import EntityDBError
from entitydb.databases import database_for
from entitydb.databases.postgresql.url import URL
from entitydb.databases.sqlite.connection import SQLite
from entitydb.databases.sqlite.location import Location

SECRET = "hunter2"
STARTS = ["postgresql://", "postgres://", "PostgreSQL+psycopg://", "sqlite://", "sqlite:///", ""]
PIECES = [
    *":/?#@&=,[]%+ .~\\'\"\n\0\ud800\udcffł☃",
    *("://", "%00", "%2F", "%40", "%ff", "%C5%82", "%zz", "::1", "5432", "-1", "a", "b", "a" * 300),
    *("schema=", "host=", "port=", "user=", "dbname=", "options=", "ssl=true", "sync=full"),
    *("client_encoding=", "connect_timeout=", ":memory:", "..", "/db", "?schema=a"),
]


def _noise(rng, without=""):
    pieces = rng.choices(PIECES, k=rng.choice([0, 0, 1, 1, 2, 3, 8]))
    return "".join(piece for piece in pieces if not set(piece) & set(without))


def _target(rng):
    """Give noise, or noise around a password that is where a URL has one."""
    start = rng.choice(STARTS)
    form = rng.randrange(3) if start.lower().startswith("postgres") else 0
    if form == 1:
        password = _noise(rng, "@=") + SECRET + _noise(rng)
        if password[0].isdigit() and "=" in password:  # u:5432/db?user=a@h has no password at all
            password = f"p{password}"
        return f"{start}u{_noise(rng, ':/?@')}:{password}@h{_noise(rng)}"
    if form == 2:
        return f"{start}h{_noise(rng, '?')}?password={SECRET}{_noise(rng)}"
    return start + _noise(rng) + _noise(rng)


def _read(target):
    """Give what users would see of a target."""
    if database_for(target) is SQLite:
        location = Location.parse(target)
        location.file("create")
        return location.label
    url = URL.parse(target)
    other = URL.parse(url.with_schema("a&b").text)
    assert (other.schema, other.parameters()) == ("a&b", url.parameters()), ascii(target)
    return url.label


def check_one(rng):
    target = _target(rng)
    try:
        outcome, shown = "read", _read(target)
    except EntityDBError as error:
        outcome, shown = "refused", str(error)
    except Exception as error:
        raise AssertionError(ascii(target)) from error
    assert SECRET.encode() not in shown.encode(), ascii(target)
    return outcome


if __name__ == "__main__":
    deadline, rng, outcomes = time.monotonic() + float(sys.argv[1]), random.Random(), Counter()
    while time.monotonic() < deadline:
        outcomes[check_one(rng)] += 1
    print(outcomes)
