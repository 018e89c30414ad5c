"""The library loads, and the tests start, on a system that is not POSIX."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]
NOT_ON_WINDOWS = {"curses", "fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}


def imported_on_loading(path):
    for statement in ast.parse(path.read_bytes()).body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            yield statement.module


def test_no_file_needs_a_module_that_windows_lacks_in_order_to_load():
    folders = ["benchmarks", "entitydb", "examples", "migrations", "tests"]
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    assert [path for path in files if NOT_ON_WINDOWS & set(imported_on_loading(path))] == []
