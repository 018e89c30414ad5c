"""Find the `App` that a GAME argument names: a file, `module:app`, or a bundled example."""

import hashlib
import importlib
import linecache
import os
import sys
from pathlib import Path
from types import ModuleType

from entitydb import App
from entitydb.bundled import bundled
from entitydb.errors import InvalidValue, NotFound

_ORDER = "The arguments go in the order GAME SAVE."


def examples() -> dict[str, Path]:
    """Give the file of each bundled example, by name."""
    return {path.stem: path for path in sorted(bundled("examples").glob("[!_]*.py"))}


def load_game(game: str) -> App:
    """Execute a game's code and give its app. Exceptions from that code pass through unchanged."""
    if "://" in game:  # not echoed: it may hold a password
        raise InvalidValue(f"GAME is a URL, but must be Python code. {_ORDER}")
    place, _, name = game.rpartition(":")
    if not (place and name.isidentifier()) or os.path.isfile(game):
        place, name = game, ""
    if os.path.isfile(place):
        module = _run_file(Path(place))
    elif place in examples():
        module = _run_file(examples()[place])
    elif name and not place.endswith(".py") and all(map(str.isidentifier, place.split("."))):
        module = _import(place)
    else:
        raise NotFound(
            f"There is no game at {place}. Give a Python file, module:app, "
            f"or a bundled example: {', '.join(examples())}."
        )
    return _app_in(module, place, name)


def _run_file(path: Path) -> ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InvalidValue(f"Cannot read {path}: {error.strerror}.") from None
    if b"\0" in source:
        raise InvalidValue(f"{path} is not a Python file. {_ORDER}")
    path = path.resolve()
    # Not the file's own name: a game called random.py must not replace the library's module.
    module = ModuleType(f"game_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pickle look classes up there
    _search(path.parent)
    linecache.cache.pop(str(path), None)  # the compiler must see this text, not an earlier load's
    exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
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
