"""Compare a declared type with the saved one: what can be changed safely, and what cannot."""

import difflib
import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import sqlalchemy as sa

from entitydb.databases.clauses import Constant, Element
from entitydb.migration.places import count_rows, stored
from entitydb.schema.fields.composites import class_default, part_at
from entitydb.schema.fields.tree import holders_of, steps_of
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import to_stored
from entitydb.storage.differences import role_name
from entitydb.storage.store import Store

_WIDER = {("int", "float"), ("entity", "int"), ("enum", "str"), ("flag", "int")}
_LARGEST_EXACT = 2**53  # a float holds every integer up to this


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
    """How a declared type differs from the saved one, if the save has it."""

    declared: Table
    saved: Table | None
    renames: dict[str, str] = field(default_factory=dict)
    updates: list[tuple[Column, Column]] = field(default_factory=list)  # saved, and as it will be
    additions: list[tuple[Column, Any]] = field(default_factory=list)  # with the stored default
    problems: list[Problem] = field(default_factory=list)
    displaces: Table | None = None  # an unused table that has the name to rename to

    @property
    def alters(self) -> bool:
        options = self.respaced or self.rekeyed or self.relinked
        return bool(self.renames or self.updates or self.additions or options)

    @property
    def relinked(self) -> bool:
        assert self.saved
        return self.saved.link != self.declared.link and not self.problems

    @property
    def rekeyed(self) -> bool:
        assert self.saved
        unique = tuple(self.renames.get(name, name) for name in self.saved.unique)
        return unique != self.declared.unique and not self.problems

    @property
    def respaced(self) -> bool:
        assert self.saved
        return self.saved.space != self.declared.space and not self.problems

    @property
    def outcome(self) -> Table:
        """The saved type after the safe changes."""
        if self.saved is None:
            return self.declared
        columns = [self._outcome_of(column) for column in self.saved.columns]
        columns += [column for column, _ in self.additions]
        return replace(
            self.saved,
            name=self.declared.name,
            columns=tuple(columns),
            space=() if self.problems else self.declared.space,
            unique=() if self.problems else self.declared.unique,
            link=None if self.problems else self.declared.link,
            renamed_from=tuple({*self.saved.renamed_from, self.saved.name} - {self.declared.name}),
        )

    def _outcome_of(self, saved: Column) -> Column:
        name, former_names = saved.name, saved.renamed_from
        if name in self.renames:
            name, former_names = self.renames[name], (*former_names, name)
        updated = {was.name: now for was, now in self.updates}
        return replace(updated.get(name, saved), name=name, renamed_from=former_names)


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
        comparison = compare(store, matches[table.name], table)
        comparison.displaces = displaced.get(table.name)
        newer = [other.name for other in saved.values() if table.name in other.renamed_from]
        if newer and comparison.saved is None:
            text = f"{table.name} has been renamed {newer[0]} in the save, by newer code"
            comparison.problems.append(Problem("outdated", text))
        found.append(comparison)
    return found


def _renamed_too_late(
    store: Store, saved: dict[str, Table], declared: Sequence[Table], table: Table
) -> bool:
    """Tell whether `renamed_from` came after a run that made the new name an empty table."""
    made = saved[table.name]
    unclaimed = saved.keys() - {t.name for t in declared} - set(made.renamed_from)
    former = unclaimed.intersection(table.renamed_from)
    if not former:
        return False
    if any(count_rows(store, made)):
        logging.getLogger("entitydb").warning(
            "%s is not renamed from %s: the save has used both. Copy the rows over with SQL, and "
            "remove renamed_from.",
            table.name,
            min(former),
        )
        return False
    return True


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
    kept = [column for column in declared.columns if pairs[column.name]]
    for column in declared.columns:
        if was := pairs[column.name]:
            _compare_field(store, result, was, column)
        else:
            _add_field(result, column, kept)
    new = [column for column in declared.columns if pairs[column.name] is None]
    result.problems += [_dropped(declared.name, column, new) for column in left.values()]
    return result


