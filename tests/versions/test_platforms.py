"""The library loads, and the tests start, on a system that is not POSIX."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
POSIX_IMPORT = re.compile(r"^(import|from) (curses|fcntl|grp|pty|pwd|resource|termios|tty)\b", re.M)


def test_no_file_needs_a_module_that_windows_lacks_in_order_to_load():
    folders = ["benchmarks", "entitydb", "examples", "migrations", "tests"]
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    assert [path for path in files if POSIX_IMPORT.search(path.read_text("utf-8"))] == []
