"""Make ticks. Each is one transaction."""

import copy
import json
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from entitydb.compiler.frontend.source import NoSource
from entitydb.databases import STRICTEST, clauses
from entitydb.databases.dialect import Dialect
from entitydb.databases.tally import Tally
from entitydb.errors import EntityDBError, InvalidValue, SaveError, SchemaError, TickError, blamed
from entitydb.history import takeover
from entitydb.runtime.compiled import Compiled
from entitydb.runtime.context import Context
from entitydb.runtime.endless import limiting_turns
from entitydb.runtime.interpreted import UserCodeFailed, run_python
from entitydb.runtime.listeners import Listeners
from entitydb.runtime.profile import Profile
from entitydb.runtime.sql_format import commented
from entitydb.runtime.tracebacks import game_line
from entitydb.runtime.turns.run import run_turns
from entitydb.schema.systems import System
from entitydb.schema.tables import ID, Table
from entitydb.schema.values import Row
from entitydb.storage import discards, unique, writes
from entitydb.storage.reader import Reader
from entitydb.storage.relations import highest_key, live
from entitydb.storage.store import Store
from entitydb.storage.user_sql import statements

# Python's own words. Query has no __len__, as list(query) would call it and run each lambda twice.
_NO_LENGTH = "Query' has no len()"


class Rule:
    """A system with its compiled form, if it has one."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.compiled: Compiled | None = None
        if system.function and system.has_entity and not (system.python or system.renders):
            try:
                compiled = Compiled(system)
                compiled.plan(STRICTEST)  # finds what is too large for SQL
                self.compiled = compiled
            except NoSource as missing:
                self._warn(missing)

    def _warn(self, missing: NoSource) -> None:
        warnings.warn(
            f"System {self.system.name!r} runs as Python, row by row: {missing.explanation()}",
            stacklevel=2,
        )

    def run(self, context: Context, python: bool) -> None:
        if self.compiled and not python:
            try:
                self.compiled.run(context)
                return
            except NoSource as missing:  # a helper was replaced; no statement has run yet
                self._warn(missing)
        with limiting_turns(self.compiled.program.graph) if self.compiled else nullcontext():
            (run_turns if self.system.turns else run_python)(self.system, context)

    @property
    def is_python(self) -> bool:
        return bool(self.system.function and not self.compiled)

    @property
    def tables(self) -> list[Table]:
        return self.system.tables + (self.compiled.program.tables if self.compiled else [])

    def explain(
        self, dialect: Dialect, python: bool = False, on: Store | None = None, tree: bool = False
    ) -> str:
        """Give the system's SQL; `on` a save, as it would run there, with the query plans."""
        system = self.system
        if system.statement is not None:
            sql = statements.prepare(dialect, system.statement, _SAMPLE_CLOCK)
            plan = commented(on.db.query_plan(sql.as_write(on.db), sql.params)) if on else ""
            return f"{sql.text};{plan}"
        if self.compiled and not python:
            with suppress(NoSource):
                return self.compiled.explain(dialect, on, tree)
        if system.renders:
            return "-- draws, as Python"
        unit = "event" if system.event else "entity" if system.has_entity else "tick"
        return f"-- runs as Python, once per {unit}{', in turns' if system.turns else ''}"


_SAMPLE_CLOCK = {"tick": 0, "dt": 0.0, "time": 0.0}
_UNMEASURED = nullcontext()


def _last_key(store: Store, table: Table) -> int:
    return store.db.scalar(highest_key(table)) or 0


def _allowed(system: System, context: Context) -> bool:
    try:
        return context.allows(system)
    except EntityDBError:
        raise
    except Exception as error:
        raise UserCodeFailed(error, None) from error


def _save_cursors(store: Store, cursors: Mapping[str, Any]) -> None:
    text = json.dumps(cursors, sort_keys=True) if cursors else "{}"
    if text != store.clock.cursors:
        store.set_clock(cursors=text)


