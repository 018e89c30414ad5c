"""`raise` and `assert`, which fail the tick with their text."""

import ast
from collections.abc import Sequence

from entitydb.compiler.frontend.datamodel.text import f_string, joined, shown
from entitydb.compiler.frontend.expressions import test
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Outer, Value
from entitydb.compiler.ir.nodes import Dead, Node


def traced_raise(t: Tracer, node: ast.Raise) -> None:
    if node.exc is None:
        raise Mistake("There is no error to raise again. Name one: raise ValueError(...).")
    made = node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc, [], [])

    def fail(error: Value) -> None:
        held = error.value if isinstance(error, Outer) else None
        if isinstance(held, BaseException) and made is not node.exc:
            raise t.graph.fail(f"{type(held).__name__}: {held}")
        if not (isinstance(held, type) and issubclass(held, BaseException)):
            raise Mistake("It needs an exception, as in raise ValueError('...').")
        raise _failure(t, held.__name__, [*made.args, *(named.value for named in made.keywords)])

    t.cases(t.visit(made.func), fail)


def traced_assert(t: Tracer, node: ast.Assert) -> None:
    def fail() -> None:
        if node.msg is None:
            raise t.graph.fail(f"AssertionError: {ast.unparse(node.test)}")
        raise _failure(t, "AssertionError", [node.msg])

    if __debug__:  # `python -O` drops the statement
        t.branch(test(t, node.test), lambda: None, fail)


def _failure(t: Tracer, name: str, arguments: Sequence[ast.expr]) -> Dead:
    g = t.graph

    def text(argument: ast.expr) -> Node:
        if isinstance(argument, ast.JoinedStr):
            return f_string(t, argument, roughly=True)
        return shown(t, t.visit(argument))

    if not arguments:
        return g.fail(name)
    parts = [piece for argument in arguments for piece in (g.const(", "), text(argument))]
    return g.fail(f"{name}: ", joined(g, parts[1:]))
