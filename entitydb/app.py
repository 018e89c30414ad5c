"""An app holds the rules of a game, and opens worlds that follow them."""

import copy
import inspect
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from entitydb.compiler.frontend.refusals import ShortTraceback
from entitydb.databases import DEFAULT, Target, dialect_named
from entitydb.databases.dialect import Dialect
from entitydb.databases.host import Place
from entitydb.errors import DeclarationError, InvalidValue
from entitydb.history.stores import open_target
from entitydb.migration.editor import Report
from entitydb.migration.upgrading import announce, revision_ids, upgrade
from entitydb.runtime.schedule import PHASES, ordered
from entitydb.runtime.stepper import Rule, Stepper
from entitydb.schema.annotations import caller_names
from entitydb.schema.components import declared, table_of, table_of_value
from entitydb.schema.display import clipped, counted, html_table
from entitydb.schema.interop.notebook import latest, namespace
from entitydb.schema.interop.redefinition import current_system, current_table
from entitydb.schema.systems import System
from entitydb.schema.tables import Table
from entitydb.schema.values import Row, encode, real_number, shown, whole_number
from entitydb.storage.differences import differences
from entitydb.storage.opening import closing_on_error, opening, start_world, starting_values
from entitydb.storage.reader import Reader
from entitydb.storage.store import Store
from entitydb.world.timeline import KEEP, checked_interval
from entitydb.world.world import World, find_rule


def _many(values: Any, what: str) -> list[Any]:
    if isinstance(values, str | type) or not isinstance(values, Iterable):
        raise DeclarationError(f"{what} takes a list, not {shown(values)}. Write {what}=[...].")
    return list(values)


def _beside_caller(folder: str | os.PathLike[str]) -> Path:
    """Take a relative path from the game's own file, so that it works from any directory."""
    if not isinstance(folder, str | os.PathLike):
        raise DeclarationError(f"migrations takes the path of a folder, not {shown(folder)}.")
    return Path(caller_names().get("__file__", "game.py")).absolute().parent / folder


