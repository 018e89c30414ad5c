"""What the planner must know of a database."""

from collections.abc import Mapping
from dataclasses import dataclass

from entitydb.compiler.ir.operations import Op


@dataclass(frozen=True)
class Cost:
    """What it takes to write one operation out."""

    repeats: tuple[int, ...] = ()  # how often each operand is written, where that is not once
    depth: int = 3  # the entries of a parser's stack that lie open around its operands
    costly: bool = False  # worth computing only once, however small its operands


@dataclass(frozen=True)
class Capabilities:
    """The defaults suit a database with a planner and a type system like the standard's."""

    costs: Mapping[Op, Cost]
    # GROUP BY sorts its input, so a subquery for each group is quicker.
    groups_by_sorting: bool = False
    # It scans a joined table whole, unless it is told again that only a few keys are wanted.
    needs_join_hints: bool = False
    # An integer that overflows stays marked through further arithmetic, so one check will do.
    overflow_propagates: bool = False
    # A statement costs a round trip, so a loop is quicker as a recursive query.
    costly_statements: bool = False
