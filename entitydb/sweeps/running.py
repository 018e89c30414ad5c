"""What a worker does: bring one world to the end of its run, and measure it.

It is safe to do again at any time, even while another worker is at the same run.
"""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from entitydb.app import definition_of, stepper_for, with_setup
from entitydb.errors import (
    EntityDBError,
    InvalidValue,
    NoSave,
    NotFound,
    SaveError,
    SchemaError,
    ServerFull,
    SQLError,
    Unreachable,
)
from entitydb.history import ticks
from entitydb.runtime.tracebacks import game_traceback
from entitydb.schema.interop.notebook import latest
from entitydb.storage.reader import Reader
from entitydb.sweeps import cluster, local, notes, pulse
from entitydb.sweeps.course import Course, Measured, Sighting
from entitydb.sweeps.fingerprint import listed
from entitydb.sweeps.grid import Run
from entitydb.sweeps.measures import FunctionFailed, UnfitMeasure
from entitydb.sweeps.places import Place
from entitydb.sweeps.shipping import Loaded, Parcel
from entitydb.world.internals import store_of
from entitydb.world.world import World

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
    taken: frozenset[str]  # the names of the table's columns, apart from the measures'
    key: str  # under which a save notes what is seen on the way
    local: bool


@dataclass(frozen=True)
class Outcome:
    """What a worker reports of a run."""

    measured: Measured = field(default_factory=Measured)
    ticks: int | None = None  # where it ended
    reused: bool = False  # the world needed no work
    doubt: str | None = None  # why the rows may be those of another version of the game
    error: str | None = None
    trace: str = ""  # of an exception in the game's own Python
    fatal: type[EntityDBError] | None = None  # what to raise, as the other runs would fail alike


class _Cancelled(Exception):
    """The sweep has ended, and no longer wants the run."""


def perform(job: Job, run: Run, number: int) -> Outcome:
    try:
        if not job.local:
            job.place.check_reach()
        game = job.parcel.unpack()
    except (Exception, SystemExit) as error:
        if isinstance(error, EntityDBError):
            return Outcome(error=str(error), fatal=type(error))
        message = f"A worker cannot load the game. {_told(error)}\n{game_traceback(error)}".rstrip()
        return Outcome(error=message, fatal=EntityDBError)
    try:
        outcome = _Attempts(job, run, game, _watchman(job, game, number)).persist()
    except _Cancelled:
        return Outcome(error="The run was cancelled. Sweep again to resume it.")
    except Unreachable as error:
        return Outcome(error=f"A worker failed. {error}", fatal=SaveError)
    except UnfitMeasure as error:
        return Outcome(error=str(error), fatal=InvalidValue)
    except FunctionFailed as error:
        return Outcome(error=str(error), trace=game_traceback(error.__cause__ or error))
    except (Exception, SystemExit) as error:
        return Outcome(error=_told(error), trace=game_traceback(error))
    if game.doubts and not outcome.doubt:
        doubt = (
            f"A worker's copy of the game may differ from the sweep's, in {listed(game.doubts)}."
        )
        return replace(outcome, doubt=doubt)
    return outcome


def _watchman(job: Job, game: Loaded, number: int) -> Callable[[int], None]:
    """Give what a run calls before each tick, to report its progress and learn if it must end."""
    cancelled = cluster.cancellation()
    send = local.send if job.local else cluster.sender() or pulse.deliver
    beat = pulse.pacemaker(job.parcel.token, number, send)

    def before_tick(tick: int) -> None:
        if game.ended.is_set() or cancelled():
            raise _Cancelled
        beat(tick)

    return before_tick


