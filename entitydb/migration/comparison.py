"""Compare a declared type with the saved one: what can be changed safely, and what cannot."""

import difflib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from entitydb.compiler.ir.operations import Op
from entitydb.databases.text import quote, string
from entitydb.migration.editor import Draft, Editor, count_rows
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import to_stored
from entitydb.storage.differences import role_name
from entitydb.storage.store import Store

_WIDER = {("int", "float"), ("entity", "int"), ("enum", "str")}


@dataclass(frozen=True)
class Problem:
    """A change that could lose or invent data, and so needs a revision."""

    kind: Literal["dropped", "narrowed", "unfilled", "role", "outdated"]
    text: str
    saved: Column | None = None
    declared: Column | None = None
    maybe_now: str | None = None  # the new field that a dropped one looks like


@dataclass
class Comparison:
    declared: Table
    saved: Table | None
    renames: dict[str, str] = field(default_factory=dict)
    updates: list[tuple[Column, Column]] = field(default_factory=list)  # saved, and as it will be
    additions: list[tuple[Column, Any]] = field(default_factory=list)  # with the stored default
    problems: list[Problem] = field(default_factory=list)
    displaces: Table | None = None  # an unused table that has the name to rename to

    @property
    def alters(self) -> bool:
        return bool(self.renames or self.updates or self.additions or self.respaced)

    @property
    def respaced(self) -> bool:
        assert self.saved
        return self.saved.space != self.declared.space and not self.problems

    @property
    def outcome(self) -> Table:
        """The saved type after the safe changes."""
        if self.saved is None:
            return self.declared
        changed = {old.name: new for old, new in self.updates}
        columns = [
            replace(
                changed.get(self.renames.get(c.name, c.name), c),
                name=self.renames.get(c.name, c.name),
                renamed_from=c.renamed_from + (c.name,) * (c.name in self.renames),
            )
            for c in self.saved.columns
        ]
        former = {*self.saved.renamed_from, self.saved.name} - {self.declared.name}
        columns += [column for column, _ in self.additions]
        name, space = self.declared.name, () if self.problems else self.declared.space
        return replace(
            self.saved, name=name, columns=tuple(columns), space=space, renamed_from=tuple(former)
        )


def compare_all(store: Store, tables: Sequence[Table]) -> list[Comparison]:
    """Match each declared type with a saved one, by its name or a former name."""
    saved = {t.name: t for t in store.catalog if t.public and t.role != "entities"}
    declared = [table for table in dict.fromkeys(tables) if table.public]
    matches: dict[str, Table | None] = {}
    displaced: dict[str, Table] = {}
    for table in declared:  # renames first, as a new type may take over the old name
        former = [name for name in table.renamed_from if name in saved]
        if former and table.name in saved and _renamed_too_late(store, saved, declared, table):
            displaced[table.name] = saved.pop(table.name)
        if former and table.name not in saved:
            matches[table.name] = saved.pop(former[0])
    matches |= {t.name: saved.pop(t.name, None) for t in declared if t.name not in matches}
    found = []
    for table in declared:
        found.append(comparison := compare(store, matches[table.name], table))
        comparison.displaces = displaced.get(table.name)
        newer = [other.name for other in saved.values() if table.name in other.renamed_from]
        if newer and comparison.saved is None:
            text = f"{table.name} has been renamed {newer[0]} in the save, by newer code"
            comparison.problems.append(Problem("outdated", text))
    return found


def _renamed_too_late(
    store: Store, saved: dict[str, Table], declared: Sequence[Table], table: Table
) -> bool:
    """Tell whether `renamed_from` came after a run that made the new name an empty table."""
    made = saved[table.name]
    left = set(table.renamed_from) & set(saved) - {t.name for t in declared} - {*made.renamed_from}
    used = bool(left) and any(count_rows(store, made, "1 = 1"))
    if used:
        logging.getLogger("entitydb").warning(
            "%s is not renamed from %s: the save has used both. Copy the rows over with SQL, and "
            "remove renamed_from.",
            table.name,
            min(left),
        )
    return bool(left) and not used


