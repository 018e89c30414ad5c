"""What happens to a save when changed code opens it: its revisions, then the safe changes."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from entitydb.databases import Target
from entitydb.databases.clauses import Parameter
from entitydb.errors import SchemaError
from entitydb.history.stores import open_existing
from entitydb.migration import revisions
from entitydb.migration.comparison import Comparison, compare_all
from entitydb.migration.editor import Editor, Report
from entitydb.migration.safe_changes import apply_safe
from entitydb.schema.tables import Table
from entitydb.storage.opening import FORMAT, opening, saved_format
from entitydb.storage.relations import WORLD
from entitydb.storage.store import Store

log = logging.getLogger("entitydb")


def revision_ids(folder: Path | None) -> list[str]:
    return [script.revision for script in revisions.scripts(folder)]


def run_revisions(editor: Editor, folder: Path | None, stamp: bool = False) -> None:
    """Run the revisions that a save lacks, or with `stamp` only note that it has had them."""
    db = editor.db
    origin = json.loads(db.scalar(sa.select(WORLD.c.starting_values)))
    applied, known = origin.get("revisions", []), revisions.scripts(folder)
    if unknown := set(applied) - {script.revision for script in known}:
        raise SchemaError(
            f"The save {db.label} has had the revision {min(unknown)}, which this code lacks, and "
            "was left untouched. Use the newer code, or check the folder in App(migrations=...)."
        )
    pending = [script for script in known if script.revision not in applied]
    for script in pending:
        if stamp:
            editor.report.steps.append(f"count revision {Path(script.path).name} as done")
        else:
            revisions.run(editor, script)
    if pending:
        origin["revisions"] = applied + [script.revision for script in pending]
        update = sa.update(WORLD).values(starting_values=Parameter("text", "str"))
        db.run(update, {"text": json.dumps(origin)})


def upgrade(
    store: Store, tables: Sequence[Table], folder: Path | None, stamp: bool = False
) -> Report:
    """Bring a save into line with the code, or raise. Runs inside the transaction that opens it."""
    editor = Editor(store, tables)
    run_revisions(editor, folder, stamp)
    comparisons = compare_all(store, tables)
    _refuse_problems(store, comparisons)
    for comparison in sorted(comparisons, key=lambda c: c.saved is None):
        if comparison.saved:
            apply_safe(editor, comparison)
        else:
            editor.report.steps.append(
                f"add {comparison.declared.name}{_hint(store, comparison, comparisons)}"
            )
    editor.add_types([comparison.declared for comparison in comparisons])
    return editor.report


def announce(store: Store, report: Report) -> None:
    for step in report.steps:
        log.info("Migrated %s: %s", store.db.label, step)


def _hint(store: Store, new: Comparison, comparisons: Sequence[Comparison]) -> str:
    """Point out a saved type that the code has lost, if the new one has the very same fields."""
    claimed, table = {c.declared.name for c in comparisons}, new.declared
    for saved in store.catalog.of_role(table.role):
        if saved.public and saved.name not in claimed and saved.names == table.names != ():
            log.warning(
                "%s is new, and has the fields of the saved %s, which keeps its rows. To rename a "
                "type, give it renamed_from=%r before a save is opened.",
                table.label,
                saved.name,
                saved.name,
            )
            return f" (not a rename of {saved.name}, unless it says renamed_from={saved.name!r})"
    return ""


def _refuse_problems(store: Store, comparisons: Sequence[Comparison]) -> None:
    problems = [problem for comparison in comparisons for problem in comparison.problems]
    if not problems:
        return
    way = (
        "If the code is older than the save, use the newer code. Otherwise these changes could "
        "lose or invent data: write a revision for them with `entitydb revision GAME SAVE -m TEXT`."
    )
    if all(problem.kind == "outdated" for problem in problems):
        way = "Open it with the newer code."
    listed = "".join(f"\n  - {problem.text}" for problem in problems)
    raise SchemaError(
        f"The save {store.db.label} does not match the code, and was left untouched:{listed}\n{way}"
    )


class _Undo(Exception):
    """Rolls back the transaction of a migration that was only tried."""


@contextmanager
def migrating(target: Target, keep: bool) -> Iterator[Store]:
    """Open a save that exists for a block that changes it. Unless `keep`, all is then undone."""
    with closing(open_existing(target, writable=True)) as store, suppress(_Undo), opening(store):
        yield store
        if not keep:
            raise _Undo


def migrate(
    target: Target, tables: Sequence[Table], folder: Path | None, dry_run: bool, stamp: bool = False
) -> Report:
    """Upgrade a save that exists, without running anything."""
    with closing(open_existing(target)) as store, store.transaction(write=False, bare=True):
        found = saved_format(store.db)
    with migrating(target, keep=not dry_run) as store:
        report = upgrade(store, tables, folder, stamp)
    if found != FORMAT:
        step = f"upgrade format {found} to {FORMAT}, which earlier releases of entitydb refuse"
        report.steps.insert(0, step)
    return report
