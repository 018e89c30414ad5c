"""``world.query``: joins, filters and lambdas, all answered by the database."""

import enum
import subprocess
import sys

import pytest

from entitydb import App, CompileError, Entity, EntityDBError, component, field


class Team(enum.Enum):
    RED = 1
    BLUE = 2


@component
class Position:
    x: float = 0.0
    y: float = 0.0


@component
class Unit:
    name: str
    hp: int = field(default=10, index=True)
    team: Team = Team.RED
    rank: int | None = None


@component
class Frozen:
    pass


@component
class Burning:
    pass


@component
class Unused:
    value: int = 0


@pytest.fixture
def world(target):
    with App().open(target) as world:
        world.spawn(Position(1, 5), Unit("a", 7, rank=2))
        world.spawn(Position(2, 4), Unit("B", -7, Team.BLUE), Frozen())
        world.spawn(Position(3, 3), Burning())
        world.spawn(Unit("é", 7, Team.BLUE, 1), Frozen(), Burning())
        world.spawn()
        # An update moves a row to the end of a PostgreSQL table.
        world.execute("UPDATE position SET y = y WHERE game_object_id = 1")
        yield world


def ids(query):
    return [row[0] for row in query]


def test_a_query_is_a_join_that_yields_tuples_in_id_order(world):
    assert list(world.query(Position)) == [(Position(x, 6 - x),) for x in (1, 2, 3)]
    assert [(u.name, e, p.x) for u, e, p in world.query(Unit, Entity, Position)] == [
        ("a", 1, 1.0),
        ("B", 2, 2.0),
    ]
    assert ids(world.query(Entity)) == [1, 2, 3, 4, 5]
    assert list(world.query(Entity, Frozen)) == [(2, Frozen()), (4, Frozen())]


def test_an_optional_component_is_none_where_it_is_missing(world):
    assert list(world.query(Position, Frozen | None)) == [
        (Position(1, 5), None),
        (Position(2, 4), Frozen()),
        (Position(3, 3), None),
    ]
    assert world.query(Frozen | None).count() == 5
    units = world.query(Entity, Unit | None)
    assert ids(units.where(lambda e, u: u is None or u.hp < 0)) == [2, 3, 5]


def test_filters_combine(world):
    everyone = world.query(Entity)
    assert ids(everyone.having(Frozen, Burning)) == [4]
    assert ids(everyone.without(Frozen, Burning)) == [1, 5]
    assert ids(everyone.any_of(Frozen, Burning)) == [2, 3, 4]
    assert ids(everyone.any_of(Frozen, Burning).any_of(Position).without(Unit)) == [3]
    assert ids(everyone) == [1, 2, 3, 4, 5]


def test_a_type_that_was_never_stored_matches_nothing(world):
    world.step()
    for moment in (world.at(0), world):
        assert list(moment.query(Unused)) == [] and not moment.has(1, Unused)
        assert moment.query(Entity).without(Unused).count() == 5
        assert moment.query(Entity, Unused | None).first() == (1, None)


def test_a_query_is_lazy_and_reads_afresh_each_time(world, new_target, target, client):
    thawed = world.query(Entity, Position).without(Frozen)
    assert ids(thawed) == [1, 3]
    world.add(1, Frozen())
    assert ids(thawed) == [3]
    with client(target) as other:
        other.execute("INSERT INTO frozen (game_object_id) VALUES (3)")
    with App().open(new_target()) as elsewhere:
        elsewhere.spawn(Position())
        assert ids(elsewhere.query(Entity, Position).without(Frozen)) == [1]
    assert ids(thawed) == []


def test_lambdas_mean_what_they_mean_in_python(world):
    units = world.query(Entity, Unit)
    for predicate in (
        lambda e, u: 0 < u.hp < 9 and e != 1,
        lambda e, u: u.hp // 2 == -4,
        lambda e, u: u.hp % 3 == 2,
        lambda e, u: u.hp / 2 == 3.5,
        lambda e, u: u.name < "a",
        lambda e, u: u.team is Team.BLUE,
        lambda e, u: u.team.name == "RED",
        lambda e, u: u.rank != 1,
        lambda e, u: u.rank is not None and u.rank > 1,
        lambda e, u: not u.rank,
        lambda e, u: u.name in ("é", "'; DROP TABLE unit; --"),
    ):
        expected = [row for row in units if predicate(*row)]
        assert 0 < len(expected) < 3
        assert list(units.where(predicate)) == expected


