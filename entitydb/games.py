"""Find the `App` that a GAME names (a file, `module:app` or an example), and read saves by it."""

import hashlib
import importlib
import io
import linecache
import os
import sys
from collections.abc import Iterable
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from entitydb.app import App, stepper_for
from entitydb.bundled import bundled
from entitydb.errors import InvalidValue, NotFound, SchemaError
from entitydb.history.stores import open_existing
from entitydb.schema.tables import Table
from entitydb.storage.differences import differences
from entitydb.storage.opening import closing_on_error
from entitydb.storage.reader import Reader
from entitydb.storage.store import Store
from entitydb.world.world import World

_ORDER = "The arguments go in the order GAME SAVE."


class Code(NamedTuple):
    """A game, found but not yet run. That of a file is whole, so another machine can run it."""

    place: str  # as the user wrote it
    name: str  # of the app, or empty
    file: str | None = None  # None for a module
    source: bytes = b""


def examples() -> dict[str, Path]:
    """Give the file of each bundled example, by name."""
    files = sorted(bundled("examples").glob("*.py"))
    return {path.stem: path for path in files if "\napp = App(" in path.read_text("utf-8")}


def load_game(game: str) -> App:
    """Execute a game's code and give its app. Exceptions from that code pass through unchanged."""
    return run_game(find_game(game))


def find_game(game: str) -> Code:
    if "://" in game:  # not echoed: it may hold a password
        raise InvalidValue(f"GAME is a URL, but must be Python code. {_ORDER}")
    place, _, name = game.rpartition(":")
    if not (place and name.isidentifier()) or os.path.isfile(game):
        place, name = game, ""
    if os.path.isfile(place):
        return _read_file(place, name, Path(place))
    if place in examples():
        return _read_file(place, name, examples()[place])
    if name and not place.endswith(".py") and all(map(str.isidentifier, place.split("."))):
        return Code(place, name)
    raise NotFound(
        f"There is no game at {place}. Give a Python file, module:app, "
        f"or a bundled example: {', '.join(examples())}."
    )


def run_game(code: Code) -> App:
    module = _import(code.place) if code.file is None else _run_file(code.file, code.source)
    return _app_in(module, code.place, code.name)


def pin_source(file: str, text: str) -> None:
    """Make the compiler and tracebacks see this text, whatever is on the disk now or later."""
    linecache.cache[file] = (len(text), None, io.StringIO(text).readlines(), file)


def open_unchanged(app: App, save: str, python: bool = False) -> World:
    """Open a save read-only with an app's rules. `app.open` would create what the save lacks."""
    with closing_on_error(open_existing(save)) as store, store.transaction(write=False):
        stepper = stepper_for(app, store, python)
        check_types(store, stepper.tables)
    return World(Reader(store), stepper)


def check_types(store: Store, tables: Iterable[Table]) -> None:
    """Refuse a save in which one of a game's types differs from the code."""
    saved = store.catalog.tables
    found: list[str] = []
    for table in tables:
        if table.public and table.name in saved:
            found += differences(saved[table.name], table)
        elif table.public:
            found += [f"{old} is now {table.name}" for old in table.renamed_from if old in saved]
    if found:
        listed = "".join(f"\n  - {difference}" for difference in found)
        raise SchemaError(
            f"The save {store.db.label} does not match the code:{listed}\nUse the code "
            "that wrote it, or upgrade a fork with entitydb run GAME FORK --ticks 0."
        )


def _read_file(place: str, name: str, path: Path) -> Code:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InvalidValue(f"Cannot read {path}: {error.strerror}.") from None
    if b"\0" in source:
        raise InvalidValue(f"{path} is not a Python file. {_ORDER}")
    return Code(place, name, str(path.resolve()), source)


def _run_file(file: str, source: bytes) -> ModuleType:
    path, program = Path(file), compile(source, file, "exec", dont_inherit=True)
    # Not the file's own name: a game called random.py must not replace the library's module.
    module = ModuleType(f"game_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = file
    sys.modules[module.__name__] = module  # dataclasses and pickle look classes up there
    _search(path.parent)
    pin_source(file, decode_source(source))
    exec(program, vars(module))
    return module


def _import(name: str) -> ModuleType:
    _search(Path.cwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # the game exists, and one of its own imports failed
        raise NotFound(
            f"There is no module named {name!r}. Install it, or run from the folder that holds it."
        ) from None


def _search(folder: Path) -> None:
    """Let a game import its neighbours, which must not hide the modules that entitydb needs."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()


def _app_in(module: ModuleType, place: str, name: str) -> App:
    apps = {key: value for key, value in vars(module).items() if isinstance(value, App)}
    if (name or "app") in apps:
        return apps[name or "app"]
    if not apps:
        raise NotFound(f"{place} has no App. Add a line such as: app = App(systems=[...])")
    if not name and len(apps) == 1:
        return next(iter(apps.values()))
    raise NotFound(
        f"{place} has no App named {name or 'app'!r}. Put one of these after a colon: "
        f"{', '.join(apps)}."
    )
