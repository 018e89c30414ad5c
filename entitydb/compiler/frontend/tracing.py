"""Set up a tracer, and trace again when a module-level value is needed as a constant."""

from collections.abc import Callable
from typing import Any, TypeVar

from entitydb.compiler.frontend import expressions, iteration, statements
from entitydb.compiler.frontend.datamodel import records
from entitydb.compiler.frontend.refusals import ShortTraceback
from entitydb.compiler.frontend.tracer import Retrace, Tracer

T = TypeVar("T")
_HANDLERS = expressions.HANDLERS | statements.HANDLERS | iteration.HANDLERS | records.HANDLERS


def traced(subject: str, way_out: str, trace: Callable[[Tracer], T]) -> T:
    pinned: set[Any] = set()
    while True:
        tracer = Tracer(subject, way_out, _HANDLERS, pinned)
        try:
            with ShortTraceback():
                result = trace(tracer)
        except Retrace:
            continue
        if tracer.unverified:
            raise tracer.unverified
        return result
