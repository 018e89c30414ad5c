"""What the library hands out behaves like ordinary Python values."""

import copy
import dataclasses
import enum
import json
import pickle

import pytest

from entitydb import (
    App,
    InvalidValue,
    ReadOnlyError,
    TickError,
    World,
    component,
    field,
    system,
)


class Mood(enum.Enum):
    CALM = 1
    WILD = 2


@component
class Bag:
    size: int = 1
    items: list = field(default_factory=list)
    notes: dict = field(default_factory=dict)


BAG = Bag(2, [[1], {"a": []}], {"k": [1]})


def copies(value):
    return pickle.loads(pickle.dumps(value)), copy.deepcopy(value), copy.copy(value)


@pytest.fixture
def world(tmp_path):
    with App().open(tmp_path / "save.db") as world:
        world.spawn(BAG)
        yield world


@pytest.fixture(params=["get", "query", "facade"])
def bag(request, world):
    return {
        "get": world.get(1, Bag),
        "query": world.query(Bag).first()[0],
        "facade": world[1][Bag],
    }[request.param]


def test_a_component_compares_prints_and_matches(bag):
    assert (bag, repr(bag), vars(bag)) == (BAG, repr(BAG), vars(BAG))
    assert json.dumps(vars(bag)) == json.dumps(dataclasses.asdict(bag)) == json.dumps(vars(BAG))
    match bag:
        case Bag(size, [[first], {"a": []}]):
            assert (size, first) == (2, 1)
        case _:
            pytest.fail("no match")


def test_copies_are_writable_throughout(bag, world):
    for again in (*copies(bag), dataclasses.replace(bag), Bag(**dataclasses.asdict(bag))):
        assert again == BAG
        again.size += 1
        again.items[1]["a"].append(1)
        again.notes["k"].clear()
    dataclasses.asdict(bag)["items"][1]["b"] = 1
    dataclasses.astuple(bag)[1].append(1)
    assert bag == world.get(1, Bag) == BAG


def test_what_a_fetched_component_holds_stays_frozen(bag):
    for write in (bag.items.pop, bag.items[0].pop, bag.items[1].clear, bag.notes["k"].pop):
        with pytest.raises(ReadOnlyError):
            write()
    with pytest.raises(ReadOnlyError):
        vars(bag)["size"] = 3


def test_values_read_without_the_games_code_copy_and_compare(world, tmp_path):
    with World.open(tmp_path / "save.db") as one, World.open(tmp_path / "save.db") as other:
        for bag in (one.get(1, "bag"), one[1]["bag"]):
            assert copies(bag) == (other.get(1, "bag"),) * 3
        assert dataclasses.asdict(bag) == dataclasses.asdict(BAG)


def test_handles_say_how_to_copy_what_they_show(world):
    held = {"entity": world[1], "query": world.query(Bag)}
    assert copy.deepcopy(held) == held
    remedies = [(world, "fork"), (world[1], "components"), (held["query"], "list")]
    for handle, remedy in remedies:
        with pytest.raises(InvalidValue, match=remedy):
            pickle.dumps(handle)
    with pytest.raises(TypeError, match="fork"):
        copy.deepcopy(world)
    assert copies(list(held["query"]))[0] == [tuple(copies(world[1].components())[0])]
    with world.fork(":memory:") as branch:
        assert branch.checksum() == world.checksum()


@pytest.mark.parametrize("count", [2, 50_000])
def test_a_result_and_its_rows_pickle(world, count):
    result = world.sql(
        "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < :count) "
        "SELECT n, -n FROM t",
        count=count,
    )
    again = pickle.loads(pickle.dumps(result))
    assert (again.columns, again.rowcount, list(again)) == (result.columns, count, list(result))
    for row in copies(next(iter(result))):
        assert (row, row.n, json.dumps(row)) == ((1, -1), 1, "[1, -1]")


def test_differences_and_errors_pickle():
    @system(python=True)
    def fill(bag: Bag) -> None:
        bag.items = [1 // bag.size]
        bag.size -= 1

    with App([fill]).open() as world:
        world.spawn(Bag())
        with pytest.raises(TickError) as caught:
            world.step(2)
        changes = list(world.diff(0, 1))
    assert copies(changes) == (changes,) * 3
    for error in copies(caught.value):
        assert (str(error), error.system, error.tick) == (str(caught.value), "fill", 2)


def test_choice_takes_an_enum(world):
    assert {world.rng.choice(Mood) for _ in range(20)} == set(Mood)
