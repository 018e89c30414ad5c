"""NumPy's and pandas' values work wherever Python's do."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from entitydb import App, Canvas, Entity, InvalidValue, component, event, field, system
from entitydb.pictures import picture


@component(space=np.array(["x", "y"]))
class Spot:
    x: float = 0.0
    y: float = np.float32(0)


@component
class Record:
    n: int | None = None
    size: float | None = None
    on: bool | None = None
    name: str | None = None
    data: bytes | None = None
    foe: Entity | None = None
    items: list = field(default_factory=list)
    notes: dict = field(default_factory=dict)


@event
class Ping:
    pass


@pytest.fixture
def world(target):
    with App().open(target, seed=np.int64(3), record_every=np.uint8(1)) as world:
        yield world


def test_fields_take_them_and_give_back_pythons(world):
    given = Record(np.uint8(1), np.longdouble(0.5), np.True_, np.str_("a"), np.bytes_(b"b"))
    given.foe, given.items = np.array(1), np.eye(2, dtype=int)
    given.notes = {np.str_("k"): [np.int8(1), np.False_, np.float32(2), pd.NA, pd.Series([1, 2])]}
    notes = {"k": [1, False, 2.0, None, [1, 2]]}
    expected = Record(1, 0.5, True, "a", b"b", 1, [[1, 0], [0, 1]], notes)
    missing = Record(*[pd.NA] * 6, pd.array([1, None]))
    world.spawn(given)
    world.spawn_many([given, missing])
    world[3][Record].n = pd.NA
    found = [record for (record,) in world.query(Record)]
    assert repr(found) == repr([expected, expected, Record(items=[1, None])])


@pytest.mark.parametrize(
    "value",
    [
        Spot(pd.NA),
        Spot(np.float32("nan")),
        Spot(np.True_),
        Spot(np.array([1.0])),
        Record(np.uint64(2**63)),
        Record(np.timedelta64(5, "ns")),
        Record(items=np.array([np.inf])),
        Record(items=[np.datetime64(1, "ns")]),
    ],
)
def test_what_is_refused_of_python_is_refused_of_them(value):
    with App().open() as world, pytest.raises(InvalidValue):
        world.spawn(value)


def test_ids_ticks_and_counts(world):
    ids = np.array(world.spawn_many(np.array([[Spot(n), Record(n)] for n in range(3)])))
    world.spawn_many(pd.DataFrame({"a": [Spot(3)], "b": [Record(3)]}))
    world.spawn_many(pd.Series([np.array([Spot(4), Record(4)])]))
    assert [(s.x, r.n) for s, r in world.query(Spot, Record)] == [(n, n) for n in range(5)]
    world.step(np.int32(2), dt=np.float32(0.5))
    world.emit(Ping(), to=pd.NA)
    world.emit(Ping(), to=ids[0])
    assert list(world.sql("SELECT game_object_id FROM ping")) == [(1,)]
    assert ids[0] in world and np.array(1) in world and pd.NA not in world
    assert type(world[ids[1]].id) is int and world.query(Spot).get(pd.NA) is None
    assert world.at(np.int64(1)).get(ids[1], np.str_("spot")) == Spot(1)
    assert world.query(Spot).limit(np.int8(2)).count() == 2
    world.rewind(np.array(1))
    assert (world.tick, world.time, world.seed) == (1, 0.5, 3)


@pytest.mark.parametrize("make", [np.array, pd.Series, lambda xs: np.array(tuple(xs), "f4,f4")])
def test_centres_and_wraps(make):
    with App().open() as world:
        world.spawn_many(Spot(x) for x in (0, 5, 9))
        spots, at, wrap = world.query(Entity, Spot), make([0, 0]), make([10, 10])
        near = spots.within(at, np.float32(1), metric=np.str_("manhattan"), wrap=wrap)
        assert [entity for entity, _ in near] == [1, 3]
        assert spots.nearest(make([6, 0]))[0] == 2
        with pytest.raises(InvalidValue, match="radius"):
            spots.within(at, pd.NA)


def test_systems_and_pictures_take_them():
    @system(python=True, every=np.int8(1), having=np.array([Record]))
    def move(spot: Spot, record: Record) -> None:
        spot.x, record.n, record.name = np.float32(2), np.True_, pd.NA
        record.items.append(np.int64(7))

    @system
    def show(canvas: Canvas) -> None:
        canvas.polygon(np.int8(0), 0, pd.DataFrame([[0, 0], [9, 0], [0, 9]]), color=np.str_("red"))

    with App([move, show]).open() as world:
        world.spawn(Spot(), Record(name="a"))
        world.step()
        assert world.query(Spot, Record).first() == (Spot(2), Record(1, items=[7]))
        assert picture(world, np.array([40, 20])).size == (40, 20)
        assert picture(world, np.uint8(200)).size == (200, 200)


ORDER = [5, 1, 2, 0, 4, 3, 7, 8, 6]  # as the first release shuffles with the seed 5


def shuffled(items):
    with App().open(seed=5) as world:
        world.rng.shuffle(items)
        return items, world.rng.random()


def test_shuffle_moves_whole_rows_as_it_moves_a_lists_items():
    order, following = shuffled(list(range(9)))
    assert order == ORDER
    pairs = np.arange(18).reshape(9, 2)
    records = np.array([(n, n / 2) for n in range(9)], "i4,f8")
    for array in (pairs, records, np.arange(9)):
        assert shuffled(array.copy())[0].tolist() == array[order].tolist()
    frame = pd.DataFrame({"n": range(9), "s": list("abcdefghi")}, index=range(20, 29))
    mixed, after = shuffled(frame.copy())
    pd.testing.assert_frame_equal(mixed, frame.iloc[order].set_axis(frame.index))
    assert (shuffled(frame.n.copy())[0].tolist(), after) == (order, following)


def test_choice_picks_a_row():
    def chosen(options):
        with App().open(seed=5) as world:
            return world.rng.choice(options)

    place = chosen(range(9))
    frame = pd.DataFrame({"n": range(9), "s": list("abcdefghi")}, index=range(20, 29))
    assert chosen(frame.n) == chosen(frame).n == chosen(frame.to_numpy())[0] == place
    assert chosen(frame.index) == 20 + place


def test_draws_from_a_series_numbered_in_another_order_follow_its_labels():
    series = pd.Series(range(9))[::-1].copy()
    assert shuffled(series)[0].sort_index().tolist() == ORDER


def test_a_range_of_small_integers_does_not_wrap_around():
    with App().open() as one, App().open() as other:
        assert one.rng.uniform(np.int8(-100), np.int8(100)) == other.rng.uniform(-100, 100)
        assert one.rng.randint(np.False_, np.uint8(255)) == other.rng.randint(0, 255)


def test_neither_library_is_imported():
    code = (
        "import sys, entitydb; world = entitydb.App().open(); world.rng.shuffle([1, 2]); "
        "assert object() not in world and not {'numpy', 'pandas'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("seed", [2**63, -(2**63) - 1, np.uint64(2**63)])
def test_a_seed_out_of_range_is_told_the_range(seed):
    with pytest.raises(InvalidValue, match=r"seed must be from -2\*\*63 to 2\*\*63 - 1"):
        App().open(seed=seed)
    for end in (-(2**63), 2**63 - 1):
        with App().open(seed=end) as world:
            assert world.seed == end


def test_sql_parameters(world):
    world.spawn(Record(1, 0.5, True, "a", items=[1, 2]))
    query = (
        'SELECT count(*) FROM record WHERE n = :n AND size = :size AND "on" = :on AND name = :name '
        "AND items = :items AND coalesce(foe, :foe) IS NULL"
    )
    given = {"n": np.uint8(1), "size": np.float32(0.5), "on": np.True_, "name": np.str_("a")}
    for items in (np.array([1, 2]), [np.int64(1), np.int8(2)]):
        assert world.sql(query, **given, items=items, foe=pd.NA).scalar() == 1
    world.execute(world.table(Record).update().values(on=np.False_, n=pd.NA, items=np.arange(1)))
    assert world.get(1, Record) == Record(None, 0.5, False, "a", items=[0])
