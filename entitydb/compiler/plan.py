"""What a compiled system does on each run: a fixed list of statements."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from entitydb.databases.dialect import Dialect
from entitydb.schema.tables import Table, digest
from entitydb.schema.values import Row

Values = dict[str, Any]


@dataclass(eq=False)
class Scratch:
    """A temporary table. It gains columns for as long as later steps ask for them."""

    purpose: str
    number: int
    key: list[str] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    accumulates: bool = False  # keeps its rows when a repeated step fills it again

    @property
    def name(self) -> str:
        return f"entitydb_{self.purpose}{self.number}_{digest(self.key, self.kinds)[:8]}"

    def ddl(self, dialect: Dialect) -> str:
        return dialect.scratch_table(self.name, self.kinds, self.key)


@dataclass(eq=False)
class Step:
    """One statement. `text` is called once, when no table can gain a column any more."""

    text: Callable[[], str]
    fills: Scratch | None = None
    updates: Table | None = None
    sweeping: str = ""  # the same update, quicker as it also writes the rows that stay equal
    dooms: bool = False  # lists entities to despawn
    measures: Callable[[Row], Values] | None = None  # turns its one row into parameters
    empties: list[Scratch] = field(default_factory=list)  # before it runs
    sql: str = ""
    into: str = ""  # the name of `fills`


@dataclass(eq=False)
class Repeat:
    """Steps that run once for each set of parameters."""

    why: str
    turns: Callable[[Values], Iterable[Values]]
    steps: "list[Step | Repeat]" = field(default_factory=list)


@dataclass(eq=False)
class Plan:
    steps: list[Step | Repeat] = field(default_factory=list)
    scratch: list[Scratch] = field(default_factory=list)
    params: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    per_round: list[str] = field(default_factory=list)  # parameters to read again each round
    ddl: list[str] = field(default_factory=list)

    def new_scratch(self, purpose: str, accumulates: bool = False) -> Scratch:
        self.scratch.append(Scratch(purpose, len(self.scratch) + 1, accumulates=accumulates))
        return self.scratch[-1]

    def finish(self, dialect: Dialect) -> None:
        for step in flattened(self.steps):
            step.sql, step.into = step.text(), step.fills.name if step.fills else ""
        self.ddl = [scratch.ddl(dialect) for scratch in self.scratch if scratch.kinds]


def flattened(steps: Iterable[Step | Repeat]) -> Iterator[Step]:
    for step in steps:
        yield from flattened(step.steps) if isinstance(step, Repeat) else [step]