class _Attempts:
    """One run, tried until it is measured, fails for good, or is no longer wanted."""

    def __init__(
        self, job: Job, run: Run, game: Loaded, before_tick: Callable[[int], None]
    ) -> None:
        self._job, self._run, self._before_tick = job, run, before_tick
        self._app, self._asked = game.app, game.observations
        self._seen = -1  # the world's tick, when last looked at
        self._worked = False
        self._doubt: str | None = None

    def persist(self) -> Outcome:
        """Outlast a rival stepper, a lost connection, and a server with none to spare."""
        if (save := self._job.place.save(self._run)) is None:
            return self._outcome(self._unsaved())
        failures, deadline = 0, time.monotonic() + _CONNECTION_WAIT_SECONDS
        contested = False
        while True:
            before = self._seen
            self._before_tick(max(before, 0))
            try:
                if course := self._read(save):
                    return self._outcome(course)
                if not (contested and self._seen > before):
                    return self._outcome(self._advance(save))
                failures = 0  # a rival is at it: wait until it stops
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

    def _outcome(self, course: Course) -> Outcome:
        return Outcome(course.measured, course.end, reused=not self._worked, doubt=self._doubt)

    def _new_course(self) -> Course:
        return Course(self._asked, self._job.ticks, self._job.taken)

    def _open(self, target: str, marked: bool = False) -> World:
        self._worked = True
        app = with_setup(self._app, self._mark_and_set_up) if marked else self._app
        resources, every = self._run.resources(app), self._job.record_every
        return app.open(target, seed=self._run.seed, record_every=every, resources=resources)

    def _mark_and_set_up(self, world: World) -> None:
        """Runs in the transaction that creates the world, so that none lacks its mark."""
        notes.mark(world, self._job.parcel.fingerprint)
        if setup := latest(definition_of(self._app).setup):
            setup(world)

    def _unsaved(self) -> Course:
        course = self._new_course()
        with self._open(self._job.place.scratch()) as world:
            course.follow(world, _forget, self._before_tick)
        return course

    def _recalled(self, world: World) -> tuple[Course, notes.Notes]:
        course, noted = self._new_course(), notes.Notes(world, self._job.key)
        if self._asked.on_the_way and not noted.recall(course):
            course = self._new_course()
        return course, noted

    def _read(self, save: str) -> Course | None:
        """Finish the run if that takes no tick. Its world is only read."""
        try:
            bare = World.open(self._job.place.target(save))
        except NoSave:
            return None
        with bare, bare.transaction():
            self._check(bare, save)
            world, self._seen = self._with_rules(bare), bare.tick
            course, _ = self._recalled(world)
            try:
                if not course.finished and course.wanted == course.end:
                    self._look_at_end(course, world, save)
            except SQLError:  # perhaps for want of a function that upgrading it will bring
                if not store_of(world).is_format_1:
                    raise
        return course if course.finished else None

    def _check(self, world: World, save: str) -> None:
        doubts = notes.check_game(world, self._job.parcel.fingerprint, save)
        if doubts and not self._worked:
            self._doubt = (
                f"Earlier runs in {self._job.place.label} were reused, but a change in "
                f"{listed(doubts)} cannot be ruled out. If there was one, sweep into another "
                "folder or schema, or delete the old runs."
            )

    def _with_rules(self, bare: World) -> World:
        """Let a function see the game's own classes, as it does in a world that is running."""
        store = store_of(bare)
        stepper = stepper_for(self._app, store, python=False)
        for table in stepper.tables:
            store.has(table)
        return World(Reader(store), stepper)

    def _look_at_end(self, course: Course, world: World, save: str) -> None:
        """Look at the run's last tick, if the save is there or has recorded it."""
        if world.tick == course.end:
            course.look(world)
        elif world.tick > course.end:
            # Not world.at, under which the history views would still show the later ticks.
            try:
                past = world.fork(self._job.place.scratch(), at=course.end)
            except NotFound as error:
                if self._asked.on_the_way:
                    return
                raise NotFound(
                    f"{save} is already at tick {world.tick}. {error} Ask for such a tick, "
                    "or sweep into another folder or schema."
                ) from None
            with past:
                course.look(past)

    def _advance(self, save: str) -> Course:
        with self._open(self._job.place.target(save), marked=True) as world:
            self._check(world, save)  # a rival may have made it
            course, noted = self._recalled(world)
            if not course.finished and course.wanted < world.tick:
                noted.write(*self._catch_up(course, world, save))
            if not course.finished:
                note = noted.write if self._asked.on_the_way else _forget
                course.follow(world, note, self._before_tick)
        return course

    def _catch_up(self, course: Course, saved: World, save: str) -> list[Sighting]:
        """Make again, in a scratch world, the ticks that a save has passed without a look."""
        sightings: list[Sighting] = []
        with self._open(self._job.place.scratch()) as world:
            course.follow(world, sightings.append, self._before_tick, leave_at=saved.tick)
            with saved.transaction():
                kept = ticks.is_readable(store_of(saved), world.tick)
                if kept and saved.at(world.tick).checksum() != world.checksum():
                    raise InvalidValue(
                        f"{save} had to run again for this until or these measures, and came out "
                        f"differently by tick {world.tick}: it has been written to, or the game "
                        "does not repeat. Sweep into another folder or schema."
                    )
        return sightings


def _forget(_: Sighting) -> None:
    """Note nothing."""


def _told(error: BaseException) -> str:
    if isinstance(error, EntityDBError):
        return str(error)
    return f"{type(error).__name__}: {error}".rstrip(": ")
