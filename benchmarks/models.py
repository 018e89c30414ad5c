"""The bundled agent-based models, with and without history, against Mesa saving nothing."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from functools import partial
from itertools import count, product
from statistics import mean
from typing import Any, NamedTuple

from benchmarks import models_by_hand
from benchmarks.databases import Database, SQLite
from benchmarks.harness import FULL_SIZE, Contender, Disagreement, Race, Simulation, SpeedUp
from benchmarks.processes import apart
from entitydb import App, World
from examples import boltzmann as traders
from examples import flocking as birds
from examples import schelling as people
from examples import virus_network as hosts
from examples import wolf_sheep as animals

# The settings of github.com/JuliaDynamics/ABMFrameworksComparison. The defaults are its "small".
LARGE_SKY = birds.Sky(size=150, birds=400, sight=15)
LARGE_TOWN = people.Town(size=100, people=8000, radius=2, threshold=8)
LARGE_MEADOW = animals.Meadow(
    size=100, regrowth=10, sheep=1000, sheep_births=0.4, wolves=500, wolf_births=0.2
)
LARGE_MARKET = traders.Market(size=100, people=10_000)

FLOCK_TOLERANCE = 1e-6  # the two add up neighbours in different orders
HAPPY_TOLERANCE = 0.02  # moving all at once settles a little more slowly than taking turns
GINI_TOLERANCE = 0.03

RECORDED, PLAIN, BY_HAND = "entitydb + history", "entitydb", "SQL + log"

Outcomes = Mapping[str, Sequence[Any]]  # by contender, one for each run


class Model(NamedTuple):
    name: str
    app: App
    rules: Any
    steps: int
    outcome: Callable[[World], object]
    seed: int | None = None
    """The seed of every run. Without one, each run has the next."""


def flocking(database: Database, entities: int) -> Iterator[Race]:
    if isinstance(database, SQLite):
        sky = LARGE_SKY if entities >= FULL_SIZE else birds.Sky()
        with birds.app.open(seed=1, resources=[sky]) as world:
            start = _flock(world)
        model = Model("flocking", birds.app, sky, 100, _flock, seed=1)
        yield _race(database, model, entities, 2.5, partial(same_flock, sky.size), start=start)


def schelling(database: Database, entities: int) -> Iterator[Race]:
    if isinstance(database, SQLite):
        town = LARGE_TOWN if entities >= FULL_SIZE else people.Town()
        model = Model("schelling", people.app, town, 20, _homes)
        yield _race(database, model, entities, 1.5, partial(equally_happy, town))


def wolf_sheep(database: Database, entities: int) -> Iterator[Race]:
    if isinstance(database, SQLite):
        large = entities >= FULL_SIZE
        meadow = LARGE_MEADOW if large else animals.Meadow()
        model = Model("wolf_sheep", animals.app, meadow, 100, _populations)
        # Chance moves a hundred animals much further than it moves thousands.
        check = partial(similar_populations, 0.1 if large else 0.4)
        yield _race(database, model, entities, 0.8, check)


def wolf_sheep_tenfold(database: Database, entities: int) -> Iterator[Race]:
    if isinstance(database, SQLite):
        base = (
            LARGE_MEADOW if entities >= FULL_SIZE else animals.Meadow(size=10, sheep=10, wolves=6)
        )
        size = round(base.size * math.sqrt(10))
        meadow = replace(base, size=size, sheep=10 * base.sheep, wolves=10 * base.wolves)
        model = Model("wolf_sheep", animals.app, meadow, 30, _populations)
        check = partial(similar_populations, 0.1 if entities >= FULL_SIZE else 0.4)
        yield replace(_race(database, model, entities, 1.25, check), turns=3)


def virus(database: Database, entities: int) -> Iterator[Race]:
    if isinstance(database, SQLite):
        large = entities >= FULL_SIZE
        odds = hosts.Outbreak(spread=0.4, rewiring=0.0)  # the odds of Mesa's own example
        odds = replace(odds, people=10_000) if large else odds
        model = Model("virus", hosts.app, odds, 50, _health)
        yield _race(database, model, entities, 1, partial(equally_ill, 0.02 if large else 0.2))


def boltzmann(database: Database, entities: int) -> Iterator[Race]:
    if isinstance(database, SQLite):
        market = LARGE_MARKET if entities >= FULL_SIZE else traders.Market()
        model = Model("boltzmann", traders.app, market, 20, _purses)
        yield _race(database, model, entities, 0.25, partial(equally_unequal, market))


def _race(
    database: SQLite,
    model: Model,
    entities: int,
    target: float,
    check: Callable[[Outcomes], str],
    **more_rules: object,
) -> Race:
    rules = asdict(model.rules) | more_rules
    mesa = apart("benchmarks.peers.with_mesa:runs", model.name, rules, model.steps)
    by_hand = []
    if model.name in models_by_hand.MODELS:
        arguments = model.name, model.app, model.rules, model.steps, model.seed
        by_hand.append(Contender(BY_HAND, models_by_hand.runs(database, *arguments)))
    return Race(
        f"{'large' if entities >= FULL_SIZE else 'small'}, {model.steps} ticks a run",
        [
            Contender(RECORDED, _runs(database, model, record_every=1)),
            Contender(PLAIN, _runs(database, model, record_every=None)),
            *by_hand,
            Contender("Mesa", mesa, needs="mesa"),
        ],
        [
            SpeedUp(RECORDED, "Mesa", target),
            SpeedUp(RECORDED, "Mesa", whole=True),
            SpeedUp(PLAIN, "Mesa"),
            SpeedUp(PLAIN, "Mesa", whole=True),
            SpeedUp(BY_HAND, "Mesa"),
        ],
        turns=5,
        warm_up=0,  # a run takes seconds, and the median drops a slow first one
        unit="runs",
        check=partial(_agreement, check),
    )


def _agreement(check: Callable[[Outcomes], str], runs: Outcomes) -> str:
    """Our two contenders have the same seeds, so only the one with history is held to Mesa."""
    checksums, outcomes = zip(*runs[RECORDED], strict=True)
    if checksums != tuple(checksum for checksum, _ in runs[PLAIN]):
        raise Disagreement(f"'{PLAIN}' and '{RECORDED}' ended in different states.")
    if BY_HAND in runs:
        check({RECORDED: outcomes, BY_HAND: runs[BY_HAND]})
    return check({RECORDED: outcomes, "Mesa": runs["Mesa"]}) if "Mesa" in runs else ""


@contextmanager
def _runs(database: SQLite, model: Model, record_every: int | None) -> Iterator[Simulation]:
    """Set-up is creating the save, running `setup` and closing. Outcomes are read from the file."""
    seeds, saves, worlds, outcomes = count(1), list[str](), list[World](), list[object]()
    with ExitStack() as files:

        @contextmanager
        def afresh() -> Iterator[None]:
            saves.append(files.enter_context(database.target()))
            seed = model.seed or next(seeds)
            with model.app.open(
                saves[0], seed=seed, resources=[model.rules], record_every=record_every
            ) as world:
                worlds.append(world)
                yield

        def tidy() -> None:
            with World.open(saves.pop()) as saved:
                outcomes.append((saved.checksum(), model.outcome(saved) if record_every else None))
            files.close()

        yield Simulation(
            lambda: worlds.pop().step(model.steps), lambda: outcomes, afresh=afresh, tidy=tidy
        )


def _flock(world: World) -> list[tuple[float, ...]]:
    both = "position JOIN velocity USING (game_object_id) ORDER BY game_object_id"
    return [tuple(row) for row in world.sql(f"SELECT x, y, dx, dy FROM {both}")]


def _homes(world: World) -> list[tuple[int, ...]]:
    both = "cell JOIN person USING (game_object_id)"
    return [tuple(row) for row in world.sql(f"SELECT x, y, team FROM {both}")]


def _populations(world: World) -> list[tuple[int, int]]:
    sheep, wolves = (
        dict(map(tuple, world.sql(f"SELECT tick, count(*) FROM {kind}_history GROUP BY tick")))
        for kind in ("sheep", "wolf")
    )
    return [(sheep.get(tick, 0), wolves.get(tick, 0)) for tick in range(1, world.tick + 1)]


def _health(world: World) -> list[str]:
    return [state for (state,) in world.sql("SELECT state FROM health")]


def _purses(world: World) -> list[int]:
    return [coins for (coins,) in world.sql("SELECT coins FROM purse")]


def same_flock(size: float, outcomes: Outcomes) -> str:
    gap = max(
        abs(math.remainder(a - b, size))  # the sky wraps round
        for flocks in zip(*outcomes.values(), strict=True)
        for twins in zip(*flocks, strict=True)
        for a, b in zip(*twins, strict=True)
    )
    finding = (
        f"From the same start, every final position and velocity is within {gap:.0e} "
        f"(allowed: {FLOCK_TOLERANCE:.0e})."
    )
    return _found(finding, gap <= FLOCK_TOLERANCE)


def equally_happy(town: people.Town, outcomes: Outcomes) -> str:
    ours, theirs = (mean(_happy_share(town, run) for run in runs) for runs in outcomes.values())
    finding = (
        f"Everyone has a cell of their own. The share that ends happy is {ours:.3f}, "
        f"and {theirs:.3f} in Mesa (allowed: {HAPPY_TOLERANCE} apart)."
    )
    return _found(finding, abs(ours - theirs) <= HAPPY_TOLERANCE)


def _happy_share(town: people.Town, homes: Sequence[tuple[int, int, int]]) -> float:
    """Judge a town from where people live, so that neither side's own flags are trusted."""
    teams = {(x, y): team for x, y, team in homes}
    if not len(teams) == len(homes) == town.people:
        raise Disagreement(f"{len(homes)} of {town.people} people live in {len(teams)} cells.")
    reach = range(-town.radius, town.radius + 1)
    around = [offset for offset in product(reach, reach) if any(offset)]
    return mean(
        sum(teams.get((x + dx, y + dy)) == team for dx, dy in around) >= town.threshold
        for x, y, team in homes
    )


