"""`sum` of values such as `Vec2`, which is traced as the loop that it stands for."""

import ast

from entitydb.compiler.frontend.datamodel.sequences import consume
from entitydb.compiler.frontend.source import assigned_names
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import Frame, Generator, Value

_TOTAL, _ITEMS, _ITEM = "(total)", "(items)", "(item)"  # names that no variable can have


def summed(t: Tracer, source: Value, start: Value) -> Value:
    """Give `sum(source, start)`, by `total = total + item` for each item."""
    parent, items = t.frame, source
    term: ast.expr = ast.Name(_ITEM, ast.Load())
    clauses = [ast.comprehension(ast.Name(_ITEM, ast.Store()), term, [], 0)]
    if isinstance(source, Generator):
        consume(t, source)
        parent, items, term, clauses = (
            source.frame,
            source.first,
            source.node.elt,
            source.node.generators,
        )
    added = ast.BinOp(ast.Name(_TOTAL, ast.Load()), ast.Add(), term)
    body: ast.stmt = ast.Assign([ast.Name(_TOTAL, ast.Store())], added)
    for clause in reversed(clauses):
        for condition in reversed(clause.ifs):
            body = ast.If(condition, [body], [])
        over = ast.Name(_ITEMS, ast.Load()) if clause is clauses[0] else clause.iter
        body = ast.For(clause.target, over, [body], [])
    body.lineno = body.end_lineno = int(t.graph.place.rpartition(":")[2])
    names = assigned_names([clause.target for clause in clauses]) | {_TOTAL, _ITEMS}
    frame = Frame(parent.function, names, parent, t.graph.scope)
    t.heap.update({(frame, _TOTAL): start, (frame, _ITEMS): items})
    t.frames.append(frame)
    t.visit(ast.fix_missing_locations(body))
    total = t.variable(_TOTAL)
    t.frames.pop()
    return total
