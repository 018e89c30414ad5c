"""Hold a compiled system's loops to their limit when `python=True` runs it as Python instead."""

import ast
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from entitydb.compiler.ir.loops import MOST_TURNS, TOO_MANY_TURNS
from entitydb.compiler.ir.nodes import Graph

Statement = ast.For | ast.While


@contextmanager
def limiting_turns(graph: Graph) -> Iterator[None]:
    """Count turns with the interpreter's trace hook, unless a debugger is using that."""
    if not graph.loops or sys.gettrace():
        yield
        return

    def on_call(frame: FrameType, *_: Any) -> Callable[..., Any] | None:
        statements = graph.loops.get(frame.f_code.co_filename)
        return _Counter(list(statements)) if statements else None

    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(None)


class _Counter:
    """Follows the lines of one call. A turn ends with a step from a loop's body to its head."""

    def __init__(self, statements: list[Statement]) -> None:
        self.turns = dict.fromkeys(statements, 0)
        self.line = self.offset = 0

    def __call__(self, frame: FrameType, event: str, _: Any) -> "_Counter":
        if event != "line":
            return self
        line, offset = frame.f_lineno, frame.f_lasti
        for loop in self.turns:
            first, last = loop.body[0].lineno, loop.body[-1].end_lineno or 0
            if not loop.lineno <= line <= last:
                self.turns[loop] = 0
            elif line < first <= self.line <= last or (
                loop.lineno == line == self.line == last and offset <= self.offset  # on one line
            ):
                self.turns[loop] += 1
                if self.turns[loop] > MOST_TURNS:
                    raise RuntimeError(TOO_MANY_TURNS)
        self.line, self.offset = line, offset
        return self
