"""What a worker does: bring one world to the last tick, and measure it.

It is safe to do again at any time, even while another worker is at the same run.
"""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from entitydb.app import App, definition_of, with_setup
from entitydb.databases import clauses
from entitydb.errors import (
    EntityDBError,
    InvalidValue,
    NoSave,
    NotFound,
    SaveError,
    SchemaError,
    ServerFull,
    Unreachable,
)
from entitydb.runtime.tracebacks import game_traceback
from entitydb.schema.interop.notebook import latest
from entitydb.schema.values import Row
from entitydb.storage import ddl
from entitydb.sweeps.cluster import cancellation
from entitydb.sweeps.fingerprint import Fingerprint, listed
from entitydb.sweeps.grid import Run
from entitydb.sweeps.measures import Measure, take
from entitydb.sweeps.places import Place
from entitydb.sweeps.shipping import Parcel
from entitydb.world.internals import store_of
from entitydb.world.world import World

# The table in which a world notes the game that made it.
_MARK = sa.Table("entitydb_sweep", sa.MetaData(), sa.Column("game", sa.Text, nullable=False))
_READ_MARK = sa.select(_MARK.c.game)
_WRITE_MARK = sa.insert(_MARK).values(game=clauses.Parameter("game", "str"))
_TRIES = 3
_PAUSE_SECONDS = 0.3
_CONNECTION_WAIT_SECONDS = 600


@dataclass(frozen=True, repr=False)  # executors log their arguments, and the place has a password
class Job:
    """What the runs of a sweep share."""

    parcel: Parcel
    place: Place
    ticks: int
    record_every: int | None
    measures: list[Measure]
    local: bool


@dataclass(frozen=True)
class Outcome:
    """What a worker reports of a run."""

    rows: list[Row] = field(default_factory=list)
    reused: bool = False  # the world needed no work
    doubt: str | None = None  # why the rows may be those of another version of the game
    error: str | None = None
    trace: str = ""  # of an exception in the game's own Python
    fatal: type[EntityDBError] | None = None  # what to raise, as the other runs would fail alike


def perform(job: Job, run: Run) -> Outcome:
    try:
        if not job.local:
            job.place.check_reach()
        game = job.parcel.unpack()
    except (Exception, SystemExit) as error:
        if isinstance(error, EntityDBError):
            return Outcome(error=str(error), fatal=type(error))
        message = f"A worker cannot load the game. {_told(error)}\n{game_traceback(error)}".rstrip()
        return Outcome(error=message, fatal=EntityDBError)
    cancelled = cancellation()
    try:
        attempts = _Attempts(job, run, game.app, lambda: game.ended.is_set() or cancelled())
        outcome = attempts.persist()
    except Unreachable as error:
        return Outcome(error=f"A worker failed. {error}", fatal=SaveError)
    except (Exception, SystemExit) as error:
        return Outcome(error=_told(error), trace=game_traceback(error))
    if game.doubts and not outcome.doubt:
        doubt = (
            f"A worker's copy of the game may differ from the sweep's, in {listed(game.doubts)}."
        )
        return replace(outcome, doubt=doubt)
    return outcome


def check_game(world: World, fingerprint: Fingerprint, label: str) -> list[str]:
    """Refuse a world that another game made. Name what cannot be shown to be the same."""
    with world.transaction():
        db = store_of(world).db
        noted = _MARK.name in db.relations() and db.scalar(_READ_MARK)
    if not noted:
        raise InvalidValue(f"{db.label} has a run's name, but no sweep made it. Move it away.")
    old = Fingerprint.from_json(noted)
    if parts := fingerprint.changes_since(old):
        raise InvalidValue(
            f"The game has changed since it made {label}, in {listed(parts)}. Old and new runs "
            "must not be mixed: sweep into another folder or schema, or delete the old runs."
        )
    return fingerprint.doubts_since(old)


class _Attempts:
    """One run, tried until it is measured, fails for good, or is no longer wanted."""

    def __init__(self, job: Job, run: Run, app: App, unwanted: Callable[[], bool]) -> None:
        self._job, self._run, self._app, self._unwanted = job, run, app, unwanted
        self._save = job.place.save(run)
        self._target = job.place.target(self._save)
        self._seen = -1  # the world's tick, when last looked at
        self._worked = False
        self._doubt: str | None = None

    def persist(self) -> Outcome:
        """Outlast a rival stepper, a lost connection, and a server with none to spare."""
        failures, deadline = 0, time.monotonic() + _CONNECTION_WAIT_SECONDS
        contested = False
        while not self._unwanted():
            before = self._seen
            try:
                if (rows := self._measure()) is not None:
                    return Outcome(rows, reused=not self._worked, doubt=self._doubt)
                if contested and self._seen > before:  # a rival is at it: wait until it stops
                    failures = 0
                    time.sleep(_PAUSE_SECONDS * (1 + random.random()))
                else:
                    self._advance()
            except SchemaError:
                raise
            except SaveError as error:
                waiting = isinstance(error, ServerFull) and time.monotonic() < deadline
                if not waiting:
                    failures += 1
                if failures == _TRIES:
                    raise
                contested = True
                time.sleep(_PAUSE_SECONDS * (1 + random.random()))
        return Outcome(error="The run was cancelled. Sweep again to resume it.")

    def _measure(self) -> list[Row] | None:
        """Give the measures, or None if the world has not come that far. It is only read."""
        job = self._job
        try:
            world = World.open(self._target)
        except NoSave:
            return None
        with world, world.transaction():
            doubts = check_game(world, job.parcel.fingerprint, self._save)
            if doubts and not self._worked:
                self._doubt = (
                    f"Earlier runs in {job.place.label} were reused, but a change in "
                    f"{listed(doubts)} cannot be ruled out. If there was one, sweep into another "
                    "folder or schema, or delete the old runs."
                )
            self._seen = world.tick
            if world.tick <= job.ticks:
                return take(world, job.measures) if world.tick == job.ticks else None
            # Not world.at, under which the history views would still show the later ticks.
            try:
                past = world.fork(job.place.scratch(), at=job.ticks)
            except NotFound as error:
                raise NotFound(
                    f"{self._save} is already at tick {world.tick}. {error} Ask for such a tick, "
                    "or sweep into another folder or schema."
                ) from None
        with past:
            return take(past, job.measures)

    def _advance(self) -> None:
        self._worked = True
        job, run = self._job, self._run
        resources = run.resources(self._app)
        with with_setup(self._app, self._start).open(
            self._target, seed=run.seed, record_every=job.record_every, resources=resources
        ) as world:
            check_game(world, job.parcel.fingerprint, self._save)  # a rival may have made it
            # `step` raises once a rival has stepped, so this count cannot overshoot.
            for _ in range(job.ticks - world.tick):
                if self._unwanted():
                    return
                world.step()

    def _start(self, world: World) -> None:
        """Runs in the transaction that creates the world, so that none lacks its mark."""
        db = store_of(world).db
        ddl.create(db, _MARK)
        db.run(_WRITE_MARK, {"game": self._job.parcel.fingerprint.to_json()})
        if setup := latest(definition_of(self._app).setup):
            setup(world)


def _told(error: BaseException) -> str:
    if isinstance(error, EntityDBError):
        return str(error)
    return f"{type(error).__name__}: {error}".rstrip(": ")