def _add_field(result: Comparison, column: Column, kept: Sequence[Column]) -> None:
    table = result.declared
    is_new_part = bool(column.path) and steps_of(column)[0] in {steps_of(c)[0] for c in kept}
    make = _default_of_part(table, column, kept) if is_new_part else column.make_default
    may_be_none = column.path.endswith("?") if is_new_part else column.optional
    if make:
        result.additions.append((column, to_stored(column, make(), table.label)))
    elif table.cls is None and (may_be_none or column.default is not None):  # from a revision
        result.additions.append((column, column.default))
    else:
        text = f"{table.name}.{column.name} is new and has no default; give it one"
        result.problems.append(Problem("unfilled", text, declared=column))


def _default_of_part(
    table: Table, column: Column, kept: Sequence[Column]
) -> Callable[[], Any] | None:
    """Find the default of a part that a saved value has gained: its class's, or its field's."""
    saved = [value for value in holders_of(table.fields, column) if {*value.columns} & {*kept}]
    if saved and (make := class_default(saved[-1].cls, steps_of(column)[len(saved)])):
        return lambda: part_at(make(), column, len(saved))
    if column.make_default and (column.make_default() is not None or column.path.endswith("?")):
        return column.make_default
    return None


def _dropped(table: str, column: Column, new: list[Column]) -> Problem:
    text = f"{table}.{column.name} is saved but not in the code"
    alike = [c.name for c in new if c.kind == column.kind or (column.kind, c.kind) in _WIDER]
    if older := [c.name for c in new if c.name in column.renamed_from]:
        return Problem("outdated", f"{text}, which still calls it {older[0]}", saved=column)
    if alike:
        (guess,) = difflib.get_close_matches(column.name, alike, n=1, cutoff=0)
        text += (
            f"; if it is now {guess}, {_renaming(column, next(c for c in new if c.name == guess))}"
        )
        return Problem("dropped", text, saved=column, maybe_now=guess)
    return Problem("dropped", text, saved=column)


def _renaming(was: Column, now: Column) -> str:
    (old, *old_part), (new, *new_part) = steps_of(was), steps_of(now)
    if not new_part:
        return f"write field(renamed_from={json.dumps(was.name)}) there"
    if old_part and old != new:
        return f"give {new} field(renamed_from={json.dumps(old)})"
    return f"give {new} field(renamed_from=(...)), with the saved name of each of its parts in turn"


def _compare_field(store: Store, result: Comparison, was: Column, now: Column) -> None:
    assert result.saved
    renamed = replace(was, name=now.name)
    if reason := _narrowing(store, result.saved, was, now):
        text = f"{result.declared.name}.{now.name} {reason}"
        result.problems.append(Problem("narrowed", text, renamed, now))
    elif renamed != now:
        result.updates.append((renamed, now))


def _narrowing(store: Store, saved: Table, was: Column, now: Column) -> str | None:
    """Say why a field's new type may not hold its saved values, if it may not."""
    wide_enough = was.kind == now.kind or (was.kind, now.kind) in _WIDER
    if not wide_enough or (was.optional and not now.optional):
        return f"is saved as {was.type_name} but declared as {now.type_name}"
    value = stored(was.name)
    if (was.kind, now.kind) == ("int", "float"):
        inexact = ~value.between(-_LARGEST_EXACT, _LARGEST_EXACT)
        if any(count_rows(store, saved, inexact)):
            return "holds integers that a float cannot hold exactly"
    if now.kind == "int" and now.members and (was.kind, was.members) != (now.kind, now.members):
        unlisted = value.not_in([Constant(int(member), "int") for member in now.members])
        if any(count_rows(store, saved, unlisted)):
            return f"holds numbers other than {', '.join(now.members)}, now or in its history"
    if now.kind in ("enum", "flag"):
        lost = [member for member in was.members if member not in now.members]
        if used := [m for m in lost if any(count_rows(store, saved, _uses(was, m)))]:
            return f"has lost {', '.join(used)}, which the save or its history uses"
    return None


def _uses(column: Column, member: str) -> Element:
    if column.kind == "enum":
        return stored(column.name) == Constant(member, "enum")
    bit = Constant(int(member.rpartition("=")[2]), "int")
    return sa.Grouping(stored(column.name).op("&")(bit)) == bit
