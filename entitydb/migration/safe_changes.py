"""Make the changes that a comparison has found to lose nothing."""

from dataclasses import replace

import sqlalchemy as sa

from entitydb.migration.alteration import Alteration, altering
from entitydb.migration.comparison import Comparison
from entitydb.migration.editor import Editor
from entitydb.migration.places import stored
from entitydb.schema.fields.tree import holders_of, steps_of
from entitydb.schema.tables import Column


def apply_safe(editor: Editor, comparison: Comparison) -> None:
    """Make the safe changes to a type that is saved."""
    saved, declared, name = comparison.saved, comparison.declared, comparison.declared.name
    assert saved
    if comparison.displaces:
        editor.drop_type(comparison.displaces)
    if saved.name != name:
        editor.rename_type(saved, name)
    elif not comparison.alters:  # a renamed type goes on, as its constraints bear its name
        return
    steps = editor.report.steps
    with altering(editor, name, renames=comparison.renames) as (alteration,):
        steps += [f"rename {name}.{old} to {new}" for old, new in comparison.renames.items()]
        for was, now in comparison.updates:
            _update(alteration, was, now)
            steps.append(f"{name}.{now.name}: {_describe_update(was, now)}")
        for column, value in comparison.additions:
            alteration.add(column, value)
            if value is not None:
                _leave_none_whole(alteration, comparison, column)
            steps.append(f"add {name}.{column.name} ({column.type_name})")
        if comparison.respaced and not comparison.renames:
            steps.append(f"{name}: change its space")
        if comparison.rekeyed:
            steps.append(f"{name}: unique becomes {', '.join(declared.unique) or 'nothing'}")
        if comparison.relinked:
            steps.append(f"{name} becomes {f'a {declared.link}' if declared.link else 'no'} Link")
        if not comparison.problems:
            alteration.table = replace(alteration.table, unique=declared.unique, link=declared.link)
            ordered = tuple(alteration.table.column(field) for field in declared.names)
            alteration.table = replace(alteration.table, columns=ordered, space=declared.space)


def _leave_none_whole(alteration: Alteration, comparison: Comparison, column: Column) -> None:
    """Take a new part's default back out of the rows where its value is None."""
    new = [added for added, _ in comparison.additions]
    for value in holders_of(comparison.declared.fields, column):
        saved = [c.name for c in value.columns if c not in new and c.name in alteration.table.names]
        if value.optional and saved:
            is_there = sa.or_(*(stored(name).is_not(None) for name in saved))
            alteration.fill(column, sa.case((is_there, stored(column.name))))


def _update(alteration: Alteration, was: Column, now: Column) -> None:
    now = replace(now, renamed_from=alteration.column(now.name).renamed_from)
    if was.path != now.path and now.optional:  # its parts may not have been None together
        alteration.unchecked.add(now.name)
    if (was.kind, now.kind) == ("int", "float"):
        as_float = sa.cast(stored(now.name), alteration.store.dialect.types["float"])
        alteration.convert(now, as_float)
    else:
        alteration.redeclare(now.name, now)


def _describe_update(was: Column, now: Column) -> str:
    notes = []
    if was.type_name != now.type_name:
        notes.append(f"{was.type_name} becomes {now.type_name}")
    if was.path != now.path:
        notes.append(f"it is now the field {'.'.join(steps_of(now))}")
    if was.index != now.index:
        notes.append("add an index" if now.index else "drop its index")
    if was.on_despawn != now.on_despawn:
        notes.append(f"on_despawn becomes {now.on_despawn!r}")
    return "; ".join(notes) or f"its default is now {now.default!r}"
