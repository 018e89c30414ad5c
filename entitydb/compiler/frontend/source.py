"""Find the syntax tree of a function or lambda."""

import ast
import linecache
from functools import lru_cache
from types import CodeType, FunctionType

Definition = ast.FunctionDef | ast.Lambda


class NoSource(Exception):
    """Python has no text for a function, as in a bare REPL or `python -c`."""


@lru_cache(maxsize=32)
def _definitions(text: str) -> list[Definition]:
    flags = ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        tree = compile(text, "<source>", "exec", flags, dont_inherit=True)
    except (SyntaxError, ValueError):
        return []
    return [node for node in ast.walk(tree) if isinstance(node, Definition)]


def definition(function: FunctionType) -> Definition:
    code = function.__code__
    for _ in range(2):
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        found = [node for node in _definitions(text) if _fits(node, code)]
        if found:
            # A lambda that holds another spans its instructions too; the innermost is meant.
            return max(found, key=lambda node: (node.lineno, node.col_offset))
        linecache.checkcache(code.co_filename)
    raise NoSource(function.__qualname__)


def _fits(node: Definition, code: CodeType) -> bool:
    """Match by position, which also tells apart two lambdas on one line."""
    names = [arg.arg for arg in (*node.args.posonlyargs, *node.args.args)]
    if tuple(names) != code.co_varnames[: code.co_argcount]:
        return False
    if isinstance(node, ast.FunctionDef):
        first = min([node.lineno, *(item.lineno for item in node.decorator_list)])
        return node.name == code.co_name and first == code.co_firstlineno
    if code.co_name != "<lambda>" or node.lineno != code.co_firstlineno:
        return False
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]
    whole = (node.lineno, node.col_offset)
    return all(start <= a and b <= end for a, b in spans if a != whole)


def assigned_names(nodes: list[ast.stmt]) -> set[str]:
    """Name the variables that statements bind, leaving out those of nested scopes."""
    found: set[str] = set()
    pending: list[ast.AST] = list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.add(node.id)
        elif isinstance(node, ast.MatchAs | ast.FunctionDef) and node.name:
            found.add(node.name)
        if not isinstance(node, Definition | ast.GeneratorExp | ast.ListComp):
            pending += ast.iter_child_nodes(node)
    return found
