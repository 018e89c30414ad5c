"""How a refusal reaches the user: as a CompileError that points at their code."""

import ast
from types import CodeType, TracebackType

from entitydb.compiler.ir.nodes import Refusal
from entitydb.errors import CompileError


class Mistake(Refusal):
    """Code that would fail as Python too, so that running it as Python is no way out."""


def quoted(node: ast.AST) -> str:
    """Give the first line of a piece of source, cut to a length that suits a message."""
    lines = ast.unparse(node).strip().splitlines()
    text = next(line for line in lines if not line.startswith("@")).rstrip(":")
    return text if len(text) < 80 else text[:76] + " ..."


def compile_error(code: CodeType, node: ast.AST, message: str) -> CompileError:
    """Make an error whose traceback ends at a piece of the function with this code."""
    error = CompileError(f"{code.co_filename}:{getattr(node, 'lineno', 0)}: {message}")
    # Only running code can make a traceback, so raise from a statement that has the node's place.
    statement = ast.copy_location(ast.Raise(ast.Name("error", ast.Load())), node)
    if isinstance(node, ast.stmt) and node.end_lineno != node.lineno:
        statement.end_lineno, statement.end_col_offset = node.lineno, node.col_offset
    module = ast.fix_missing_locations(ast.Module([statement], []))
    raiser = compile(module, code.co_filename, "exec").replace(co_name=code.co_name)
    try:
        exec(raiser, {"error": error})
    except CompileError:
        error.__context__ = None
    return error


class ShortTraceback:
    """A `with` block that drops the library's own frames from a CompileError's traceback."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if not isinstance(error, CompileError):
            return
        kept = []
        while traceback:
            if not traceback.tb_frame.f_globals.get("__name__", "").startswith("entitydb."):
                kept.append(traceback)
            traceback = traceback.tb_next
        for entry in reversed(kept):
            traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
        error.__traceback__ = traceback
