"""Write the revision that the differences between a save and the code call for."""

import json
import pprint
import secrets
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, NamedTuple

from entitydb.databases import Target
from entitydb.databases.text import quote, string
from entitydb.errors import SchemaError
from entitydb.migration import revisions
from entitydb.migration.comparison import Comparison, Problem, compare_all
from entitydb.migration.editor import Editor
from entitydb.migration.upgrading import migrating, run_revisions
from entitydb.schema.fields.scalars import TEXTUAL, flag_bits
from entitydb.schema.tables import Column, Table


class _Route(NamedTuple):
    """The two components between which fields move."""

    source: str
    target: str


Moves = dict[_Route, list[Column]]  # the fields, as the target declares them


def write_revision(
    target: Target, tables: Sequence[Table], folder: Path, message: str
) -> tuple[Path, list[str]]:
    """Give the new file, and the operations in it. The save is not changed."""
    with migrating(target, keep=False) as store:
        run_revisions(Editor(store, tables), folder)
        comparisons = compare_all(store, tables)
    if old := [p.text for c in comparisons for p in c.problems if p.kind == "outdated"]:
        raise SchemaError(f"The code is older than the save: {old[0]}. Use the newer code.")
    moves = _moves(comparisons)
    calls = _calls(comparisons, moves)
    shapes = [_expect(table) for table in _shapes(comparisons, moves)]
    folder.mkdir(parents=True, exist_ok=True)
    known = revisions.scripts(folder)
    directory = revisions.directory(folder)
    heads: Any = tuple(sorted(directory.get_heads()))  # several, after a merge of branches
    script = directory.generate_revision(
        f"{len(known) + 1:03}_{secrets.token_hex(2)}",
        " ".join(message.replace("\\", "/").replace('"', "'").split()),
        head=heads or "base",
        version_path=str(folder),
        calls=textwrap.indent("\n".join(calls), "    "),
        shapes=textwrap.indent("\n".join(shapes), "    "),
    )
    assert script
    # Python would trust this cache over an edit made within the second that kept the file's size.
    Path(cache_from_source(script.path)).unlink(missing_ok=True)
    return Path(script.path), calls


def _moves(comparisons: Sequence[Comparison]) -> Moves:
    """Find the fields that one component has lost and exactly one other has gained."""
    components = [c for c in comparisons if c.declared.role == "component"]
    gained = [(c.declared.name, column) for c in components for column in _gained(c)]
    moves: Moves = {}
    for c in components:
        for lost in [p.saved for p in c.problems if p.kind == "dropped" and p.saved]:
            matches = [
                (t, new) for t, new in gained if (new.name, new.kind) == (lost.name, lost.kind)
            ]
            if len(matches) == 1:
                target, column = matches[0]
                gained.remove((target, column))
                moves.setdefault(_Route(c.declared.name, target), []).append(column)
    return moves


def _gained(comparison: Comparison) -> list[Column]:
    """List the new fields of a component that could have come from another."""
    if comparison.declared.is_enum:
        return []
    if comparison.saved is None:
        return list(comparison.declared.columns)
    unfilled = [p.declared for p in comparison.problems if p.kind == "unfilled" and p.declared]
    return unfilled + [column for column, _ in comparison.additions]


def _leaving(moves: Moves, table: str) -> set[str]:
    return {column.name for route in moves if route.source == table for column in moves[route]}


def _arriving(moves: Moves, table: str) -> set[str]:
    return {column.name for route in moves if route.target == table for column in moves[route]}


def _shapes(comparisons: Sequence[Comparison], moves: Moves) -> list[Table]:
    """Give the types that the operations touch, as they must be beforehand."""
    shapes = []
    for c in comparisons:
        arriving = _arriving(moves, c.declared.name)
        if c.problems or arriving:
            later = arriving | _undescribed(c) | {p.maybe_now for p in c.problems}
            columns = tuple(column for column in c.outcome.columns if column.name not in later)
            shapes.append(replace(c.outcome, columns=columns, space=(), unique=(), link=None))
    return shapes


def _undescribed(comparison: Comparison) -> set[str]:
    """Name the fields and new parts whose default only the code knows, and a shape would not."""
    troubled = {p.saved.name for p in comparison.problems if p.saved}
    return {
        c.name
        for c in comparison.declared.columns
        if c.optional and c.default is None and c.make_default and c.make_default() is not None
    }.union(c.name for c, _ in comparison.additions if c.path) - troubled


