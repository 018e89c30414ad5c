"""The variables of a loop over a query. Only totals outlive it, as only they ignore row order."""

import ast
import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import product

from entitydb.compiler.frontend.arithmetic import binary, negative, number
from entitydb.compiler.frontend.datamodel.composites import made_of
from entitydb.compiler.frontend.datamodel.sequences import items_of
from entitydb.compiler.frontend.datamodel.special import ADDITION, ORDERING
from entitydb.compiler.frontend.iteration import better, or_else
from entitydb.compiler.frontend.mathematics import extreme
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.source import assigned_names
from entitydb.compiler.frontend.tracer import Exit, Tracer
from entitydb.compiler.frontend.values import Outer, Poison, Value
from entitydb.compiler.ir.nodes import Dead, Node, Refusal
from entitydb.schema.fields.vectors import Vec2

_SUBTOTAL = "subtotal"
_BEST = "For the best row use .nearest() or .order_by(...).first(), and for a test, any()."


@dataclass(frozen=True, eq=False)
class Total(Poison):
    """A variable that a loop is adding up. Each term is None in the rows that skip it."""

    how: str = "sum"
    terms: list[Node] = field(default_factory=list)
    axes: tuple["Total", ...] = ()  # a Vec2 has a total for each, and no terms of its own

    def add(self, t: Tracer, term: Node) -> None:
        """Add a term in the rows that get here."""
        g, key = t.graph, (self, _SUBTOTAL)
        if key in t.heap:
            t.heap[key] = term if t.heap[key] is None else self._combined(t, t.heap[key], term)
        else:
            self.terms.append(g.select(g.path, term, g.null(term.type)))

    def term(self, t: Tracer) -> Node:
        return reduce(partial(self._combined, t), self.terms)

    def _combined(self, t: Tracer, a: Node, b: Node) -> Node:
        if self.how != "sum":
            return better(t, self.how, a, b)
        zero = t.graph.const(0)
        return binary(t.graph, "+", or_else(t, a, zero), or_else(t, b, zero))


@contextmanager
def subtotals(t: Tracer) -> Iterator[None]:
    """Trace a loop that runs in the database. It hands on what it adds to each row's totals."""
    g, (_, breaks) = t.graph, t.frame.breaks[-1]
    held = [x for key, x in t.heap.items() if key[0] is t.frame and isinstance(x, Total)]
    totals = [part for total in held for part in total.axes or [total]]
    totals = [total for total in totals if (total, _SUBTOTAL) not in t.heap]
    t.heap |= {(total, _SUBTOTAL): None for total in totals}
    earlier = len(breaks)

    def settle(exits: list[Exit]) -> None:
        for (path, heap, _), total in product(exits, totals):
            if (term := heap.pop((total, _SUBTOTAL))) is not None:
                total.terms.append(g.select(path, term, g.null(term.type)))

    try:
        yield
    except Dead:
        settle(breaks[earlier:])
        raise
    settle([*breaks[earlier:], (g.path, t.heap, None)])


@dataclass(frozen=True)
class _Update:
    """A statement that adds terms to a total, or takes their min or max with it."""

    statement: ast.stmt
    name: str
    how: str
    terms: list[ast.expr]
    negated: bool = False


def _update(node: ast.AST) -> _Update | None:
    """Recognise `x += a`, `x -= a`, `x = x + a` and `x = min(x, a)`."""
    match node:
        case ast.AugAssign(ast.Name(name), ast.Add() | ast.Sub() as sign, term):
            return _Update(node, name, "sum", [term], isinstance(sign, ast.Sub))
        case ast.Assign(
            [ast.Name(name)], ast.BinOp(ast.Name(left), ast.Add() | ast.Sub() as sign, term)
        ) if left == name:
            return _Update(node, name, "sum", [term], isinstance(sign, ast.Sub))
        case ast.Assign([ast.Name(name)], ast.Call(ast.Name("min" | "max" as how), args, [])):
            others = [arg for arg in args if not (isinstance(arg, ast.Name) and arg.id == name)]
            return _Update(node, name, how, others) if 0 < len(others) == len(args) - 1 else None
    return None


