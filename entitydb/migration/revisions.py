"""A game's folder of Alembic revisions. A save lists those that it has had."""

import os
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

from entitydb.bundled import bundled
from entitydb.errors import EntityDBError, SaveError, SchemaError
from entitydb.migration.editor import Editor
from entitydb.storage.opening import ALEMBIC_LOCK

if TYPE_CHECKING:
    from alembic.script import Script, ScriptDirectory

_EDITOR: ContextVar[Editor] = ContextVar("editor")


def current_editor() -> Editor:
    if (editor := _EDITOR.get(None)) is None:
        raise SchemaError("entitydb.ops works only in a revision that app.open or `migrate` runs.")
    return editor


def directory(folder: Path) -> "ScriptDirectory":
    from alembic.script import ScriptDirectory  # slow to import

    return ScriptDirectory(
        str(bundled("migrations")), version_locations=[str(folder)], messaging_opts={"quiet": True}
    )


def scripts(folder: Path | None) -> list["Script"]:
    """List a folder's revisions, oldest first. A folder that is not there yet has none."""
    if folder is None or not any(folder.glob("*.py")):
        return []
    from alembic.util import CommandError

    try:
        return list(directory(folder).walk_revisions())[::-1]
    except (CommandError, KeyError) as error:
        raise SchemaError(
            f"The revisions in {folder} cannot be put in order: {error}. Check that none is "
            "missing, and that the folder holds no other Python file."
        ) from None


def run(editor: Editor, script: "Script") -> None:
    from alembic.operations import Operations

    name = os.path.basename(script.path)
    editor.report.steps.append(f"run revision {name}")
    token = _EDITOR.set(editor)
    try:
        with ALEMBIC_LOCK, Operations.context(editor.op.get_context()), editor.db.translating():
            editor.store.advance_generation()
            editor.store.save_clock()
            script.module.upgrade()
    except EntityDBError as error:
        if isinstance(error, SaveError) and not isinstance(error, SchemaError):
            raise
        raise SchemaError(f"Revision {name} failed, and the save is untouched. {error}") from error
    finally:
        _EDITOR.reset(token)