def _expect(table: Table) -> str:
    text = pprint.pformat(table.describe(), width=84, sort_dicts=False)
    return f"ops.expect(\n{textwrap.indent(text, '    ')}\n)"


def _calls(comparisons: Sequence[Comparison], moves: Moves) -> list[str]:
    """Order the operations so that each expression can still read the fields that are to go."""
    early, late = [], []
    for c in comparisons:
        name = c.declared.name
        moved = _leaving(moves, name) | _arriving(moves, name)
        for problem in c.problems:
            column = problem.declared or problem.saved
            if column is None:
                late.append(f"ops.drop_type({_text(name)})  # loses its rows")
            elif problem.kind == "dropped" and column.name not in moved:
                note = "loses its values"
                if problem.maybe_now:
                    note += f"; if it is now {problem.maybe_now}, use renamed_from instead"
                late.append(f"ops.drop_field({_text(name)}, {_text(column.name)})  # {note}")
            elif column.name not in moved:
                call = "fill_field" if problem.kind == "unfilled" else "convert_field"
                what = f"{_text(name)}, {_text(column.name)}, {_annotation(column)}"
                early.append(f"ops.{call}({what}, using={_guess(problem)})")
    for (source, target), columns in moves.items():
        defaults = {c.name: c.default for c in columns if c.default is not None and not c.is_json}
        rest = f", defaults={defaults!r}" if defaults else ""
        fields = json.dumps([column.name for column in columns], ensure_ascii=False)
        early.append(f"ops.move_fields({_text(source)}, {_text(target)}, {fields}{rest})")
    return early + late


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if '"' not in text else repr(text)


def _annotation(column: Column) -> str:
    name = {"entity": "Entity", "uuid": "UUID"}.get(column.kind, column.kind)
    if column.kind == "flag":
        name = f'Flag("Flags", {json.dumps(flag_bits(column), ensure_ascii=False)})'
    elif column.members:
        members = column.members if column.kind == "int" else map(_text, column.members)
        name = f"Literal[{', '.join(members)}]"
    return f"{name} | None" if column.optional else name


def _moved_bits(was: Column, now: Column) -> str:
    """Give each flag its new bit, and clear those that are gone."""
    name, new = quote(was.name), flag_bits(now)
    terms = [
        f"({name} & {bit}) / {bit} * {new[flag]}"
        for flag, bit in flag_bits(was).items()
        if flag in new
    ]
    return " + ".join(terms) or f"{name} * 0"


def _guess(problem: Problem) -> str:
    """Suggest the SQL for a conversion, where one reading is natural on both databases.

    It is text for the user to edit, and so is not built with Core.
    """
    was, now = problem.saved, problem.declared
    if was is None or now is None:
        return "..."
    name = quote(was.name)
    value = {
        ("float", "int"): f"CAST(floor({name} + 0.5) AS BIGINT)",
        ("int", "float"): f"CAST({name} AS DOUBLE PRECISION)",
        ("int", "str"): f"CAST({name} AS TEXT)",
        ("int", "bool"): f"{name} <> 0",
        ("bool", "int"): f"CASE WHEN {name} THEN 1 WHEN NOT {name} THEN 0 END",
        ("int", "entity"): name,
        ("int", "flag"): name,
        **{("str", kind): name for kind in ("enum", *TEXTUAL)},
        **{(kind, "str"): f"CAST({name} AS TEXT)" for kind in ("date", "uuid")},
        ("date", "datetime"): f"{name} || ' 00:00:00'",
    }.get((was.kind, now.kind), name if was.kind == now.kind else None)
    lost = [member for member in was.members if member not in now.members]
    loses_none = was.optional and not now.optional
    if lost and now.kind == "flag":
        return _text(_moved_bits(was, now))
    if now.kind == "int" and now.members:
        return "..."
    if value is None or ((lost or loses_none) and now.default is None):
        return "..."
    default = string(now.default) if isinstance(now.default, str) else repr(now.default)
    if lost:
        value = (
            f"CASE WHEN {name} IN ({', '.join(map(string, lost))}) THEN {default} ELSE {name} END"
        )
    return _text(f"coalesce({value}, {default})" if loses_none else value)
