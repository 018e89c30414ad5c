"""Trace a system's function, to learn what it writes and which commands it gives."""

from functools import cache, partial
from typing import Any

from entitydb.compiler.frontend import calls, fields
from entitydb.compiler.frontend.commands import commands
from entitydb.compiler.frontend.datamodel import stand_ins
from entitydb.compiler.frontend.datamodel.composites import assembled
from entitydb.compiler.frontend.draws import generator
from entitydb.compiler.frontend.queries import TracedQuery
from entitydb.compiler.frontend.rows import item_value
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.tracing import traced
from entitydb.compiler.frontend.values import Choice, Frame, Namespace, Record, Value
from entitydb.compiler.ir.nodes import FLOAT, INT, Dead, Node, Type
from entitydb.compiler.ir.program import EVENT, Program, drop_unread
from entitydb.schema.selection import Item
from entitydb.schema.systems import Parameter, System
from entitydb.schema.tables import Column, Table

WAY_OUT = "(Or run it as Python: @system(python=True).)"


def trace_system(system: System) -> Program:
    return traced(f"system {system.name!r}", way_out(system), partial(_trace, system))


def way_out(system: System) -> str:
    return WAY_OUT.replace("@system", "@provider") if system.provides else WAY_OUT


def _trace(system: System, t: Tracer) -> Program:
    g, function = t.graph, system.function
    root = g.scope
    me = g.column(None, "id", INT)
    round_ = g.column(None, "round", INT) if system.event else None
    root.keys, root.order = [me], [me, round_] if round_ else [me]
    node = t.definition(function)  # type: ignore[arg-type]
    outer = t.captured.lift(function, lambda _: function, ("system",))
    t.frames.append(Frame(outer, set(), None, root))
    arguments = [_argument(t, system, parameter, me) for parameter in system.parameters]
    present = [a.then if isinstance(a, Choice) else a for a in arguments]
    own = [record for record in present if isinstance(record, Record) and not record.frozen]

    def run() -> dict[Table, dict[str, tuple[Node, Node]]]:
        stand_ins.expect_carried(t, own)
        try:
            result = calls.inline(t, node, outer, None, arguments, {})
            if system.provides:
                commands(t).attributes["add"].call(me, result)
        except Dead:  # it fails on every path
            return {}
        g.path = g.true
        changes = {record.table: _changes(t, record) for record in own}
        if system.event:
            stand_ins.note_carried(t, changes)
        return {table: columns for table, columns in changes.items() if columns}

    writes = t.at(node, run)
    kept = [new for columns in writes.values() for _, new in columns.values()]
    drop_unread(root, kept)
    place = f"{outer.value.__code__.co_filename}:{node.lineno}"
    return Program(system, place, g, me, round_, writes, t.tables, t.captured.assumptions)


def _changes(t: Tracer, record: Record) -> dict[str, tuple[Node, Node]]:
    table = record.table
    assigned = [
        c for field in table.fields if (record, field.name) in t.heap for c in field.columns
    ]
    pairs = {
        c.name: (t.graph.column(table.name, c.name, Type.of(c)), fields.stored(t, record, c, False))
        for c in assigned
    }
    return {name: (old, new) for name, (old, new) in pairs.items() if old is not new}


def _argument(t: Tracer, system: System, parameter: Parameter, me: Node) -> Value:
    g, table = t.graph, parameter.table
    match parameter.kind:
        case "entity" | "component":
            return item_value(t, Item(table, parameter.optional), me, g.column, None)
        case "resource":
            assert table
            return _resource(t, table)
        case "event":
            assert table
            return _event(t, parameter, me)
        case "tick":
            kinds = {"number": INT, "dt": FLOAT, "time": FLOAT}
            values = {
                name: g.param(
                    ("tick", name),
                    kind,
                    partial(_of_tick, name),
                    (0, 2**31) if kind == INT else None,
                )
                for name, kind in kinds.items()
            }
            return Namespace("Tick", values)
        case "random":
            return generator(t, me)
        case "commands":
            return commands(t)
        case _:
            return TracedQuery(t, me, parameter.selection, bool(system.event), system.selection)


def _of_tick(name: str, env: Any) -> Any:
    return getattr(env.tick, name)


def _resource(t: Tracer, table: Table) -> Record:
    def read(column: Column) -> Node:
        place = table.names.index(column.name)
        convert = bool if column.kind == "bool" else None

        def get(env: Any) -> Any:
            value = env.resource(table)[place]
            return convert(value) if convert and value is not None else value

        return t.graph.param(("resource", table.name, column.name), Type.of(column), get)

    frozen = (
        "A resource can be changed only by a system that has no entity, or whose entities take "
        'turns: @system(turns="ordered").'
    )
    return Record(table, cache(lambda name: assembled(t, table.field_named(name), read)), frozen)


def _event(t: Tracer, parameter: Parameter, me: Node) -> Value:
    item = Item(parameter.removed or parameter.table)
    value = item_value(
        t,
        item,
        me,
        lambda _, name, kind: t.graph.column(EVENT, name, kind),
        "Emit a new event instead.",
    )
    return Namespace("Removed", {"entity": me, "value": value}) if parameter.removed else value
