"""Find the syntax tree of a function or lambda.

A file may have been edited since it was imported. So its text is compiled again, and a definition
counts only if it gives the instructions that the function really has.
"""

import __future__

import ast
import dis
import inspect
import linecache
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda
Rewrite = Callable[[ast.Module, bytes], None] | None

_COMPREHENSIONS = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
_CALL_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR


class NoSource(Exception):
    """Python has no text for a function, as in a bare REPL or `python -c`."""

    def explanation(self) -> str:
        return (
            f"the source of {self} cannot be found. "
            "Define it in a file or a notebook to compile it."
        )


class ChangedSource(NoSource):
    """A function's file does not hold the code that was loaded."""

    def __init__(self, function: FunctionType) -> None:
        super().__init__(function.__qualname__)
        self.file = function.__code__.co_filename

    def explanation(self) -> str:
        return (
            f"the source of {self} in {self.file} is not the code that was loaded, as the file was "
            "edited or an import hook rewrote it. To compile an edited file, start Python again."
        )


def definition(function: FunctionType) -> Definition:
    """Give the tree of the code that a function runs, or raise NoSource."""
    code = function.__code__
    # Only a loader can read such a file, as in a zip. Python 3.15 warns if asked for a script's.
    if not os.path.exists(code.co_filename):
        linecache.lazycache(code.co_filename, function.__globals__)
    # pytest rewrites `assert` as it imports a test, and leaves its rewriter in the module.
    rewrite = getattr(function.__globals__.get("@pytest_ar"), "rewrite_asserts", None)
    try:
        return _verified(code, code.co_filename, rewrite)
    except NoSource:
        pass
    if not _definitions(_text(code.co_filename)):
        raise NoSource(function.__qualname__)
    raise ChangedSource(function)


def _text(file: str) -> str:
    return "".join(linecache.getlines(file))


@lru_cache(maxsize=1024)  # so that a running game can compile again after its files are edited
def _verified(code: CodeType, file: str, rewrite: Rewrite) -> Definition:
    for _ in range(2):
        text = _text(file)
        if twin := _recompiled(text, code, rewrite):
            found = [node for node in _definitions(text) if _fits(node, twin)]
            # Without columns, as under -X no_debug_ranges, nothing tells one line's lambdas apart.
            if len(found) == 1 or (found and _spans(twin)):
                # A lambda that holds another spans its instructions too; the innermost is meant.
                return max(found, key=lambda node: (node.lineno, node.col_offset))
        linecache.checkcache(file)
    raise NoSource


def _compile(source: str | ast.Module, flags: int) -> Any:
    """Give None for text that is not Python, such as a file in the middle of a merge."""
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings(action="ignore"):  # the import has already given them
        try:
            return compile(source, "<source>", "exec", flags, dont_inherit=True)
        except (SyntaxError, ValueError):
            return None


@lru_cache(maxsize=32)
def _tree(text: str) -> ast.Module:
    return _compile(text, ast.PyCF_ONLY_AST) or ast.Module([], [])


@lru_cache(maxsize=32)
def _definitions(text: str) -> list[Definition]:
    return [node for node in ast.walk(_tree(text)) if isinstance(node, Definition)]


@lru_cache(maxsize=32)
def _codes(text: str, flags: int, by_statement: bool, rewrite: Rewrite) -> list[CodeType]:
    units: list[str | ast.Module] = [text]
    if rewrite and (tree := _compile(text, ast.PyCF_ONLY_AST)):
        rewrite(tree, text.encode())
        units = [tree]
    if by_statement:
        units = [ast.Module([statement], []) for statement in _tree(text).body]
    modules = [_compile(unit, flags) for unit in units]
    return [code for module in modules if module for code in _nested(module)]


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _recompiled(text: str, code: CodeType, rewrite: Rewrite) -> CodeType | None:
    """Find what in a text compiles to the same instructions, even if its lines have moved."""
    flags, wanted = code.co_flags & __future__.annotations.compiler_flag, _behaviour(code)
    # IPython compiles each statement alone, which changes how calls on an imported name compile.
    for by_statement, hook in ((False, None), (False, rewrite), (True, None)):
        named = [c for c in _codes(text, flags, by_statement, hook) if c.co_name == code.co_name]
        named.sort(key=lambda other: abs(other.co_firstlineno - code.co_firstlineno))
        for other in named:
            if _behaviour(other) == wanted:
                return other
    return None


def _behaviour(value: object) -> object:
    """Reduce a code object, or a constant of one, to what decides how it runs."""
    if isinstance(value, CodeType):
        steps = [(step.opname, _behaviour(step.argval)) for step in dis.get_instructions(value)]
        counts = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount
        names = value.co_varnames, value.co_cellvars, value.co_freevars
        return counts, value.co_flags & _CALL_FLAGS, names, _keywords(value), steps
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    return repr(value)  # which tells 1 from 1.0 from True


def _keywords(code: CodeType) -> list[object]:
    """List the names of keyword arguments, which Python 3.11's `dis` leaves out."""
    steps = dis.get_instructions(code)
    return [code.co_consts[step.arg or 0] for step in steps if step.opname == "KW_NAMES"]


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
    whole = (node.lineno, node.col_offset)
    return all(start <= a and b <= end for a, b in _spans(code) if a != whole)


def _spans(code: CodeType) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    return [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]


def assigned_names(nodes: Sequence[ast.AST]) -> set[str]:
    """Name the variables that statements bind, leaving out those of nested scopes."""
    found: set[str] = set()
    pending: list[ast.AST] = list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.add(node.id)
        elif isinstance(node, ast.MatchAs | ast.FunctionDef) and node.name:
            found.add(node.name)
        if not isinstance(node, Definition | _COMPREHENSIONS):
            pending += ast.iter_child_nodes(node)
    return found