def similar_populations(tolerance: float, outcomes: Outcomes) -> str:
    """Compare each species' mean over ticks and runs. Single ticks drift out of phase."""
    parts, close = [], True
    for species, name in enumerate(("sheep", "wolves")):
        ours, theirs = (
            mean(counts[species] for run in runs for counts in run) for runs in outcomes.values()
        )
        parts.append(f"{ours:,.0f} {name} ({theirs:,.0f} in Mesa)")
        close &= math.isclose(ours, theirs, rel_tol=tolerance)
    return _found(f"A mean tick has {' and '.join(parts)} (allowed: {tolerance:.0%} apart).", close)


def equally_ill(tolerance: float, outcomes: Outcomes) -> str:
    parts, close = [], True
    for state in ("INFECTED", "RESISTANT"):
        ours, theirs = (
            mean(run.count(state) / len(run) for run in runs) for runs in outcomes.values()
        )
        parts.append(f"{ours:.3f} {state.lower()} ({theirs:.3f} in Mesa)")
        close &= abs(ours - theirs) <= tolerance
    return _found(f"The shares end at {' and '.join(parts)} (allowed: {tolerance} apart).", close)


def equally_unequal(market: traders.Market, outcomes: Outcomes) -> str:
    ours, theirs = (mean(_gini(market, run) for run in runs) for runs in outcomes.values())
    finding = (
        f"Coins are conserved. The Gini coefficient ends at {ours:.3f}, and {theirs:.3f} in Mesa "
        f"(allowed: {GINI_TOLERANCE} apart)."
    )
    return _found(finding, abs(ours - theirs) <= GINI_TOLERANCE)


def _gini(market: traders.Market, purses: Sequence[int]) -> float:
    if not len(purses) == sum(purses) == market.people or min(purses) < 0:
        raise Disagreement(f"{len(purses)} of {market.people} people hold {sum(purses)} coins.")
    ranked = sum(place * coins for place, coins in enumerate(sorted(purses), 1))
    return (2 * ranked / market.people - 1) / market.people - 1


def _found(finding: str, agreed: bool) -> str:
    if not agreed:
        raise Disagreement(finding)
    return finding
