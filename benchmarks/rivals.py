"""Movement against other libraries: esper, a SQLAlchemy ORM loop, archetype-ecs and AMBER."""

from collections.abc import Iterator

from benchmarks.crowd import Crowd
from benchmarks.databases import Database, SQLite
from benchmarks.harness import Contender, Race, Ratio, SpeedUp
from benchmarks.movement import by_hand, with_entitydb
from benchmarks.processes import apart

PLAIN, RECORDED, SYNCED = "entitydb", "entitydb + history", "entitydb + history, sync=full"
WRITING, LOGGING = "esper + executemany", "esper + executemany + log"
IN_MEMORY, ARCHETYPE = "esper, saving nothing", "archetype-ecs"


def _ours(database: Database, crowd: Crowd) -> list[Contender]:
    return [
        Contender(PLAIN, with_entitydb(database, crowd, history=False)),
        Contender(RECORDED, with_entitydb(database, crowd, history=True)),
    ]


def _esper(name: str, function: str, *arguments: object, **options: object) -> Contender:
    simulation = apart(f"benchmarks.peers.with_esper:{function}", *arguments, **options)
    return Contender(name, simulation, needs="esper")


def _archetype(crowd: Crowd) -> Contender:
    simulation = apart("benchmarks.peers.with_archetype:moving", crowd)
    return Contender(ARCHETYPE, simulation, needs="archetype")


def esper(database: Database, entities: int) -> Iterator[Race]:
    """The comparisons without a target are with the best that a user of esper could do."""
    crowd, title = Crowd(entities), f"{entities:,} entities"
    contenders = [
        *_ours(database, crowd),
        _esper(WRITING, "writing", database, crowd),
        _esper(LOGGING, "writing", database, crowd, log="executemany"),
    ]
    ratios = [SpeedUp(PLAIN, WRITING, 1.7), SpeedUp(RECORDED, LOGGING, 1.7)]
    if isinstance(database, SQLite):
        copied = f"{WRITING} + log copied in SQL"
        world, numbers = "esper + pickle", "esper + pickle of bare positions"
        contenders += [
            _esper(copied, "writing", database, crowd, log="copied"),
            _esper(world, "pickling", crowd, components=True),
            _esper(numbers, "pickling", crowd, components=False),
            _esper(IN_MEMORY, "in_memory", crowd),
        ]
        ratios += [SpeedUp(RECORDED, copied), SpeedUp(PLAIN, world, 8)]
        ratios += [SpeedUp(PLAIN, numbers), SpeedUp(PLAIN, IN_MEMORY)]
        yield Race(title, contenders, ratios, turns=8, warm_up=2)
    else:
        arrays = "esper + one UPDATE from arrays"
        contenders.append(_esper(arrays, "writing", database, crowd, arrays=True))
        yield Race(title, contenders, [*ratios, SpeedUp(PLAIN, arrays)], turns=3, warm_up=1)


def orm(database: Database, entities: int) -> Iterator[Race]:
    if isinstance(database, SQLite):
        crowd, loop = Crowd(entities), "benchmarks.peers.with_orm:looping"
        loading, keeping = "ORM loop", "ORM loop, objects kept between ticks"
        yield Race(
            f"{entities:,} entities",
            [
                Contender(PLAIN, with_entitydb(database, crowd, history=False)),
                Contender(loading, apart(loop, database, crowd, keep_objects=False)),
                Contender(keeping, apart(loop, database, crowd, keep_objects=True)),
            ],
            [SpeedUp(PLAIN, loading, 50), SpeedUp(PLAIN, keeping)],
            turns=3,
            warm_up=0,  # a tick takes seconds, and the median drops a slow first one
        )


def archetype(database: Database, entities: int) -> Iterator[Race]:
    """It syncs its catalog in every tick but not its data: between our two levels of durability."""
    if isinstance(database, SQLite):
        for share, target in ((100, 5), (10, 1), (1, None)):
            crowd = Crowd(max(entities // share, 1))
            synced = with_entitydb(SQLite(sync_every_commit=True), crowd, history=True)
            yield Race(
                f"{crowd.entities:,} entities",
                [
                    Contender(RECORDED, with_entitydb(database, crowd, history=True)),
                    Contender(SYNCED, synced),
                    _archetype(crowd),
                ],
                [SpeedUp(RECORDED, ARCHETYPE, target), SpeedUp(SYNCED, ARCHETYPE, target)],
                turns=15,
            )


def amber(database: Database, entities: int) -> Iterator[Race]:
    """It keeps columns in memory and saves nothing, and so shows what the database costs."""
    if isinstance(database, SQLite):
        crowd = Crowd(entities)
        peers = [
            Contender(name, apart(f"benchmarks.peers.with_amber:{way}", crowd), needs="ambr")
            for name, way in (("AMBER", "vectorized"), ("AMBER, array kernel", "array_kernel"))
        ]
        ratios = [Ratio(ours, peer.name) for peer in peers for ours in (PLAIN, RECORDED)]
        yield Race(f"{entities:,} entities", [*_ours(database, crowd), *peers], ratios)


def sparse(database: Database, entities: int) -> Iterator[Race]:
    """One entity in a hundred has a velocity. Those who can, save only the rows that moved."""
    if isinstance(database, SQLite):
        crowd = Crowd(entities, moving_every=100)
        yield Race(
            f"{entities:,} entities, 1% moving",
            [
                *_ours(database, crowd),
                Contender("SQL", by_hand(database, crowd, history=False)),
                Contender("SQL + keyed log", by_hand(database, crowd, history=True, keyed=True)),
                _esper(WRITING, "writing", database, crowd),
                _esper(LOGGING, "writing", database, crowd, log="executemany"),
                _esper(IN_MEMORY, "in_memory", crowd),
                _archetype(crowd),
            ],
            [
                Ratio(PLAIN, "SQL"),
                Ratio(RECORDED, "SQL + keyed log", 2),
                SpeedUp(PLAIN, WRITING),
                SpeedUp(RECORDED, LOGGING),
                SpeedUp(PLAIN, IN_MEMORY),
                SpeedUp(RECORDED, ARCHETYPE),
            ],
            turns=100,  # enough to include one of history's keyframes in the means
        )
