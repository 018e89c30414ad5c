"""Table-driven cases: a system's body, rows for which it works, and rows that fail the tick."""

import itertools
import os
import textwrap

import pytest

from subset_oracle import Trial, Verdict, load
from subset_types import Maybe, Shield, Stats

HEAD = (
    "from subset_classes import *\n"
    "def rule(s: Stats, m: Maybe, shield: Shield | None, tick: Tick, me: Entity, rng: Random, "
    "cmd: Commands):\n"
)


def grid(**values):
    """A row for every combination. `mi`, `mx` and `mtext` are the optional fields of `Maybe`."""
    return [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]


def case(name, body, works, fails=()):
    return pytest.param(body, works, list(fails), id=name.replace(" ", "_"))


def on_sqlite(cases, *also_on_postgresql):
    """Pair each case with SQLite, and the named ones, or in a long run all, with PostgreSQL."""
    names = {name.replace(" ", "_") for name in also_on_postgresql}
    assert names <= {each.id for each in cases}
    return [
        pytest.param(engine, *each.values, id=f"{engine}-{each.id}")
        for engine in ("sqlite", "postgresql")
        for each in cases
        if engine == "sqlite" or each.id in names or "ENTITYDB_TEST_EXAMPLES" in os.environ
    ]


def components(row):
    maybe = {name[1:]: row[name] for name in ("mi", "mx", "mtext") if name in row}
    stats = {k: v for k, v in row.items() if k not in ("mi", "mx", "mtext", "shield")}
    return [Stats(**stats), Maybe(**maybe), *([Shield(row["shield"])] if "shield" in row else [])]


def verdicts(directory, engine, body, rows, prelude=""):
    module = load(directory, prelude + HEAD + textwrap.indent(body, "    "))
    with Trial(module, *engine, [components(row) for row in rows]) as trial:
        return trial.tick()


def check(directory, engine, body, works, fails, prelude=""):
    """The expected values are those of the same body run as plain Python."""
    expected = [Verdict.SUCCEEDS] * len(works) + [Verdict.FAILS] * len(fails)
    assert verdicts(directory, engine, body, works + fails, prelude) == expected
