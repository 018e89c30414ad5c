"""Check all that can be checked before the first run starts."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from entitydb.app import App, with_setup
from entitydb.databases import Target
from entitydb.errors import InvalidValue, SaveError, SQLError
from entitydb.schema.values import whole_number
from entitydb.sweeps.grid import Grid, Run
from entitydb.sweeps.measures import KEY, describe, headings
from entitydb.sweeps.notes import check_game
from entitydb.sweeps.observations import Observations
from entitydb.sweeps.places import Place, place_at
from entitydb.sweeps.shipping import Game
from entitydb.world.internals import store_of
from entitydb.world.timeline import KEEP, checked_interval
from entitydb.world.until import check_until
from entitydb.world.world import World

_MOST_TRIED = 20
Columns = list[tuple[str, str | None]]  # each with its kind, where that is known
AFTER: Columns = [("save", "str"), ("error", "str")]


@dataclass(frozen=True)
class SweepPlan:
    """A sweep that has passed its checks."""

    game: Game
    place: Place
    ticks: int
    record_every: int | None
    grid: Grid
    before: Columns  # those that come before the measures'
    taken: frozenset[str]  # the names that no measure may give
    measured: list[str]  # the columns of the measures that are queries


def make_plan(
    game: Game, target: Target | None, ticks: int, grid: Grid, record_every: int | None
) -> SweepPlan:
    """Check the arguments against the game and the target. Nothing is created."""
    ticks, record_every = whole_number(ticks, "ticks", 0), checked_interval(record_every)
    asked, place = game.observations, place_at(target)
    grid.runs[0].resources(game.app)  # a field may have no default
    earlier = _earlier_save(place)
    if earlier:
        with World.open(place.target(earlier)) as world:
            check_game(world, game.fingerprint, place.label)
            record_every = _agreed(record_every, store_of(world).record_every, place)
    if record_every is KEEP:  # the history of a world that is dropped would mostly just fill memory
        record_every = 1 if target is not None or asked.may_read_history(game.app) else None
    before: Columns = [*grid.columns, ("seed", "int")]
    before += [] if asked.until is None else [("ticks", "int")]
    series = [KEY] if asked.every else []
    taken = frozenset([*dict(before + AFTER), *series])
    described = _described(asked, _samples(game.app, place, earlier, grid.runs))
    measured = series + headings(described, taken)
    return SweepPlan(game, place, ticks, record_every, grid, before, taken, measured)


def _earlier_save(place: Place) -> str | None:
    """Find a world that stands for all those that are there. Each run checks its own as well."""
    for save in place.saves()[:_MOST_TRIED]:
        # One that is damaged, or was never finished, is its own run's concern.
        with suppress(SaveError), World.open(place.target(save)):
            return save
    return None


def _agreed(given: int | None, saved: int | None, place: Place) -> int | None:
    if given is not KEEP and given != saved:
        raise InvalidValue(
            f"The runs in {place.label} were started with record_every={saved}, not {given}. "
            "Omit it, or sweep into another folder or schema."
        )
    return saved


def _samples(app: App, place: Place, earlier: str | None, runs: list[Run]) -> Iterator[World]:
    """Open worlds to try the queries on, cheapest first. Each may have tables that others lack."""
    if earlier:
        yield World.open(place.target(earlier))
    yield with_setup(app, None).open(place.scratch(), resources=runs[0].resources(app))
    for run in dict.fromkeys([runs[0], runs[len(runs) // 2], runs[-1]]):
        try:
            world = app.open(place.scratch(), seed=run.seed, resources=run.resources(app))
        except Exception:  # the run itself will report that its setup fails
            continue
        yield world
        return


def _described(asked: Observations, samples: Iterator[World]) -> list[tuple[str, Sequence[str]]]:
    """Check each query, and name the columns of those that are measures."""
    texts = [measure for measure in asked.measures if isinstance(measure, str)]
    refusal = None
    for world in samples if texts or isinstance(asked.until, str) else ():
        with closing(world):
            try:
                check_until(world, asked.until)
                return [(text, describe(world, text)) for text in texts]
            except SQLError as error:
                refusal = error
    if refusal:
        raise refusal
    return []
