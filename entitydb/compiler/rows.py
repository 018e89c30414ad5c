"""Filter and order the rows of a scope."""

from entitydb.compiler.arithmetic import OPAQUE, plain, widened
from entitydb.compiler.nodes import Dead, Node, Refusal, conjuncts
from entitydb.compiler.tracer import Tracer
from entitydb.compiler.values import Value


def narrow(t: Tracer, condition: Node) -> None:
    """Go on with the rows where a condition holds.

    The parts that cannot fail or hide a failure go into the join, where an index can serve them.
    """
    g, scope = t.graph, t.graph.scope
    guards = [risk.guard for risk in scope.risks] + [lookup.path for lookup in scope.lookups]
    guards += [command.active for command in scope.commands]
    for part in conjuncts(condition):
        harmless = not part.risky and all(part in g.facts(guard) for guard in guards if guard)
        if harmless and g.path is g.true and part is not g.false:
            scope.filters.append(part)
            scope.facts |= {part}
        else:
            g.path = g.both(g.path, part)
    if g.path is g.false:
        raise Dead


def order_keys(t: Tracer, value: Value) -> list[Node]:
    """Flatten the result of an `order_by` lambda."""
    if isinstance(value, tuple):
        return [key for item in value for key in order_keys(t, item)]
    if value is None:
        return []
    key = plain(t.graph, t.scalar(value))
    if key.type.enum or key.type.kind in ("list", "dict"):
        raise Refusal(
            "Enum members have no order. Use .value or .name." if key.type.enum else OPAQUE
        )
    return [widened(t.graph, key, "int") if key.type.kind == "bool" else key]
