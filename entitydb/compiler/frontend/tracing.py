"""Set up a tracer, and trace again when a value is needed as a constant, or a loop unrolled."""

from collections.abc import Callable
from typing import Any, TypeVar

from entitydb.compiler.frontend import expressions, iteration, statements
from entitydb.compiler.frontend.control import statements as control
from entitydb.compiler.frontend.datamodel import records
from entitydb.compiler.frontend.picks import chains
from entitydb.compiler.frontend.refusals import ShortTraceback
from entitydb.compiler.frontend.tracer import Retrace, Tracer
from entitydb.errors import CompileError

T = TypeVar("T")
_HANDLERS = expressions.HANDLERS | statements.HANDLERS | iteration.HANDLERS | records.HANDLERS
_HANDLERS |= control.HANDLERS | chains.HANDLERS


def traced(subject: str, way_out: str, trace: Callable[[Tracer], T]) -> T:
    pinned: set[Any] = set()
    while True:
        tracer = Tracer(subject, way_out, _HANDLERS, pinned)
        try:
            with ShortTraceback():
                return trace(tracer)
        except Retrace:
            continue
        except CompileError:  # some code compiles only with its loops and tables written out
            if tracer.fallbacks <= pinned:
                raise
            pinned |= tracer.fallbacks
