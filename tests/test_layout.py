"""Imports go one way, in the order of the README's map of the code."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
MAP = (ROOT / "README.md").read_text(encoding="utf-8").partition("| Part | Holds |")[2]
ROWS = re.findall(r"^\| (`.*?`) \|", MAP.partition("\n\n")[0], re.MULTILINE)
LEVELS = {part: level for level, row in enumerate(ROWS) for part in re.findall(r"\w+", row)}
FILES = [path for path in ROOT.glob("entitydb/**/*.py") if path.name != "__main__.py"]


def part_of(path):
    return path.relative_to(ROOT).parts[1].removesuffix(".py")


def modules_imported_by(path):
    """Give each module of entitydb that a file imports, even inside a function."""
    source = path.read_text(encoding="utf-8")
    for line in re.findall(r"^ *((?:from|import) entitydb\b[\w.]*)", source, re.MULTILINE):
        yield line.split()[1].split(".")[1:] or ["__init__"]


def test_the_map_has_every_part():
    assert set(LEVELS) == set(map(part_of, FILES))


def test_each_part_imports_only_from_those_below_it():
    pairs = {
        (part_of(path), module[0])
        for path in FILES
        for module in modules_imported_by(path)
        if module[:2] != ["compiler", "ir"]  # which imports only the schema
    }
    assert [(a, b) for a, b in sorted(pairs) if a != b and LEVELS[b] >= LEVELS[a]] == []


def test_only_databases_imports_the_code_of_one_database():
    own = (["databases", "sqlite"], ["databases", "postgresql"])
    users = {part_of(p) for p in FILES for module in modules_imported_by(p) if module[:2] in own}
    assert users == {"databases"}
