"""Write the revision that the differences between a save and the code call for."""

import json
import pprint
import secrets
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from entitydb.databases import Target
from entitydb.databases.text import quote, string
from entitydb.errors import SchemaError
from entitydb.migration import revisions
from entitydb.migration.comparison import Comparison, Problem, compare_all
from entitydb.migration.editor import Editor
from entitydb.migration.upgrading import migrating, run_revisions
from entitydb.schema.tables import Column, Table

Moves = dict[tuple[str, str], list[Column]]  # by source and target, as the target declares them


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
    """Find the fields that one component has lost and another has gained."""
    gained: list[tuple[str, Column]] = []
    for c in comparisons:
        if c.declared.role == "component" and not c.declared.is_enum:
            new = [p.declared for p in c.problems if p.kind == "unfilled" and p.declared]
            new += [column for column, _ in c.additions] if c.saved else c.declared.columns
            gained += [(c.declared.name, column) for column in new]
    moves: Moves = {}
    for c in comparisons:
        for lost in [p.saved for p in c.problems if p.kind == "dropped" and p.saved]:
            takers = [
                (t, new) for t, new in gained if (new.name, new.kind) == (lost.name, lost.kind)
            ]
            if len(takers) == 1 and c.declared.role == "component":
                gained.remove(takers[0])
                moves.setdefault((c.declared.name, takers[0][0]), []).append(takers[0][1])
    return moves


def _moved(moves: Moves, table: str, side: int) -> set[str]:
    return {
        column.name for key, columns in moves.items() if key[side] == table for column in columns
    }


def _shapes(comparisons: Sequence[Comparison], moves: Moves) -> list[Table]:
    """Give the types that the operations touch, as they must be beforehand."""
    shapes = []
    for c in comparisons:
        arriving = _moved(moves, c.declared.name, 1)
        if c.problems or arriving:
            later = arriving | _undescribed(c) | {p.maybe_now for p in c.problems}
            columns = tuple(column for column in c.outcome.columns if column.name not in later)
            shapes.append(replace(c.outcome, columns=columns, space=()))
    return shapes


def _undescribed(comparison: Comparison) -> set[str]:
    """Name the optional fields whose default only the code knows, and would be None in a shape."""
    troubled = {p.saved.name for p in comparison.problems if p.saved}
    return {
        c.name
        for c in comparison.declared.columns
        if c.optional and c.default is None and c.make_default and c.make_default() is not None
    } - troubled


def _expect(table: Table) -> str:
    text = pprint.pformat(table.describe(), width=84, sort_dicts=False)
    return f"ops.expect(\n{textwrap.indent(text, '    ')}\n)"


def _calls(comparisons: Sequence[Comparison], moves: Moves) -> list[str]:
    """Order the operations so that each expression can still read the fields that are to go."""
    early, late = [], []
    for c in comparisons:
        name = c.declared.name
        moved = _moved(moves, name, 0) | _moved(moves, name, 1)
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
    members = f"Literal[{', '.join(map(_text, column.members))}]"
    name = {"enum": members, "entity": "Entity"}.get(column.kind, column.kind)
    return name + " | None" * column.optional


def _guess(problem: Problem) -> str:
    """Suggest the SQL for a conversion, where one reading is natural on both databases."""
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
        ("str", "enum"): name,
    }.get((was.kind, now.kind), name if was.kind == now.kind else None)
    lost = [member for member in was.members if member not in now.members]
    if value is None or ((lost or was.optional > now.optional) and now.default is None):
        return "..."
    default = string(now.default) if isinstance(now.default, str) else repr(now.default)
    if lost:
        value = (
            f"CASE WHEN {name} IN ({', '.join(map(string, lost))}) THEN {default} ELSE {name} END"
        )
    return _text(f"coalesce({value}, {default})" if was.optional > now.optional else value)
