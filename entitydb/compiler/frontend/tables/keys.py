"""The keys of a large table, as text that is equal just where Python finds the keys equal."""

import math
import numbers
from decimal import Decimal
from typing import Any

from entitydb.compiler.frontend.arithmetic import compare, number
from entitydb.compiler.frontend.datamodel.special import is_generated, override
from entitydb.compiler.frontend.datamodel.text import joined, of_int
from entitydb.compiler.frontend.mathematics import absolute, to_int
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Value, describe, family
from entitydb.compiler.ir.nodes import FLOAT, INT, STR, Node, Refusal, Type
from entitydb.compiler.ir.operations import Op
from entitydb.schema.interop.foreign import PYTHONS_OWN, native

Form = Type | tuple[Any, ...] | None  # of a tuple or list: its class, then the form of each item
_NONE, _NO_KEY = "-", "?"


def can_write(t: Tracer, value: Value) -> bool:
    """Tell whether a value can be looked for in any table. A float cannot, among fractions."""
    return all(
        side is None
        or (family(side) in (tuple, list) and all(can_write(t, part) for part in side))
        or (isinstance(side, Node) and side.type.kind in ("bool", "int", "str", "enum"))
        for side in t.sides(value)
    ) and not any(override(t.class_of(side), "__eq__") for side in t.sides(value))


def traced(t: Tracer, key: Value) -> tuple[Form, Node]:
    """Give the form of a key that is being looked for, and its text."""
    g = t.graph
    t.require_standard(key, "__eq__")
    if key is None:
        return None, g.const(_NONE)
    if family(key) in (tuple, list):
        parts = [traced(t, t.narrowed(part)) for part in key]
        texts = [piece for _, text in parts for piece in (text, g.const(","))]
        return (family(key), *(form for form, _ in parts)), joined(g, texts)
    if not isinstance(key, Node) or key.type.kind not in ("bool", "int", "float", "str", "enum"):
        raise Refusal(
            f"A large table cannot be searched for {describe(key)}. "
            "Key it by ints, text, enum members, or tuples of them."
        )
    return key.type, g.select(g.is_none(key), g.const(_NONE), _text(t, g.assume(key)))


def _text(t: Tracer, key: Node) -> Node:
    g = t.graph
    if key.type.enum:
        return g.const(key.data.name) if key.is_const else g.node(Op.RETYPE, STR, key)
    if key.type == STR:  # its length comes first, as it may hold anything
        length = g.const(len(key.data)) if key.is_const else g.node(Op.LENGTH, INT, key)
        return joined(g, [of_int(g, length), g.const(":"), key])
    if (key := number(g, key)).type == INT:
        return of_int(g, key)
    whole = compare(g, "==", g.node(Op.FLOOR, FLOAT, key), key)
    fits = g.both(whole, compare(g, "<", absolute(g, key), g.const(2.0**63)))
    text: Node = t.branch(fits, lambda: of_int(g, to_int(g, key)), lambda: g.const(_NO_KEY))
    return text


def written(key: Any, form: Form) -> str | None:
    """Give the text of one of the table's keys, or None if no key of this form can equal it."""
    own = type(key) not in PYTHONS_OWN and override(type(key), "__eq__")
    if own and not is_generated(own) and not isinstance(key, numbers.Real):
        raise Refusal(f"A large table cannot be searched past a {type(key).__name__}. Use ints.")
    if key is None or form is None:
        return _NONE if key is None and not isinstance(form, tuple) else None
    if isinstance(form, tuple):
        kind, *forms = form
        if not isinstance(key, kind) or len(key) != len(forms):
            return None
        parts = list(map(written, key, forms))
        return None if None in parts else "".join(f"{part}," for part in parts)
    if form.enum:
        members = [key] if isinstance(key, form.enum) else form.enum
        return next((member.name for member in members if member == key), None)
    if form.kind == "str":
        return f"{len(key)}:{str.__str__(key)}" if isinstance(key, str) else None
    if not isinstance(key := native(key), numbers.Real | Decimal):
        return None
    if key % 1 == 0 and (form.kind != "float" or abs(float(key)) < 2**63):
        return str(math.floor(key))
    if form.kind == "float":
        raise Refusal(
            "A large table cannot be keyed by fractions. Key it by ints, and use round()."
        )
    return None