@dataclass(frozen=True)
class Stepper:
    """An app's rules, at work on one save."""

    store: Store
    rules: Sequence[Rule]
    tables: Sequence[Table]
    resources: Mapping[Table, Row]  # starting values
    dt: float
    python: bool
    renew: Callable[["Stepper"], "Stepper"] | None = None  # in a notebook, where rules change
    profile: Profile | None = None
    listeners: Listeners = field(default_factory=Listeners)

    def for_store(self, store: Store) -> "Stepper":
        return replace(self, store=store, listeners=Listeners())

    @property
    def systems(self) -> list[System]:
        return [rule.system for rule in self.rules]

    @cached_property
    def _stepping(self) -> list[Rule]:
        return [rule for rule in self.rules if not rule.system.renders]

    @cached_property
    def _is_all_compiled(self) -> bool:
        return not self.python and all(rule.compiled for rule in self._stepping)

    @cached_property
    def _followers(self) -> dict[str, Table]:
        """The event handlers and change filters, whose read positions are kept between ticks."""
        systems = [rule.system for rule in self.rules]
        handlers = {system.name: system.event for system in systems if system.event}
        return handlers | {watch.name: watch for system in systems for watch in system.watches}

    def adopt(self) -> None:
        """Give the save what the rules need and it lacks."""
        store = self.store
        with store.transaction(write=True):
            store.ensure([*self.tables, *self.resources])
            store.install()
            for table, row in self.resources.items():
                if not store.count(table):
                    writes.set_resource(store, table, row)
            self._enrol()

    def _enrol(self) -> dict[str, Any]:
        """A system that is new to the save sees every row as added, and no earlier event."""
        store = self.store
        cursors: dict[str, Any] = json.loads(store.clock.cursors)
        for name, table in self._followers.items():
            if cursors.get(name, [None])[0] == table.name:
                continue
            cursors[name] = [table.name, _last_key(store, table) if table.role == "event" else 0]
            if table.source and table.on in ("added", "changed"):
                ids = sa.select(clauses.table(table.source, ID))
                store.db.run(clauses.InsertRows(live(table), ids, skips_existing=True))
        _save_cursors(store, cursors)
        return cursors

    def step(self, world: Any, dt: float | None) -> None:
        store, dt = self.store, self.dt if dt is None else dt
        if store.writing_here and store.clock.stepping:
            raise InvalidValue("A system cannot call step: the world is already in a tick.")
        last_tick, store.db.tally = store.db.tally, Tally()
        try:
            with self._measuring(None):
                self._tick(world, dt, last_tick)
        except TickError as error:
            if error.entity is None and type(error.__cause__) is InvalidValue:
                error.entity = self._find_entity(error.system, world, dt)
            raise
        store.between_ticks()

    def _find_entity(self, failed: str, world: Any, dt: float) -> int | None:
        """A constraint does not say which row broke it, so try the system as Python, and undo that.

        The systems before it run again too, which only those in SQL can do unnoticed.
        """
        place = [rule.system.name for rule in self._stepping].index(failed)
        *earlier, last = self._stepping[: place + 1]
        if self.python or not last.compiled or any(rule.is_python for rule in earlier):
            return None
        last = copy.copy(last)
        last.compiled = None
        trial = replace(self, rules=[*earlier, last], profile=None)
        try:
            with self.store.transaction(write=True, savepoint=True):
                trial._tick(world, dt, Tally())
                raise InvalidValue("The system fails only when compiled.")
        except EntityDBError as error:
            return error.entity if isinstance(error, TickError) else None

    def _measuring(self, system: str | None) -> AbstractContextManager[None]:
        return self.profile.measuring(self.store.db, system) if self.profile else _UNMEASURED

    def _tick(self, world: Any, dt: float, last_tick: Tally) -> None:
        store = self.store
        with store.transaction(write=True, savepoint=True):
            store.advance_generation()
            store.clock_changed = False  # it is about to be written anyway
            saved = self._enrol() if self._followers or store.clock.cursors != "{}" else {}
            cursors = {name: saved[name] for name in self._followers}
            store.recorder.begin_tick()
            clock = store.clock
            if not math.isfinite(clock.time + dt):
                raise InvalidValue(f"A dt of {dt} would make the time infinite.")
            store.set_clock(tick=clock.tick + 1, stepping=1, dt=dt, time=clock.time + dt)
            store.save_clock()
            context = Context(Reader(store), world)
            context.exact = self.profile is not None
            context.discarded = discarded = discards.Discarded(saved)
            if self._is_all_compiled and (taken := takeover.tables_to_take(store, last_tick)):
                context.taken_over = taken
                with takeover.taken_over(store, taken):
                    self._run_all(context, cursors)
            else:
                self._run_all(context, cursors)
            context.due.send_rest()
            if discarded.keys:
                cursors |= discarded.unpassed(store, cursors)
            _save_cursors(store, cursors)
            self.listeners.collect(store, discarded)
            store.recorder.end_tick()
            store.set_clock(stepping=0)
            store.save_clock()  # triggers read it, and an enclosing transaction may write on

    def _run_all(self, context: Context, cursors: dict[str, Any]) -> None:
        run = self._run_measured if self.profile else self._run_guarded
        for rule in self._stepping:
            if context.tick.number % rule.system.every == 0:
                run(rule, context, cursors)
            context.due.send(rule.system.name)  # even if it did not run

    def _run_measured(self, rule: Rule, context: Context, cursors: dict[str, Any]) -> None:
        with self._measuring(rule.system.name):
            self._run_guarded(rule, context, cursors)

    def _run_guarded(self, rule: Rule, context: Context, cursors: dict[str, Any]) -> None:
        name, tick = rule.system.name, context.tick.number
        try:
            if rule.system.run_if is None or _allowed(rule.system, context):
                self._run(rule, context, cursors)
        except UserCodeFailed as failed:
            error, on = failed.error, f" on entity {failed.entity}" if failed.entity else ""
            if isinstance(error, SaveError) and not isinstance(error, SchemaError):
                raise error from None
            cause = f"{game_line(error)}{type(error).__name__}: {error}".rstrip(".")
            if cause.endswith(_NO_LENGTH):
                cause += ". Count a query with .count()"
            message = f"System {name!r} failed{on} in tick {tick}, which was undone. {cause}."
            raise TickError(message, name, tick, error, failed.entity) from error
        except EntityDBError as error:
            if isinstance(error, SaveError) and not isinstance(error, SchemaError):
                raise
            cause = str(error).rstrip(".")
            message = f"System {name!r} failed in tick {tick}, which was undone: {cause}."
            raise TickError(message, name, tick, entity=blamed(error)) from error

    def _run(self, rule: Rule, context: Context, cursors: dict[str, Any]) -> None:
        system, store = rule.system, self.store
        context.system, context.round = system.name, 0
        if system.event:
            context.events = cursors[system.name][1], _last_key(store, system.event)
            cursors[system.name] = [system.event.name, max(context.events)]
        store.running = system.name
        context.due.send(system.name)  # only now, as a handler meets its own events at its next run
        if system.statement is not None:
            clock = {"tick": context.tick.number, "dt": context.tick.dt, "time": context.tick.time}
            statements.write(store, statements.prepare(store.dialect, system.statement, clock))
            context.resources.clear()
        elif not system.event or context.events[0] < context.events[1]:
            if system.event and (keys := context.discarded.of(system.event)):
                with discards.hidden(store, system.event, keys):
                    rule.run(context, self.python)
            else:
                rule.run(context, self.python)
        unique.check(store)
        store.writes += 1
        for watch in system.watches:  # last, so that its own writes leave no mark
            store.db.run(clauses.emptying(watch.name))
