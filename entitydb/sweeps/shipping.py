"""Take a game to workers that share neither this process's memory nor its files.

A GAME file travels as its text. An `App` travels as its systems and types, with the source that
the compiler needs, so the script or notebook that made it is never run again. Functions that
measure or stop a run travel in the same way.
"""

import io
import linecache
import marshal
import os
import pickle
import pkgutil
import socket
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import MISSING, dataclass, field, fields
from enum import Enum
from types import CodeType
from typing import Any

import cloudpickle

from entitydb.app import App, definition_of
from entitydb.errors import EntityDBError, InvalidValue, NotFound
from entitydb.games import Code, find_game, pin_source, run_game
from entitydb.schema.components import declared
from entitydb.schema.interop.notebook import latest
from entitydb.schema.tables import Table
from entitydb.schema.values import shown
from entitydb.sweeps.fingerprint import Fingerprint, fingerprint, listed
from entitydb.sweeps.observations import Observations

_LOADING = ContextVar("loading", default=False)
_LOCK = threading.Lock()
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_KEPT = 4  # games, in a worker that serves one sweep after another


@dataclass(frozen=True)
class Loaded:
    """A game in a worker. `ended` is set once its sweep is over, if that runs in this process."""

    app: App
    observations: Observations
    doubts: list[str] = field(default_factory=list)  # what may differ from the sweep's own game
    ended: threading.Event = field(default_factory=threading.Event)


# By the parcel's token: the games of this process's own sweeps, and those that it was sent.
_OWN: dict[str, Loaded] = {}
_RECEIVED: dict[str, Loaded] = {}


@dataclass(frozen=True, repr=False)
class Parcel:
    """A game on its way to a worker."""

    token: str
    code: Code | None  # of a game that is not an `App`
    contents: bytes | str  # the observations, and any `App`. Text says why they cannot be sent.
    fingerprint: Fingerprint
    asked: Fingerprint  # of the observations

    def unpack(self) -> Loaded:
        """Give the game, which is loaded once in each process."""
        if own := _OWN.get(self.token):
            return own
        with _LOCK:
            if self.token not in _RECEIVED:
                _RECEIVED[self.token] = self._load()
                for token in list(_RECEIVED)[:-_KEPT]:
                    del _RECEIVED[token]
            return _RECEIVED[self.token]

    def check_packed(self) -> bytes:
        if isinstance(self.contents, str):
            raise InvalidValue(self.contents)
        return self.contents

    def _load(self) -> Loaded:
        contents, worker = self.check_packed(), f"The worker on {socket.gethostname()}"
        try:
            with _loading():
                app = run_game(self.code) if self.code else None  # a function may name its types
                arguments, observations = _unpickle(contents)
                app = app or App(**arguments)
                found, asked = fingerprint(app), observations.fingerprint(app)
        except (ImportError, NotFound) as error:
            cause = str(error).partition(". ")[0].rstrip(".")
            raise NotFound(
                f"{worker} cannot load the game: {cause}. Only the game's own file is sent, so "
                "install the modules that it imports on every worker."
            ) from None
        if parts := found.changes_since(self.fingerprint) + asked.changes_since(self.asked):
            raise InvalidValue(
                f"{worker} has another version of the game, with a change in {listed(parts)}. Give "
                "it the same modules and restart it. No module-level value may vary between "
                "processes: seed any that is drawn at random, and use "
                "executor=ThreadPoolExecutor() if you change one after its module is imported."
            )
        return Loaded(app, observations, found.unlike(self.fingerprint))


