"""f-strings, and `str`."""

import ast
import re
from collections.abc import Iterable
from functools import partial, reduce
from typing import Any

from entitydb.compiler.frontend.arithmetic import binary, compare, fold, per_member
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Value, describe
from entitydb.compiler.ir.nodes import INT, STR, Graph, Node, Refusal
from entitydb.compiler.ir.operations import Op
from entitydb.schema.fields.scalars import TEXTUAL

_CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}
_PADDED = re.compile(r"(?:(0)|(>))?([1-9]\d?)?d?")  # the formats of an int that compile
_FLOATS = "Floats turn into text differently on each database. Use an int, such as round(x)."


def joined(g: Graph, parts: Iterable[Node]) -> Node:
    pieces = [part for part in parts if not (part.is_const and part.data == "")]
    return reduce(partial(binary, g, "+"), pieces) if pieces else g.const("")


def of_int(g: Graph, a: Node) -> Node:
    return g.const(str(a.data)) if a.is_const else g.node(Op.TEXT, STR, a)


def f_string(t: Tracer, node: ast.JoinedStr, roughly: bool = False) -> Node:
    """`roughly` is for the text of a failure, which may hold what cannot be written exactly."""

    def piece(part: ast.expr) -> Node:
        if not isinstance(part, ast.FormattedValue):
            return t.scalar(t.visit(part))
        value, spec = t.visit(part.value), ""
        if part.format_spec:
            spec = t.constant(t.visit(part.format_spec), "A format must be a constant.")
        convert = _CONVERSIONS.get(part.conversion)

        def rough(found: Value) -> Node:
            try:  # one case at a time, as a refusal inside a branch would leave the trace there
                return formatted(t, found, spec, convert)
            except Refusal:
                return shown(t, found)

        if not roughly:
            return formatted(t, value, spec, convert)
        text: Node = t.cases(value, lambda found: t.cases(t.or_none(found), rough))
        return text

    return joined(t.graph, map(piece, node.values))


def formatted(t: Tracer, value: Value, spec: str = "", convert: Any = None) -> Node:
    """Give `format(convert(value), spec)`."""
    g = t.graph

    def python(held: Any) -> str:
        try:
            return format(convert(held) if convert else held, spec)
        except (TypeError, ValueError) as error:
            raise Mistake(f"That format does not fit: {error}.") from None

    def text(found: Value) -> Node:
        if found is None:
            if spec and not convert:
                raise g.fail("None cannot be formatted")
            return g.const(python(None))
        if not isinstance(found, Node) or found.type.kind in ("list", "dict"):
            raise Refusal(f"It cannot turn {describe(found)} into text. Use its fields.")
        if found.type.enum:
            return per_member(g, found, python)
        t.require_standard(found, "__format__", "__str__", "__repr__")
        if found.type.kind == "bool":
            return g.select(found, g.const(python(True)), g.const(python(False)))
        if found.type == STR and not spec and convert in (None, str):
            return found
        if found.type == INT and not (convert and spec) and (layout := _PADDED.fullmatch(spec)):
            return _padded(g, found, "0" if layout[1] else " ", int(layout[3] or 0))
        if found.type.kind == "float":  # even a constant, as it may have been an int
            raise Refusal(_FLOATS)
        if found.is_const:
            return fold(g, python, found)
        if found.type.kind not in ("int", "str"):
            raise Refusal(
                f"It cannot turn {describe(found)} into text. Format it when you read it."
            )
        raise Refusal("Only an int takes a format, such as 03d. Format the rest when you read it.")

    result: Node = t.cases(value, lambda found: t.cases(t.or_none(found), text))
    return result


def _padded(g: Graph, a: Node, fill: str, width: int) -> Node:
    if a.is_const:
        return g.const(str(a.data).zfill(width) if fill == "0" else str(a.data).rjust(width))
    digits = of_int(g, a)
    if not width:
        return digits
    padding = g.node(Op.SUFFIX, STR, g.const(fill * width), g.node(Op.LENGTH, INT, digits))
    unsigned = g.node(Op.SUFFIX, STR, digits, g.const(1))
    after_sign = compare(g, "<", a, g.const(0)) if fill == "0" else g.false
    return g.select(
        after_sign, joined(g, [g.const("-"), padding, unsigned]), joined(g, [padding, digits])
    )


def shown(t: Tracer, value: Value) -> Node:
    """Write any value for the text of a failure. A float is as the database writes it."""
    g = t.graph

    def text(found: Value) -> Node:
        if isinstance(found, Node) and found.type.kind in ("float", "str", *TEXTUAL):
            return g.const(str(found.data)) if found.is_const else g.node(Op.TEXT, STR, found)
        try:
            return formatted(t, found)
        except Refusal:
            return g.const(describe(found))

    result: Node = t.cases(value, lambda found: t.cases(t.or_none(found), text))
    return result


def traced_str(t: Tracer, value: Value, /) -> Node:
    return formatted(t, value, convert=str)
