"""`find` as a node: the entity that holds a unique key."""

from collections.abc import Mapping

from entitydb.compiler.frontend import fields
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Outer, Record, Value, describe
from entitydb.compiler.ir.nodes import INT, Scope
from entitydb.compiler.ir.operations import Op
from entitydb.schema.components import table_of
from entitydb.schema.keys import key_of


def holder(t: Tracer, kind: Value, given: Mapping[str, Value], scope: Scope | None) -> Value:
    """Give the id, or None. It is looked up for each row of `scope`, or of a deeper one."""
    if not isinstance(kind, Outer):
        raise Mistake(f"find needs a component's class, and this is {describe(kind)}.")
    t.tables.append(table := table_of(kind.value))
    key = key_of(table, given)

    def with_values(known: dict[str, Value]) -> Value:
        """Settle the arguments one by one, as there is nothing to look for if any is None."""
        for name in given:
            if name not in known:
                return t.cases(
                    t.or_none(given[name]),
                    lambda x, name=name: None if x is None else with_values(known | {name: x}),
                )
        record = Record(table, known.__getitem__, None, t.graph.scope)
        values = [fields.stored(t, record, table.column(n), checked=True) for n in key.names]
        return t.graph.node(Op.HOLDER, INT.nullable, *values, data=(table, key), scope=scope)

    return with_values({})
