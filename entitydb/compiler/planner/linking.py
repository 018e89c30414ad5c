"""The steps that apply the calls of `link` and `unlink` for one type."""

from collections.abc import Iterator

from entitydb.compiler.ir.nodes import BOOL, INT, Node, Type
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Insert, Step
from entitydb.compiler.ir.relations import (
    Call,
    Function,
    Nodes,
    Relation,
    Window,
    extended,
    fenced,
    where,
)
from entitydb.compiler.planner.context import Planning, store
from entitydb.schema.links import Route
from entitydb.schema.tables import ENDS, ENTITIES, ID, Table


def link_of(p: Planning, table: Table, ends: Nodes) -> Node:
    return p.graph.node(Op.LINK, INT.nullable, *ends, data=Route(table, *ENDS))


def last_on_each_pair(
    p: Planning, table: Table, calls: Relation, ends: Nodes, order: Nodes
) -> Relation:
    """Keep each pair's last call. One that unlinks None is about no pair."""
    calls = where(calls, *(p.test(Op.NOT, p.test(Op.IS_NONE, end)) for end in ends))
    if table.link == "symmetric":
        ends = p.calculate(Op.MIN, *ends), p.calculate(Op.MAX, *ends)
    place = p.variable("place", INT)
    ranked = Window(calls, (Call(place, Function.ROW_NUMBER, None, ends, order, descending=True),))
    return where(fenced(ranked), p.test(Op.EQUAL, place, p.graph.const(1)))


def _already_spawned(p: Planning, table: Table, fields: Nodes) -> Iterator[Node]:
    """Fail on an id that is yet to be given: to a constraint, it would be one of the new links."""
    g = p.graph
    for column in table.references:
        entity = g.node(Op.COALESCE, INT, fields[table.names.index(column.name)], g.const(0))
        spawned = p.test(Op.LESS, entity, g.node(Op.NEXT_ID, INT))
        message = f"{table.name}.{column.name} must be a living entity"
        yield g.node(Op.REQUIRE, BOOL, spawned, data=message, guard=g.true)


def link(p: Planning, table: Table, calls: Relation, fields: Nodes, order: Nodes) -> list[Step]:
    """Replace the values of the pairs that have a link, and spawn the others' in `order`."""
    g, steps = p.graph, list[Step]()
    found, place, entity = (p.variable(name, INT.nullable) for name in ("link", "place", "id"))
    calls = extended(calls, [(found, link_of(p, table, fields[:2]))])
    calls = where(calls, *_already_spawned(p, table, fields), strict=True)
    pairs = store(steps, p.temp("pairs"), calls, (found, *order, *fields))
    is_new = p.test(Op.IS_NONE, found)
    if len(fields) > len(ENDS):  # the ends stay in the order that they came in
        ends = [g.node(Op.FETCH, Type("int"), found, data=(table.name, end)) for end in ENDS]
        values = ((ID, found), *zip(table.names, (*ends, *fields[2:]), strict=True))
        steps.append(Insert(where(pairs, p.test(Op.NOT, is_new)), table, values, replaces=True))
    numbered = Window(where(pairs, is_new), (Call(place, Function.ROW_NUMBER, order=order),))
    before = p.calculate(Op.SUBTRACT, g.node(Op.NEXT_ID, INT), g.const(1))
    rows = extended(numbered, [(entity, p.calculate(Op.ADD, before, place))])
    born = store(steps, p.temp("born"), rows, (entity, *fields))
    values = ((ID, entity), *zip(table.names, fields, strict=True))
    return [*steps, Insert(born, ENTITIES, ((ID, entity),)), Insert(born, table, values)]