def test_captured_values_are_bound_anew_for_each_query(world):
    def beyond(edge):
        return ids(world.query(Entity, Position).where(lambda e, p: p.x > edge))

    assert [beyond(edge) for edge in (0, 1, 2.5, 3)] == [[1, 2, 3], [2, 3], [3], []]
    here = world.get(2, Position)
    assert ids(world.query(Entity, Position).where(lambda e, p: p.y <= here.y)) == [2, 3]


def test_two_lambdas_on_one_line_are_told_apart(world):
    query = world.query(Entity, Position)
    assert ids(query.where(lambda e, p: p.x > 1).where(lambda e, p: p.x < 3)) == [2]


def test_a_lambda_sees_only_the_rows_that_earlier_filters_kept(world):
    query = world.query(Entity, Position)
    assert ids(query.without(Frozen).where(lambda e, p: 1 / (p.x - 2) > 0)) == [3]
    assert ids(query.where(lambda e, p: p.x != 2).where(lambda e, p: 1 / (p.x - 2) > 0)) == [3]
    with pytest.raises(EntityDBError, match="zero"):
        query.where(lambda e, p: 1 / (p.x - 2) > 0).count()
    assert query.count() == 3


def test_order_by_breaks_ties_by_id_and_sorts_text_as_python_does(world):
    units = world.query(Entity, Unit)
    assert ids(units.order_by(lambda e, u: -u.hp)) == [1, 4, 2]
    assert ids(units.order_by(lambda e, u: u.name)) == [2, 1, 4]
    assert ids(units.order_by(lambda e, u: (u.hp, -e))) == [2, 4, 1]


def test_limit_count_first_and_get(world):
    by_height = world.query(Entity, Position).order_by(lambda e, p: p.y)
    assert ids(by_height.limit(2)) == [3, 2] and ids(by_height.limit(0)) == []
    assert (by_height.count(), by_height.limit(2).count(), by_height.limit(9).count()) == (3, 2, 3)
    assert by_height.first() == (3, Position(3, 3)) and by_height.limit(0).first() is None
    assert by_height.get(2) == (2, Position(2, 4))
    assert by_height.get(4) is None and by_height.without(Frozen).get(2) is None
    assert by_height.get(99) is None


def test_the_world_may_be_written_while_a_query_is_iterated(world):
    visited = []
    for entity, position in world.query(Entity, Position):
        visited.append(entity)
        world.spawn(position)
        world.despawn(entity)
    assert visited == [1, 2, 3] and ids(world.query(Entity, Position)) == [6, 7, 8]


def test_misuse_is_explained(world):
    query = world.query(Position)
    with pytest.raises(EntityDBError, match="lambda"):
        query.where(Position.y > 0).count()
    with pytest.raises(EntityDBError, match="argument|parameter"):
        query.where(lambda p, extra: p.x > 0).count()
    with pytest.raises(CompileError, match=r"test_queries\.py:\d+"):
        query.where(lambda p: str(p.x).startswith("1")).count()
    with pytest.raises(CompileError, match="zed"):
        query.where(lambda p: p.zed > 0).count()
    for call in (
        lambda: query.limit(-1).count(),
        lambda: query.having(Frozen()).count(),
        lambda: world.query(int).count(),
        lambda: world.query().count(),
    ):
        with pytest.raises(EntityDBError):
            call()


def test_a_query_becomes_a_data_frame(world):
    pytest.importorskip("pandas")
    pytest.importorskip("polars")
    query = world.query(Entity, Position).where(lambda e, p: p.x > 1)
    for frame in (query.to_pandas(), query.to_polars()):
        assert list(frame.columns) == ["game_object_id", "x", "y"]
        assert list(frame["x"]) == [2.0, 3.0]


def test_lambdas_without_source_text_run_in_python():
    program = """
from entitydb import App, component
@component
class N:
    n: int
with App().open() as world:
    world.spawn_many([N(n)] for n in range(6))
    odd = world.query(N).where(lambda c: c.n % 2).order_by(lambda c: -c.n)
    print([c.n for (c,) in odd.limit(2)], odd.count(), odd.first(), odd.get(1))
"""
    done = subprocess.run([sys.executable, "-"], input=program, capture_output=True, text=True)
    assert done.stdout == "[5, 3] 3 (N(n=5),) None\n", done.stderr