class App:
    """Systems, types and starting values. Building one compiles its systems."""

    def __init__(
        self,
        systems: Iterable[System] = (),
        *,
        components: Iterable[type] = (),
        resources: Iterable[object] = (),
        plugins: Iterable[Callable[["App"], object]] = (),
        setup: Callable[[World], object] | None = None,
        phases: Iterable[str] = PHASES,
        dt: float = 1.0,
        migrations: str | os.PathLike[str] | None = None,
    ) -> None:
        self._phases = tuple(_many(phases, "phases"))
        if len(set(self._phases)) < len(self._phases) or not (setup is None or callable(setup)):
            raise DeclarationError("phases must all differ, and setup must be a function.")
        self._dt = real_number(dt, "dt")
        self._setup = setup
        self._migrations = None if migrations is None else _beside_caller(migrations)
        self._rules: dict[str, Rule] = {}
        self._tables: dict[str, Table] = {}
        self._resources: dict[Table, Any] = {}
        self._plugins: list[object] = []
        for cls in _many(components, "components"):
            self.add_component(cls)
        with ShortTraceback():
            for system in _many(systems, "systems"):
                self.add_system(system)
            for plugin in _many(plugins, "plugins"):
                self.add_plugin(plugin)
        for value in _many(resources, "resources"):  # last, so they override a plugin's
            self.add_resource(value)
        self._schedule()

    def add_system(self, system: System) -> None:
        """Compile a system, and list it after those that the app has."""
        if not isinstance(system, System):
            name = getattr(system, "__name__", shown(system))
            raise DeclarationError(f"{name} is not a system. Decorate it with @system.")
        system, known = current_system(system), self._rules.get(system.name)
        self._follow_types()
        rerun = known and namespace() and current_system(known.system).function is system.function
        if known and not (rerun or _redefines(system.function, known.system.function)):
            raise DeclarationError(
                f"The app has two systems named {system.name!r}. Drop one, or pass name=."
            )
        with ShortTraceback():
            rule = Rule(system)
        for table in rule.tables:
            self._learn(table)
        self._rules[system.name] = rule

    def add_component(self, cls: type) -> None:
        """Declare a component, resource or event type that no system names."""
        try:
            self._learn(declared(cls) or table_of(cls))
        except InvalidValue as error:
            raise DeclarationError(str(error)) from None

    def add_resource(self, value: object) -> None:
        """Give a resource the value that new worlds start with."""
        if isinstance(value, type):
            self.add_component(value)
            return
        table = table_of_value(value, "resource")
        encode(table, value)
        self._learn(table)
        self._resources[table] = value

    def add_plugin(self, plugin: Callable[["App"], object]) -> None:
        """Call a function with this app, unless it has been added before."""
        if not callable(plugin):
            raise DeclarationError(
                f"A plugin is a function that takes the app, not {shown(plugin)}."
            )
        if plugin not in self._plugins:
            self._plugins.append(plugin)
            plugin(self)

    def _learn(self, table: Table) -> None:
        known = self._tables.get(table.name)
        if known and known.cls is not table.cls:
            if not _redefines(table.cls, known.cls):
                raise DeclarationError(
                    f"Two types, {known.label} and {table.label}, would share the table "
                    f"{table.name!r}. Give one of them name=."
                )
            if found := differences(known, table):
                raise DeclarationError(
                    f"{table.label} was defined twice, and the app uses both: {found[0]}. "
                    "Define the systems that use it again."
                )
        self._tables[table.name] = table

    def _follow_types(self) -> None:
        """In a notebook, take up the newest definition of each type."""
        if not namespace():
            return
        for table in self._resources:
            if differences(table, current_table(table)):
                raise DeclarationError(
                    f"{table.label} has changed since the App was given its value. Run the cell "
                    "that builds the App again."
                )
        tables = [current_table(table) for table in self._tables.values() if table.public]
        private = [table for rule in self._rules.values() for table in rule.tables if table.source]
        self._tables = {table.name: table for table in (*tables, *private)}
        self._resources = {current_table(t): value for t, value in self._resources.items()}

    def _follow_notebook(self) -> None:
        """Take up the newest definition of each system and type."""
        for name, rule in self._rules.items():
            if (system := current_system(rule.system)) is not rule.system:
                self._rules[name] = rule = Rule(system)
                self._tables = {table.name: table for table in rule.tables} | self._tables
        self._follow_types()

    def _renewed(self, stepper: Stepper) -> Stepper:
        """Give an open world the rules as they now stand."""
        rules = self._schedule()
        if rules == stepper.rules:
            return stepper
        tables = list(self._tables.values())
        return replace(stepper, rules=rules, tables=tables, resources=self._starting_rows())

    def _schedule(self) -> list[Rule]:
        self._follow_notebook()
        systems = [rule.system for rule in self._rules.values()]
        return [self._rules[system.name] for system in ordered(systems, self._phases)]

    def _starting_resources(self) -> dict[Table, Any]:
        """Give each resource's starting value: the app's own, or else its defaults."""
        defaults = {
            table: table.cls()
            for table in self._tables.values()
            if table.role == "resource" and table.cls and all(c.make_default for c in table.columns)
        }
        return defaults | self._resources

    def _starting_rows(self) -> dict[Table, Row]:
        return {table: encode(table, value) for table, value in self._starting_resources().items()}

    def __repr__(self) -> str:
        size, names = counted(len(self._rules), "system"), clipped(", ".join(self._rules), 500)
        return f"<App with {size}: {names}>" if names else f"<App with {size}>"

    def _repr_html_(self) -> str:
        rules = self._schedule()
        title = f"App with {counted(len(rules), 'system')}"
        return html_table(
            title, ("system", "runs as", "uses"), map(_summary, rules), len(rules), most=60
        )

    def explain(self, system: System | str | None = None, *, database: str = DEFAULT) -> str:
        """Give the SQL of one system, or of all in order, with no save."""
        return explanation(self, system, dialect_named(database))

    def open(
        self,
        target: Target | sa.Engine = ":memory:",
        *,
        seed: int | None = None,
        record_every: int | None = KEEP,
        resources: Iterable[object] = (),
        python: bool = False,
        schema: str | None = None,
    ) -> World:
        """Create a world at a path, a URL or an engine's database, or resume the one there.

        `seed` (0), `record_every` (1) and `resources` are starting values: a resume may omit or
        repeat them. `python=True` runs every system as Python.
        """
        start: dict[str, Any] = {} if seed is None else {"seed": whole_number(seed, "seed")}
        if record_every is not KEEP:
            start["record_every"] = checked_interval(record_every)
        values = {
            table_of_value(value, "resource"): value for value in _many(resources, "resources")
        }
        rules = self._schedule()
        given = {table: encode(table, value) for table, value in values.items()}
        rows = self._starting_rows() | given
        store = open_target(Place(target, schema))
        renew = self._renewed if namespace() else None
        stepper = Stepper(store, rules, list(self._tables.values()), rows, self._dt, python, renew)
        world = World(Reader(store), stepper)
        report = Report()
        with closing_on_error(store), opening(store) as new:
            if new:
                start = {"seed": 0, "record_every": 1} | start
                origin = {"seed": start["seed"], "resources": _fields(rows)}
                noted = json.dumps(origin | {"revisions": revision_ids(self._migrations)})
                start_world(store, start["seed"], self._dt, start["record_every"], noted)
                store.recorder.begin_set_up()
            else:
                report = upgrade(store, [*self._tables.values(), *given], self._migrations)
                _check_start(store, start, given)
            stepper.adopt()
            if new and self._setup:
                latest(self._setup)(world)
            if new:
                store.recorder.end_set_up()
        with closing_on_error(store):
            store.db.host.opened()
        announce(store, report)
        return world