def _walk(nodes: list[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in nodes for node in ast.walk(statement))


class Variables:
    """Made before a loop's body is traced."""

    def __init__(self, t: Tracer, loop: ast.For) -> None:
        self.t, self.frame = t, t.frame
        inside: list[ast.stmt] = [ast.Expr(loop.target), *loop.body]
        self.names = assigned_names(inside)
        updates = [update for node in _walk(loop.body) if (update := _update(node))]
        stores = [
            node.id
            for node in _walk(inside)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        ]
        self.totals: dict[str, Total] = {}
        for name in dict.fromkeys(update.name for update in updates):
            own = [update for update in updates if update.name == name]
            if len(own) == stores.count(name) and len({update.how for update in own}) == 1:
                remedy = (
                    f"The running total {name!r} depends on the order of rows. "
                    f"Read it after the loop. {_BEST}"
                )
                is_vector = own[0].how == "sum" and self._is_vector(name)
                axes = (Total(remedy), Total(remedy)) if is_vector else ()
                self.totals[name] = Total(remedy, how=own[0].how, axes=axes)
                self.totals |= {f"{name}.{place}": axis for place, axis in enumerate(axes)}
        self.updates = [update for update in updates if update.name in self.totals]
        self._outer = dict(self.frame.totals)

    def _is_vector(self, name: str) -> bool:
        before = self.t.heap.get((self.frame, name))
        if isinstance(before, Total):
            return bool(before.axes)
        return all(self.t.class_of(side) is Vec2 for side in self.t.sides(before))

    def enter(self) -> None:
        for name in self.names:
            carried = Poison(
                f"{name!r} is carried from one row to the next, which depends on their order. "
                f"Change it only by +=, -=, min or max. {_BEST}"
            )
            self.t.heap[self.frame, name] = self.totals.get(name, carried)
        for update in self.updates:
            self.frame.totals[update.statement] = partial(self._add, update)

    def _add(self, update: _Update) -> None:
        t, g = self.t, self.t.graph
        if update.how != "sum":
            function = t.variable(update.how)
            if not isinstance(function, Outer) or function.value is not vars(builtins)[update.how]:
                raise Refusal(
                    f"This {update.how} is not Python's own, so {update.name!r} may depend on the "
                    "order of rows. Give that function another name."
                )
        total = self.totals[update.name]
        if total.axes:
            terms = self._pair(t.visit(update.terms[0]))
        else:
            values = [self._operand(t.visit(term)) for term in update.terms]
            terms = [values[0] if update.how == "sum" else extreme(g, update.how, values)]
        for part, term in zip(total.axes or [total], terms, strict=True):
            term = negative(g, term) if update.negated else term
            part.add(t, term)

    def _pair(self, value: Value) -> list[Node]:
        def axes(found: Value) -> tuple[Node, ...]:
            if self.t.class_of(found) is not Vec2:
                self.t.require_standard(found, "__radd__", "__rsub__")
            if len(items := items_of(self.t, found)) != 2:
                raise Mistake(f"A Vec2 has 2 parts, and this has {len(items)}.")
            return tuple(map(self._operand, items))

        return list(self.t.cases(value, axes))

    def _operand(self, value: Value) -> Node:
        self.t.require_standard(value, *ADDITION, "__sub__", "__rsub__", *ORDERING)
        node = self.t.scalar(value)
        if node.type.kind in ("str", "bytes"):
            raise Refusal(f"A total must be a number, and this is {node.type}. {_BEST}")
        return number(self.t.graph, node)

    def leave(self, results: dict[str, Node]) -> None:
        """Fold each total, which is None where no row added to it, into its starting value."""
        t, g = self.t, self.t.graph
        self.frame.totals = self._outer
        for name in self.names - set(self.totals):
            t.heap[self.frame, name] = Poison(
                f"After the loop, {name!r} would depend on the order of rows. {_BEST}"
            )
        for name, total in self.totals.items():
            if total.axes and f"{name}.0" in results:
                self._fold_vector(name, [results[f"{name}.{place}"] for place in (0, 1)])
        for name in (name for name in results if name in self.names):
            before, how, result = (
                t.heap.get((self.frame, name)),
                self.totals[name].how,
                results[name],
            )
            if isinstance(before, Total):  # this loop is inside another
                before.add(t, result)
                continue
            start = self._operand(t.variable(name))
            if how == "sum":
                t.heap[self.frame, name] = binary(g, "+", start, or_else(t, result, g.const(0)))
            else:
                t.heap[self.frame, name] = extreme(g, how, [start, or_else(t, result, start)])

    def _fold_vector(self, name: str, results: list[Node]) -> None:
        t, g = self.t, self.t.graph
        if isinstance(before := t.heap.get((self.frame, name)), Total):
            for axis, result in zip(before.axes, results, strict=True):
                axis.add(t, result)
            return
        pairs = zip(self._pair(t.variable(name)), results, strict=True)
        x, y = (binary(g, "+", start, or_else(t, result, g.const(0))) for start, result in pairs)
        t.heap[self.frame, name] = made_of(Vec2, {"x": x, "y": y})
