"""Set up a tracer, and trace again when a module-level value is needed as a constant."""

from collections.abc import Callable
from typing import Any, TypeVar

from entitydb.compiler.frontend import expressions, iteration, statements
from entitydb.compiler.frontend.tracer import Retrace, Tracer
from entitydb.errors import CompileError

T = TypeVar("T")
_HANDLERS = expressions.HANDLERS | statements.HANDLERS | iteration.HANDLERS


def traced(subject: str, way_out: str, trace: Callable[[Tracer], T]) -> T:
    pinned: set[Any] = set()
    while True:
        try:
            return trace(Tracer(subject, way_out, _HANDLERS, pinned))
        except Retrace:
            continue
        except RecursionError:
            raise CompileError(
                f"{subject.capitalize()} nests too deeply to compile. Flatten it. {way_out}"
            ) from None
