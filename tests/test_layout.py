"""The boundaries between the parts of the code, checked on their syntax trees."""

import ast
import re
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "entitydb"
FILES = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))
MAPPED = [file for file in FILES if file not in ("__main__.py", "compiler/__init__.py")]
MAP = ROOT / "docs" / "architecture.md"

ONE_DATABASE = ("databases/sqlite/", "databases/postgresql/")
PYTHON_EXECUTOR = ("interpreted", "kdtree", "matching", "queue", "snapshot")
MOST_FILES = 24

# A piece of SQL starts with a keyword and goes on, or has a subquery. Prose only mentions keywords.
SQL = re.compile(
    r"^[\s(]*(SELECT|INSERT|UPDATE|DELETE|WITH|VALUES|CREATE|DROP|ALTER|PRAGMA|SAVEPOINT|RELEASE"
    r"|FROM|WHERE|JOIN|CASE|ORDER BY|GROUP BY|ON CONFLICT)\s|\(SELECT\s"
)
WRITES_SQL = {
    "databases/base.py",  # transaction control
    "databases/compiler.py",  # how our own Core constructs are written
    "databases/dialect.py",  # the upsert that the databases share
    "databases/editor.py",  # DDL that Core has no form for
    "databases/operators.py",  # the operations that the databases spell alike
    "exchange/labels.py",  # a temporary dictionary on disk, which is no save
    "history/past_queries.py",  # puts CTEs around a user's own text
    "migration/drafting.py",  # expressions for a revision's file, which the user then edits
    "runtime/sql_format.py",  # lays SQL out for people
}


@cache
def nodes_of(file):
    return list(ast.walk(ast.parse((PACKAGE / file).read_text(encoding="utf-8"))))


def imports_of(file):
    """Give the dotted name of all that a file imports, even inside a function."""
    for node in nodes_of(file):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def is_within(name, package):
    return name == package or name.startswith(f"{package}.")


def module_of(file):
    return "entitydb." + file.removesuffix(".py").replace("/", ".")


def levels():
    """Give the row that each part has in the map. A part may import from earlier rows."""
    table = MAP.read_text(encoding="utf-8").partition("| Part | Holds |")[2].partition("\n\n")[0]
    first_cells = re.findall(r"^\| (`.*?`) \|", table, re.MULTILINE)
    return {
        part: level
        for level, cell in enumerate(first_cells)
        for part in re.findall(r"`(.*?)`", cell)
    }


def part_of(name):
    """Give the part that holds a module, or a name in one."""
    _, first, *rest = name.split(".")
    if first == "compiler":
        return f"compiler/{rest[0]}"
    return first if (PACKAGE / first).is_dir() or f"{first}.py" in FILES else "__init__"


def test_the_map_has_every_part():
    assert set(levels()) == {part_of(module_of(file)) for file in MAPPED}


def test_each_part_imports_only_from_those_before_it():
    level = levels()
    pairs = {
        (part_of(module_of(file)), part_of(name))
        for file in MAPPED
        for name in imports_of(file)
        if name.startswith("entitydb.")
    }
    assert [(a, b) for a, b in sorted(pairs) if a != b and level[b] >= level[a]] == []


def imports_from(package):
    """List what the modules of a package import, each beside the file that does so."""
    files = [file for file in FILES if is_within(module_of(file), f"entitydb.{package}")]
    assert files, f"There is no {package}"
    return [(file, name) for file in files for name in imports_of(file)]


def test_the_plan_knows_only_the_schema():
    allowed = ("entitydb.compiler.ir", "entitydb.schema", "entitydb.errors")
    assert [
        (file, name)
        for file, name in imports_from("compiler.ir")
        if name.startswith(("entitydb", "sqlalchemy"))
        and not any(is_within(name, package) for package in allowed)
    ] == []


@pytest.mark.parametrize(
    ("package", "banned"),
    [
        ("compiler.frontend", ["entitydb.databases", "sqlalchemy"]),
        ("compiler.planner", ["entitydb.databases", "sqlalchemy"]),
        ("compiler.sql", ["entitydb.compiler.frontend"]),
        # The Python executor is the oracle for compiled systems, so it must not share their plan.
        *(
            (f"runtime.{module}", ["entitydb.compiler.planner", "entitydb.compiler.sql"])
            for module in PYTHON_EXECUTOR
        ),
    ],
)
def test_a_package_knows_nothing_of(package, banned):
    found = imports_from(package)
    assert [(file, name) for file, name in found if any(is_within(name, b) for b in banned)] == []


def test_only_databases_imports_the_code_of_one_database():
    own = [module_of(folder.rstrip("/")) for folder in ONE_DATABASE]
    users = {
        part_of(module_of(file))
        for file in FILES
        for name in imports_of(file)
        if any(is_within(name, package) for package in own)
    }
    assert users == {"databases"}


def has_sql(file):
    texts = (node.value for node in nodes_of(file) if isinstance(node, ast.Constant))
    return any(isinstance(text, str) and SQL.search(text) for text in texts)


def test_sql_text_stands_only_in_the_package_of_one_database_and_a_few_files():
    assert {f for f in FILES if has_sql(f) and not f.startswith(ONE_DATABASE)} == WRITES_SQL


def test_the_outer_parts_know_nothing_of_the_layout_of_the_log():
    edges = ("app", "cli", "exchange", "games", "pictures", "sweeps", "viewer", "world")
    found = [pair for part in edges for pair in imports_from(part)]
    assert [(file, name) for file, name in found if is_within(name, "entitydb.history.log")] == []


def private_attributes(nodes, of_self):
    """Name the private attributes that some code uses: those of `self`, or those of others."""
    return {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute)
        and re.fullmatch(r"_[a-z_]*[a-z]", node.attr)
        and not node.attr.startswith("__")
        and of_self == (isinstance(node.value, ast.Name) and node.value.id == "self")
    }


def private_members(classes, home):
    """Name the private methods and attributes of some classes."""
    found = set()
    for file in FILES:
        for node in nodes_of(file) if file.startswith(home) else ():
            if isinstance(node, ast.ClassDef) and node.name in classes:
                found |= {item.name for item in node.body if isinstance(item, ast.FunctionDef)}
                found |= private_attributes(ast.walk(node), of_self=True)
    return {name for name in found if name.startswith("_")}


@pytest.mark.parametrize(
    ("classes", "home", "sample"),
    [({"World", "Reading"}, "world/", "_store"), ({"App"}, "app.py", "_schedule")],
    ids=["World", "App"],
)
def test_private_members_are_used_only_at_home(classes, home, sample):
    """Others call the functions of world/internals.py, and those that follow App in app.py."""
    members = private_members(classes, home)
    assert sample in members
    assert [
        (file, name)
        for file in FILES
        if not file.startswith(home)
        for name in sorted(members & private_attributes(nodes_of(file), of_self=False))
    ] == []


def test_no_folder_is_crowded():
    sources = [path for top in (PACKAGE, ROOT / "tests") for path in top.rglob("*.*")]
    sizes = Counter(path.parent for path in sources if path.parent.name != "__pycache__")
    assert {folder.name: size for folder, size in sizes.items() if size > MOST_FILES} == {}