# The command line and sweeps reach an app through the functions below, which add no public name.


@dataclass(frozen=True)
class Definition:
    """What an app was given, by its arguments, its plugins and its `add_` methods."""

    systems: list[System]  # in the order that they were added
    tables: list[Table]
    resources: dict[Table, Any]
    setup: Callable[[World], object] | None
    phases: tuple[str, ...]
    dt: float
    migrations: Path | None


def definition_of(app: App) -> Definition:
    return Definition(
        systems=[rule.system for rule in app._rules.values()],
        tables=list(app._tables.values()),
        resources=dict(app._resources),
        setup=app._setup,
        phases=app._phases,
        dt=app._dt,
        migrations=app._migrations,
    )


def schedule_of(app: App) -> list[Rule]:
    """List the rules in running order. In a notebook, first take up the newest definitions."""
    return app._schedule()


def starting_resources(app: App) -> dict[Table, Any]:
    """Give the value that each resource has in a new world, before `setup`."""
    return app._starting_resources()


def with_setup(app: App, setup: Callable[[World], object] | None) -> App:
    """Give an app that differs only in how it sets up a new world."""
    twin = copy.copy(app)
    twin._setup = setup
    return twin


def stepper_for(app: App, store: Store, python: bool) -> Stepper:
    """Put an app's rules to work on an open save, without changing the save."""
    rules = app._schedule()
    return Stepper(store, rules, list(app._tables.values()), app._starting_rows(), app._dt, python)


def explanation(
    app: App,
    system: System | str | None,
    dialect: Dialect,
    on: Store | None = None,
    tree: bool = False,
) -> str:
    """Give `Rule.explain` of one system, or of all in order, each under its name."""
    rules = app._schedule()
    if system is not None:
        return find_rule(rules, system).explain(dialect, on=on, tree=tree)
    return "\n\n".join(
        f"-- {rule.system.name}\n{rule.explain(dialect, on=on, tree=tree)}" for rule in rules
    )


def _summary(rule: Rule) -> Row:
    uses = dict.fromkeys(table.label for table in rule.tables if table.cls)
    return rule.system.name, _runs_as(rule), ", ".join(uses)


def _runs_as(rule: Rule) -> str:
    if rule.compiled or not rule.system.function:
        return "SQL"
    return "drawing" if rule.system.renders else "Python"


def _redefines(new: Any, old: Any) -> bool:
    """Tell whether a definition is a notebook cell's second run, and so replaces the first."""
    if new is None or old is None or new is old:
        return False
    same = (new.__module__, new.__qualname__) == (old.__module__, old.__qualname__)
    if inspect.ismethod(new):  # of another object, in a script
        return same and bool(namespace())
    if inspect.isfunction(new):
        return same and new.__module__ == "__main__" and "<locals>" not in new.__qualname__
    return same


def _fields(rows: dict[Table, Row]) -> dict[str, dict[str, Any]]:
    return {
        table.name: {
            n: v.hex() if isinstance(v, bytes) else v for n, v in zip(table.names, row, strict=True)
        }
        for table, row in rows.items()
    }


def _check_start(store: Store, start: dict[str, Any], resources: dict[Table, Row]) -> None:
    noted = json.loads(starting_values(store))
    saved = {"seed": (store.clock.seed, noted["seed"]), "record_every": (store.record_every,)}
    for name, value in start.items():
        if value not in saved[name]:
            raise InvalidValue(
                f"{store.db.label} was started with {name}={saved[name][0]}, not {value}. Omit "
                f"{name} to resume, or change it in a copy: world.fork(target, {name}={value}), "
                "or `entitydb fork`."
            )
    for name, fields in _fields(resources).items():
        was = noted["resources"].get(name, fields)
        if changed := [field for field, value in fields.items() if was.get(field, value) != value]:
            raise InvalidValue(
                f"{store.db.label} was started with {name}.{changed[0]} = {was[changed[0]]!r}, not "
                f"{fields[changed[0]]!r}. Omit it to resume, and change it with world.set_resource."
            )
