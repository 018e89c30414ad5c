"""`Commands` as nodes: each call becomes a site, with the condition under which it is reached."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from entitydb.compiler.frontend import calls, fields
from entitydb.compiler.frontend.arithmetic import binary, compare, plain, present, truth
from entitydb.compiler.frontend.datamodel.stand_ins import COUNT, id_or_token, stand_in
from entitydb.compiler.frontend.links import link_table
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Namespace,
    Native,
    Outer,
    Record,
    StandIn,
    Value,
    describe,
)
from entitydb.compiler.ir.nodes import INT, STR, Node
from entitydb.compiler.ir.program import Command
from entitydb.schema.components import Archetype, declared, table_of
from entitydb.schema.links import require_link
from entitydb.schema.tables import Table, delayed_table

_BROADCAST: Any = object()


def commands(t: Tracer) -> Namespace:
    g = t.graph
    no_delay = t.heap[COUNT] = g.const(0)

    def record(
        kind: Any, site: Node, target: Any = None, table: Any = None, values: Any = ()
    ) -> None:
        t.tables += [table] if table else []
        g.scope.commands.append(
            Command(kind, g.path, (*g.scope.order, site), target, table, values)
        )

    def aimed(entity: Value, action: Callable[[Node], None]) -> None:
        """Act where there is an entity to act on."""
        target = id_or_token(t, entity)
        t.branch(g.is_none(target), lambda: None, lambda: action(g.assume(target)))

    def spawn(*components: Value) -> StandIn:
        parts: dict[Table, tuple[Node, ...]] = {}
        entry = g.path

        def use(table: Table, values: tuple[Node, ...]) -> None:
            here = g.true if g.path is entry else g.path
            there, *earlier = parts.get(table, (g.false, *values))
            merged = (g.select(here, new, old) for new, old in zip(values, earlier, strict=True))
            parts[table] = (g.either(there, here), *merged)

        _each_component(t, components, use)
        t.tables += parts
        order = *g.scope.order, t.next_site()
        made = stand_in(t, order[-1])
        g.scope.commands.append(Command("spawn", g.path, order, parts=parts, token=made.token))
        return made

    def despawn(entity: Value, /) -> None:
        aimed(entity, lambda target: record("despawn", t.next_site(), target))

    def add(entity: Value, /, *components: Value) -> None:
        def to(target: Node) -> None:
            _each_component(
                t,
                components,
                lambda table, values: record("add", t.next_site(), target, table, values),
            )

        aimed(entity, to)

    def remove(entity: Value, /, *types: Value) -> None:
        def take(target: Node, kind: Value) -> None:
            if not isinstance(kind, Outer):
                raise Mistake(f"It needs a component's class, and this is {describe(kind)}.")
            record("remove", t.next_site(), target, table_of(kind.value))

        for kind in types:
            aimed(entity, lambda target: t.cases(kind, lambda found: take(target, found)))  # noqa: B023

    def link(value: Value, /) -> None:
        def use(table: Table, values: tuple[Node, ...]) -> None:
            record("link", t.next_site(), None, require_link(table), values)

        _each_component(t, [value], use)

    def unlink(kind: Value, source: Value, target: Value, /) -> None:
        ends = id_or_token(t, source), id_or_token(t, target)
        record("unlink", t.next_site(), None, require_link(link_table(t, kind)), ends)

    def emit(event: Value, to: Value = _BROADCAST, *, delay: Value = no_delay) -> None:
        def send(target: Node, found: Value) -> None:
            if not isinstance(found, Record) or found.table.role != "event":
                raise Mistake(
                    f"It needs an event, and this is {describe(found)}. Its class needs @event."
                )
            table, values, ticks = found.table, _copied(t, found), _ticks(t, delay)
            t.tables.append(table)

            def later() -> None:
                now = g.param(("tick", "number"), INT, attrgetter("tick.number"), (0, 2**31))
                due = binary(g, "+", now, ticks)
                columns = due, g.param(("sender",), STR, attrgetter("system")), *values
                record("emit", t.next_site(), target, delayed_table(table), columns)

            t.branch(
                truth(g, ticks), later, lambda: record("emit", t.next_site(), target, table, values)
            )

        def send_to(target: Node) -> None:
            t.cases(event, lambda found: send(target, found))

        send_to(g.null(INT)) if to is _BROADCAST else aimed(to, send_to)

    methods = (spawn, despawn, add, remove, link, unlink, emit)
    return Namespace("Commands", {method.__name__: Native(method) for method in methods})


def _ticks(t: Tracer, delay: Value) -> Node:
    g, ticks = t.graph, plain(t.graph, t.scalar(delay))
    if ticks.type.kind != "int":
        hint = " Use int() or round()." if ticks.type.kind == "float" else ""
        raise Mistake(f"delay must be an int, not {describe(ticks)}.{hint}")
    ticks = present(g, ticks)
    g.require(compare(g, ">=", ticks, g.const(0)), "delay must be at least 0")
    return ticks


def _copied(t: Tracer, record: Record) -> tuple[Node, ...]:
    return tuple(fields.stored(t, record, column, checked=True) for column in record.table.columns)


def _each_component(
    t: Tracer, components: Sequence[Value], use: Callable[[Table, tuple[Node, ...]], None]
) -> None:
    def one(value: Value) -> None:
        archetype = isinstance(value, Outer) and isinstance(value.value, Archetype)
        if archetype or (isinstance(value, Namespace) and "components" in value.attributes):
            _each_component(t, calls.attribute(t, value, "components"), use)
        elif isinstance(value, Record) and value.table.role == "component":
            use(value.table, _copied(t, value))
        elif isinstance(value, Node) and (table := declared(value.type.enum)):
            use(table, (present(t.graph, value),))
        elif value is None:
            raise t.graph.fail("None is not a component")
        else:
            hint = (
                f" Write {describe(value)}()."
                if isinstance(value, Outer) and declared(value.value)
                else ""
            )
            raise Mistake(f"It needs a component, and this is {describe(value)}.{hint}")

    for component in components:
        t.cases(component, one)
