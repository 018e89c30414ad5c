"""Trace each kind of statement."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from entitydb.compiler.frontend import calls
from entitydb.compiler.frontend.datamodel import records
from entitydb.compiler.frontend.datamodel.comparisons import equal, identical
from entitydb.compiler.frontend.datamodel.sequences import expanded, items_of, sequence
from entitydb.compiler.frontend.expressions import operate, test
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.source import assigned_names
from entitydb.compiler.frontend.tracer import Exit, Tracer
from entitydb.compiler.frontend.values import (
    Closure,
    Poison,
    Record,
    Stream,
    Value,
    family,
)
from entitydb.compiler.ir.nodes import Dead, Node, Refusal

_REMEDIES = {
    ast.Try: "Errors cannot be caught in SQL. Test with `if` first.",
    ast.Global: "Module-level values are read-only here. Keep changing state in a resource.",
    ast.Nonlocal: "Outer variables are read-only here. Return the new value instead.",
    ast.Import: "Import at the top of the module.",
    ast.ImportFrom: "Import at the top of the module.",
}


def _unsupported(t: Tracer, node: ast.AST) -> None:
    raise Refusal(
        _REMEDIES.get(type(node), "That has no SQL form. Write it with assignments and `if`.")
    )


def assign(t: Tracer, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        t.heap[t.frame, target.id] = value
    elif isinstance(target, ast.Attribute):
        t.cases(
            t.visit(target.value), lambda owner: records.assign_field(t, owner, target.attr, value)
        )
    elif isinstance(target, ast.Tuple | ast.List):
        t.cases(value, lambda items: _unpack(t, target.elts, items_of(t, items)))
    elif isinstance(target, ast.Subscript) and (owner := _owner_of_dict(t, target.value)):
        records.store(t, owner, t.visit(target.slice), value)
    else:
        raise Refusal(
            "Only variables and fields can be assigned to. Make the sequence anew, as in "
            "tuple(new if i == place else item for i, item in enumerate(old))."
        )


def _owner_of_dict(t: Tracer, node: ast.expr) -> Record | None:
    """Recognise `self.__dict__`, through which a `__setattr__` may store its value."""
    if isinstance(node, ast.Attribute) and node.attr == "__dict__":
        owner = t.visit(node.value)
        return owner if isinstance(owner, Record) else None
    return None


def _unpack(t: Tracer, targets: list[ast.expr], items: tuple[Value, ...]) -> None:
    for place, target in enumerate(targets):
        if isinstance(target, ast.Starred) and len(items) >= len(targets) - 1:
            end = len(items) - (len(targets) - place - 1)
            items = (*items[:place], sequence(list, items[place:end]), *items[end:])
            targets = [*targets[:place], target.value, *targets[place + 1 :]]
    if len(items) != len(targets):
        hint = " A query's rows are tuples, even of one: write `(pos,)`." if len(items) == 1 else ""
        raise Mistake(f"It unpacks {len(items)} values into {len(targets)} names.{hint}")
    for target, item in zip(targets, items, strict=True):
        assign(t, target, item)


def _assignment(t: Tracer, node: ast.Assign | ast.AnnAssign) -> None:
    if node in t.frame.totals:
        t.frame.totals[node]()
    elif node.value is not None:
        value = t.visit(node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            assign(t, target, value)


def _augmented(t: Tracer, node: ast.AugAssign) -> None:
    target = node.target
    if node in t.frame.totals:
        t.frame.totals[node]()
    elif isinstance(target, ast.Attribute):
        owner = t.visit(target.value)
        old = t.cases(owner, lambda found: calls.attribute(t, found, target.attr))
        new = operate(t, node.op, old, t.visit(node.value), in_place=True)
        t.cases(owner, lambda found: records.assign_field(t, found, target.attr, new))
    else:
        new = operate(t, node.op, t.visit(target), t.visit(node.value), in_place=True)
        assign(t, target, new)


def _if(t: Tracer, node: ast.If) -> None:
    chain = [node]
    while len(rest := chain[-1].orelse) == 1 and isinstance(rest[0], ast.If):
        chain.append(rest[0])
    arms = [(partial(test, t, arm.test), partial(t.run, arm.body)) for arm in chain]
    t.first_of(arms, partial(t.run, rest))


def _return(t: Tracer, node: ast.Return) -> None:
    if t.frame.scope is not t.graph.scope:
        raise Refusal(
            "Returning from a loop over a query depends on the order of rows. "
            "Use .where(...).first(), or any()."
        )
    value = t.visit(node.value) if node.value else None
    t.frame.exits.append((t.graph.path, t.heap, value))
    raise Dead


def _continue(t: Tracer, node: ast.Continue) -> None:
    t.frame.continues[-1].append((t.graph.path, t.heap, None))
    raise Dead


def run_loop_body(t: Tracer, node: ast.For, item: Value) -> None:
    def body() -> None:
        assign(t, node.target, item)
        t.run(node.body)

    run_body(t, body)


def run_body(t: Tracer, body: Callable[[], None]) -> None:
    """Trace one turn of a loop, and rejoin the paths that left it by `continue`."""
    frame, entry, depth = t.frame, t.graph.path, len(t.frames)
    departures, exits = frame.departures(), list[Exit]()
    frame.continues.append(exits)
    try:
        body()
        exits.append((t.graph.path, t.heap, None))
    except Dead:
        del t.frames[depth:]
    finally:
        frame.continues.pop()
    t.rejoin(entry, exits, complete=frame.departures() == departures)


def _match(t: Tracer, node: ast.Match) -> None:
    subject = expanded(t, t.visit(node.subject))

    def applies(case: ast.match_case) -> Node:
        parts: list[Callable[[], Node]] = [
            partial(t.at, case.pattern, _bound, t, case.pattern, subject)
        ]
        if case.guard:
            parts.append(partial(test, t, case.guard))
        return t.short_circuit(parts, True)

    arms = [(partial(applies, case), partial(t.run, case.body)) for case in node.cases]
    t.first_of(arms, lambda: None)


def _bound(t: Tracer, pattern: ast.pattern, subject: Value) -> Node:
    """Match a pattern. Its names keep their old values unless all of it matches."""
    keys = [(t.frame, name) for name in sorted(assigned_names([pattern]))]
    before = {key: t.heap[key] for key in keys if key in t.heap}
    matched = _matches(t, pattern, subject)
    for key, old in before.items():
        if not isinstance(old, Poison):
            t.heap[key] = t.merge(matched, t.heap[key], old)
    return matched


def _matches(t: Tracer, pattern: ast.pattern, subject: Value) -> Node:
    g = t.graph
    if isinstance(pattern, ast.MatchValue):
        return equal(t, subject, t.visit(pattern.value))
    if isinstance(pattern, ast.MatchSingleton):
        value = None if pattern.value is None else g.const(pattern.value)
        return identical(t, subject, value)
    if isinstance(pattern, ast.MatchOr):
        options = [lambda p=p: _matches(t, p, subject) for p in pattern.patterns]
        return t.short_circuit(options, every=False)
    if isinstance(pattern, ast.MatchAs):
        if pattern.name:
            t.heap[t.frame, pattern.name] = subject
        return _matches(t, pattern.pattern, subject) if pattern.pattern else g.true
    if isinstance(pattern, ast.MatchSequence) and isinstance(subject, tuple | Stream):
        if not isinstance(subject, tuple) or family(subject) in (set, dict):
            return g.false
        t.require_standard(subject, "__iter__", "__len__")
        parts = pattern.patterns
        if not any(isinstance(part, ast.MatchStar) for part in parts):
            tests = [_matches(t, part, item) for part, item in zip(parts, subject, strict=False)]
            return (
                t.short_circuit([lambda x=x: x for x in tests], True)
                if len(parts) == len(subject)
                else g.false
            )
    raise Refusal("`match` takes literals, enum members, tuples of them, `|` and `_`. Use `if`.")


def _define(t: Tracer, node: ast.FunctionDef) -> None:
    if node.decorator_list:
        raise Refusal("A nested function cannot be decorated. Move it to the module.")
    t.heap[t.frame, node.name] = Closure(node, t.frame)


def _expression(t: Tracer, node: ast.Expr) -> None:
    if not isinstance(node.value, ast.Constant):  # a docstring, or `...`
        t.visit(node.value)


HANDLERS: dict[Any, Callable[..., Value]] = {
    ast.AST: _unsupported,
    ast.Assign: _assignment,
    ast.AnnAssign: _assignment,
    ast.AugAssign: _augmented,
    ast.If: _if,
    ast.Return: _return,
    ast.Continue: _continue,
    ast.Match: _match,
    ast.FunctionDef: _define,
    ast.Expr: _expression,
    ast.Pass: lambda t, node: None,
}