def compare(store: Store, saved: Table | None, declared: Table) -> Comparison:
    result = Comparison(declared, saved)
    if saved is None:
        return result
    if (saved.role, saved.is_enum) != (declared.role, declared.is_enum):
        text = f"{saved.name} is saved as {role_name(saved)} but declared as {role_name(declared)}"
        result.problems.append(Problem("role", text))
        return result
    left = {column.name: column for column in saved.columns}
    pairs: dict[str, Column | None] = {}
    for column in declared.columns:
        former = [name for name in column.renamed_from if name in left]
        if former and column.name not in saved.names:
            result.renames[former[0]] = column.name
            pairs[column.name] = left.pop(former[0])
    pairs |= {c.name: left.pop(c.name, None) for c in declared.columns if c.name not in pairs}
    for column in declared.columns:
        if was := pairs[column.name]:
            _compare_field(store, result, was, column)
        else:
            _add_field(result, column)
    new = [column for column in declared.columns if pairs[column.name] is None]
    result.problems += [_dropped(declared.name, column, new) for column in left.values()]
    return result


def _add_field(result: Comparison, column: Column) -> None:
    table = result.declared
    if column.make_default:
        result.additions.append((column, to_stored(column, column.make_default(), table.label)))
    elif table.cls is None and (column.optional or column.default is not None):  # from a revision
        result.additions.append((column, column.default))
    else:
        text = f"{table.name}.{column.name} is new and has no default; give it one"
        result.problems.append(Problem("unfilled", text, declared=column))


def _dropped(table: str, column: Column, new: list[Column]) -> Problem:
    text = f"{table}.{column.name} is saved but not in the code"
    alike = [c.name for c in new if c.kind == column.kind or (column.kind, c.kind) in _WIDER]
    if older := [c.name for c in new if c.name in column.renamed_from]:
        return Problem("outdated", f"{text}, which still calls it {older[0]}", saved=column)
    for guess in difflib.get_close_matches(column.name, alike, n=1, cutoff=0):
        text += f"; if it is now {guess}, write field(renamed_from={json.dumps(column.name)}) there"
        return Problem("dropped", text, saved=column, maybe_now=guess)
    return Problem("dropped", text, saved=column)


def _compare_field(store: Store, result: Comparison, was: Column, now: Column) -> None:
    assert result.saved
    what, name, reason = f"{result.declared.name}.{now.name}", quote(was.name), None
    lost = [member for member in was.members if member not in now.members and now.kind == "enum"]
    if (was.kind != now.kind and (was.kind, now.kind) not in _WIDER) or was.optional > now.optional:
        reason = f"is saved as {was.type_name} but declared as {now.type_name}"
    elif (was.kind, now.kind) == ("int", "float"):
        if any(count_rows(store, result.saved, f"{name} NOT BETWEEN -{2**53} AND {2**53}")):
            reason = "holds integers that a float cannot hold exactly"
    elif used := [m for m in lost if any(count_rows(store, result.saved, f"{name} = {string(m)}"))]:
        reason = f"has lost {', '.join(used)}, which the save or its history uses"
    renamed = replace(was, name=now.name)
    if reason:
        result.problems.append(Problem("narrowed", f"{what} {reason}", renamed, now))
    elif renamed != now:
        result.updates.append((renamed, now))


def apply_safe(editor: Editor, comparison: Comparison) -> None:
    """Make the safe changes to a type that is saved."""
    saved, name = comparison.saved, comparison.declared.name
    assert saved
    if comparison.displaces:
        editor.drop_type(comparison.displaces)
    if saved.name != name:
        editor.rename_type(saved, name)
    elif not comparison.alters:  # a renamed type goes on, as its constraints bear its name
        return
    steps = editor.report.steps
    with editor.altering(name, renames=comparison.renames) as (draft,):
        steps += [f"rename {name}.{old} to {new}" for old, new in comparison.renames.items()]
        for was, now in comparison.updates:
            steps.append(f"{name}.{now.name}: {_update(draft, was, now)}")
        for column, value in comparison.additions:
            draft.add(column, value)
            steps.append(f"add {name}.{column.name} ({column.type_name})")
        if comparison.respaced and not comparison.renames:
            steps.append(f"{name}: change its space")
        if not comparison.problems:
            order = tuple(draft.table.column(column) for column in comparison.declared.names)
            draft.table = replace(draft.table, columns=order, space=comparison.declared.space)


def _update(draft: Draft, was: Column, now: Column) -> str:
    now = replace(now, renamed_from=draft.column(now.name).renamed_from)
    if (was.kind, now.kind) == ("int", "float"):
        draft.convert(now, draft.store.dialect.forms[Op.FLOAT].template.format(quote(now.name)))
    else:
        draft.redeclare(now.name, now)
    notes = [f"{was.type_name} becomes {now.type_name}"] * (was.type_name != now.type_name)
    notes += ["add an index" if now.index else "drop its index"] * (was.index != now.index)
    notes += [f"on_despawn becomes {now.on_despawn!r}"] * (was.on_despawn != now.on_despawn)
    return "; ".join(notes) or f"its default is now {now.default!r}"
