"""The operators that a frozen dataclass or a named tuple defines, called as Python calls them."""

import ast
from collections.abc import Callable, Sequence

from entitydb.compiler.frontend import calls
from entitydb.compiler.frontend.datamodel.special import override
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Instance, Items, Outer, Value, describe, family
from entitydb.compiler.ir.nodes import Node, Refusal

_STEMS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
}
Attempt = tuple[Value, str, Value]  # whose method, its name, and the other operand


def defines(t: Tracer, value: Value, *methods: str) -> bool:
    """Tell whether a value may be of a class of values that has one of these special methods."""
    return any(
        (isinstance(side, Instance) or (isinstance(side, Items) and hasattr(side.kind, "_fields")))
        and any(override(side.kind, name) for name in methods)
        for side in map(t.opened, t.sides(value))
    )


def call_special(t: Tracer, value: Value, name: str, *args: Value) -> Value:
    """Call a special method of a value that `defines` it."""

    def call(found: Value) -> Value:
        if found is None:
            raise t.graph.fail("a value is None")
        if not defines(t, found, name):
            raise Refusal("Its type differs from branch to branch. Give it one type.")
        found = t.opened(found)
        return calls.call(t, calls.of_class(t, found, t.class_of(found), name), list(args), {})

    return t.cases(value, call)


def overloads(t: Tracer, operator: ast.operator, a: Value, b: Value, in_place: bool) -> bool:
    stem = _STEMS[type(operator)]
    own = [f"__{stem}__", f"__i{stem}__"] if in_place else [f"__{stem}__"]
    return defines(t, a, *own) or defines(t, b, f"__r{stem}__")


def operated(t: Tracer, operator: ast.operator, a: Value, b: Value, in_place: bool) -> Value:
    """Give `a + b` and the like, where one side `overloads` the operator."""
    stem = _STEMS[type(operator)]
    if isinstance(a, Node) and a.type.kind in ("str", "bytes") and stem == "mod":
        raise Refusal("Text cannot be formatted with %. Use an f-string.")
    attempts = in_turn(t, a, f"__{stem}__", b, f"__r{stem}__")
    if t.class_of(t.opened(a)) is t.class_of(t.opened(b)):
        del attempts[1]
    return first_answer(t, [(a, f"__i{stem}__", b), *attempts] if in_place else attempts)


def in_turn(t: Tracer, a: Value, method: str, b: Value, reflected: str) -> list[Attempt]:
    """List the methods to ask. A subclass on the right goes first, if it has one of its own."""
    left, right = t.class_of(t.opened(a)), t.class_of(t.opened(b))
    attempts = [(a, method, b), (b, reflected, a)]
    own = override(right, reflected) is not override(left, reflected)
    return attempts[::-1] if right is not left and issubclass(right, left) and own else attempts


def first_answer(
    t: Tracer, attempts: Sequence[Attempt], ask: Callable[..., Value] = call_special
) -> Value:
    """Give the first answer that is not NotImplemented."""
    operands = [attempts[0][0], attempts[0][2]]
    for value, name, _ in attempts:
        if not defines(t, value, name):
            t.require_standard(value, name)
            if isinstance(t.opened(value), Outer):
                raise Refusal(f"It cannot work on {describe(value)}. Use numbers, or tuples.")

    def answer(rest: Sequence[Attempt]) -> Value:
        if not rest:
            if any(operand is None for operand in operands):
                raise t.graph.fail("a value is None")
            # Python might go on to a sequence's own operator, as in `items += vector`.
            kind = Refusal if list in map(family, operands) else Mistake
            raise kind(f"It does not work on {' and '.join(map(describe, operands))}.")

        def settle(given: Value) -> Value:
            declined = isinstance(given, Outer) and given.value is NotImplemented
            return answer(rest[1:]) if declined else given

        return t.cases(ask(t, *rest[0]), settle)

    return answer([attempt for attempt in attempts if defines(t, *attempt[:2])])