class Game:
    """A game and what is asked of its worlds, in the process that drives the sweep."""

    def __init__(self, game: object, observations: Observations) -> None:
        if _LOADING.get():
            raise EntityDBError(
                "The game calls sweep while it is being loaded for one, which would never end. "
                "Put that call below `if __name__ == '__main__':`."
            )
        if not isinstance(game, App | str | os.PathLike):
            raise InvalidValue(f"A game is an App, a path or module:app, not {shown(game)}.")
        code = None
        with _loading():
            if not isinstance(game, App):
                code = find_game(os.fspath(game))
                game = run_game(code)
            self.fingerprint = fingerprint(game)
        self.app, self.observations, self._code = game, observations, code
        # All before any `setup` can change what they read.
        self.key, self._asked = observations.key(game), observations.fingerprint(game)
        self._packed = _packed(None if code else game, observations)

    @contextmanager
    def parcel(self) -> Iterator[Parcel]:
        """Pack the game. Until the block ends, threads of this process use the app itself."""
        parcel = Parcel(uuid.uuid4().hex, self._code, self._packed, self.fingerprint, self._asked)
        _OWN[parcel.token] = Loaded(self.app, self.observations)
        try:
            yield parcel
        finally:
            _OWN.pop(parcel.token).ended.set()


@contextmanager
def _loading() -> Iterator[None]:
    token = _LOADING.set(True)
    try:
        yield
    finally:
        _LOADING.reset(token)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles an app's systems and types, and notes the files that their code comes from."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.files: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            self.files.add(value.co_filename)
            return marshal.loads, (marshal.dumps(value),)  # cloudpickle would drop the file's name
        if isinstance(value, Table) and declared(value.cls) is value and _importable(value.cls):
            return declared, (value.cls,)  # a class has one table, known by identity
        if isinstance(value, Table):  # without its caches
            return object.__new__, (Table,), {f.name: getattr(value, f.name) for f in fields(value)}
        if value is MISSING:  # a copy would count as a field's default
            return pkgutil.resolve_name, ("dataclasses:MISSING",)
        if isinstance(value, type) and latest(value) is not value:  # its cell has run again
            return _itself, (latest(value),)
        if isinstance(value, Enum) and latest(type(value)) is not type(value):
            return getattr, (latest(type(value)), value.name)
        return super().reducer_override(value)


def _itself(value: object) -> object:
    return value


def _importable(cls: Any) -> bool:
    """Tell whether a class is pickled by name, as opposed to by value."""
    found: Any = None if cls.__module__ == "__main__" else sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    by_value = cls.__module__.partition(".")[0] in cloudpickle.list_registry_pickle_by_value()
    return found is cls and not by_value


def _packed(app: App | None, observations: Observations) -> bytes | str:
    """Pickle the two together, so that they share their classes. Text says why that failed."""
    pickler = _Pickler(buffer := io.BytesIO())
    what, remedy = "The App", "Put the game in a file and give its path"
    try:
        pickler.dump(app and _arguments(app))
        what, remedy = "A measure or until", "Have the function make that object itself"
        pickler.dump(observations)
    except Exception as error:  # any object may refuse, in its own way
        return (
            f"{what} cannot be sent to another process: {str(error).rstrip('.')}. {remedy}, or "
            "use executor=ThreadPoolExecutor()."
        )
    ours = os.path.dirname(os.path.dirname(__file__)) + os.sep
    files = (f for f in pickler.files if not f.startswith(ours) or f"{os.sep}_examples" in f)
    sources = {file: text for file in files if (text := "".join(linecache.getlines(file)))}
    return pickle.dumps((_PYTHON if pickler.files else None, sources, buffer.getvalue()))


def _arguments(app: App) -> dict[str, Any]:
    definition = definition_of(app)
    return {
        "systems": definition.systems,
        "components": [table.cls for table in definition.tables if table.public],
        "resources": list(definition.resources.values()),
        "setup": latest(definition.setup),
        "phases": definition.phases,
        "dt": definition.dt,
        "migrations": definition.migrations,
    }


def _unpickle(contents: bytes) -> tuple[dict[str, Any], Observations]:
    python, sources, pickled = pickle.loads(contents)
    if python not in (None, _PYTHON):  # its bytecode could crash this one
        raise InvalidValue(
            f"A worker has Python {_PYTHON}, and the sweep's code comes from {python}. Use one "
            "version."
        )
    for file, text in sources.items():
        pin_source(file, text)
    unpickler = pickle.Unpickler(io.BytesIO(pickled))
    return unpickler.load(), unpickler.load()
