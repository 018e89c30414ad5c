"""Check all that can be checked before the first run starts."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass

from entitydb.app import App, with_setup
from entitydb.databases import Target
from entitydb.errors import InvalidValue, SaveError, SQLError
from entitydb.schema.values import whole_number
from entitydb.sweeps.grid import Run, combine
from entitydb.sweeps.measures import Measure, describe, headings, texts_of
from entitydb.sweeps.places import Place, place_at
from entitydb.sweeps.running import check_game
from entitydb.sweeps.shipping import Game
from entitydb.world.internals import store_of
from entitydb.world.timeline import KEEP, checked_interval
from entitydb.world.world import World

_MOST_TRIED = 20


@dataclass(frozen=True)
class SweepPlan:
    """A sweep that has passed its checks."""

    game: Game
    place: Place
    ticks: int
    record_every: int | None
    runs: list[Run]
    measures: list[Measure]
    columns: list[tuple[str, str | None]]  # each with its kind, where that is known


def make_plan(
    game: Game,
    target: Target,
    ticks: int,
    seeds: Iterable[int],
    settings: Mapping[str, object],
    queries: str | Iterable[str],
    record_every: int | None,
) -> SweepPlan:
    """Check the arguments against the game and the target. Nothing is created."""
    ticks, texts = whole_number(ticks, "ticks", 0), texts_of(queries)
    record_every = checked_interval(record_every)
    varied, runs = combine(game.app, seeds, settings)
    runs[0].resources(game.app)  # a field may have no default
    place = place_at(target)
    earlier = _earlier_save(place)
    if earlier:
        with World.open(place.target(earlier)) as world:
            check_game(world, game.fingerprint, place.label)
            record_every = _agreed(record_every, store_of(world).record_every, place)
    measures = _described(texts, _samples(game.app, place, earlier, runs))
    before, after = [*varied, ("seed", "int")], [("save", "str"), ("error", "str")]
    measured = [(name, None) for name in headings(measures, dict(before + after))]
    every = 1 if record_every is KEEP else record_every
    return SweepPlan(game, place, ticks, every, runs, measures, [*before, *measured, *after])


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
    """Open worlds to try the measures on, cheapest first. Each may have tables that others lack."""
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


def _described(texts: list[str], samples: Iterator[World]) -> list[Measure]:
    refusal = None
    for world in samples if texts else ():
        with closing(world):
            try:
                return [describe(world, text) for text in texts]
            except SQLError as error:
                refusal = error
    if refusal:
        raise refusal
    return []
