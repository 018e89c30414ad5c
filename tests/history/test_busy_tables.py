"""Statements and history adapt to how much of a table changes. No result may show it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entitydb import (
    App,
    Commands,
    Entity,
    Query,
    TickError,
    component,
    resource,
    sql_system,
    system,
)


@resource
class Orders:
    speed: int = 0
    cull: int = 0  # despawn the entities whose id this divides
    nudge: int = 0  # an entity that plain SQL moves
    divisor: int = 1


@component
class Place:
    x: int


@component
class Pace:
    dx: int


@component
class Noticed:
    times: int = 0


@system
def move(place: Place, pace: Pace, orders: Orders) -> None:
    place.x += pace.dx * orders.speed


@system
def cull(me: Entity, pace: Pace, orders: Orders, cmd: Commands) -> None:
    if orders.cull and me % orders.cull == 0:
        cmd.despawn(me)
        cmd.spawn(Place(0), Pace(pace.dx))


nudge = sql_system(
    "nudge",
    "WITH chosen AS (SELECT nudge FROM orders) "
    "UPDATE place SET x = x + 1000 WHERE game_object_id IN (SELECT nudge FROM chosen)",
)


@system
def divide(orders: Orders) -> None:
    orders.divisor = orders.divisor * orders.divisor // orders.divisor


@system(changed=[Place])
def notice(noticed: Noticed) -> None:
    noticed.times += 1


def places(world):
    return {entity: place.x for entity, place in world.query(Entity, Place)}


class Model:
    def __init__(self, size):
        self.places = dict.fromkeys(range(1, size + 2), 0)
        self.paces = {entity: entity for entity in range(1, size + 1)}  # the last has none
        self.next_id = size + 2

    def step(self, orders):
        for entity, dx in list(self.paces.items()):
            self.places[entity] += dx * orders.speed
            if orders.cull and entity % orders.cull == 0:
                del self.places[entity], self.paces[entity]
                self.places[self.next_id], self.paces[self.next_id] = 0, dx
                self.next_id += 1
        if orders.nudge in self.places:
            self.places[orders.nudge] += 1000


spells = st.tuples(
    st.builds(
        Orders,
        speed=st.sampled_from([0, 1, 1]),
        cull=st.sampled_from([0, 0, 2, 17]),
        nudge=st.sampled_from([0, 3, 21]),
        divisor=st.sampled_from([1, 1, 1, 0]),
    ),
    st.integers(1, 6),
)


@pytest.mark.parametrize("record_every", [1, 3])
@settings(max_examples=6)
@given(story=st.lists(spells, min_size=3, max_size=5))
def test_history_is_whole_through_busy_and_quiet_spells(new_target, record_every, story):
    app, model, seen = App(systems=[move, cull, nudge, divide]), Model(20), {}
    with app.open(new_target(), record_every=record_every, resources=[Orders()]) as world:
        world.spawn_many([*((Place(0), Pace(n)) for n in range(1, 21)), Place(0)])
        for orders, ticks in [(Orders(speed=1), 5), *story, (Orders(), 3)]:
            world.set_resource(orders)
            world.execute("UPDATE place SET x = -x WHERE game_object_id = 21")
            model.places[21] *= -1
            seen[world.tick] = dict(model.places)
            if not orders.divisor:
                with pytest.raises(TickError):
                    world.step()
                continue
            for _ in range(ticks):
                world.step()
                model.step(orders)
                seen[world.tick] = dict(model.places)
        for tick in range(0, world.tick, record_every):
            past = world.at(tick)
            assert places(past) == seen[tick]
            assert list(past) == sorted(seen[tick])


def test_a_despawn_is_recorded_in_the_tick_that_a_busy_table_falls_quiet(target):
    with App(systems=[move, cull]).open(target, resources=[Orders(speed=1)]) as world:
        world.spawn_many((Place(0), Pace(1)) for _ in range(40))
        world.step(3)  # its rows are no longer noted, and its next update counts what it changes
        world.set_resource(Orders(cull=40))
        world.step(2)
        assert 40 in places(world.at(3))
        assert places(world.at(4)) == dict.fromkeys(range(1, 40), 3) | {41: 0}
        assert world.verify() is None


def test_history_stops_growing_soon_after_a_table_comes_to_rest(sqlite_target):
    def logged():
        logs = world.sql("SELECT name FROM sqlite_master WHERE name LIKE 'entitydb_log%'")
        return sum(world.sql(f"SELECT count(*) FROM {name}").scalar() for (name,) in logs)

    with App(systems=[move]).open(sqlite_target(), resources=[Orders(speed=1)]) as world:
        world.spawn_many((Place(0), Pace(1)) for _ in range(100))
        world.step(40)
        world.set_resource(Orders(speed=0))
        world.step(16)
        before = logged()
        world.step(20)
        assert logged() == before


def test_an_update_of_every_row_marks_only_those_that_change(target):
    with App(systems=[move, notice]).open(target, resources=[Orders(speed=1)]) as world:
        world.spawn_many((Place(0), Pace(min(n, 1)), Noticed()) for n in range(30))
        world.step(10)
        assert [noticed.times for (noticed,) in world.query(Noticed)] == [1] + [10] * 29


def test_a_trigger_of_ones_own_sees_only_the_rows_that_change(target, client):
    note = "INSERT INTO moved VALUES (NEW.game_object_id)"
    trigger = "CREATE TRIGGER mine AFTER UPDATE ON place FOR EACH ROW"
    with App(systems=[move]).open(target, resources=[Orders(speed=1)]) as world:
        world.spawn_many([Place(0), *((Place(0), Pace(min(n, 1))) for n in range(30))])
        with client(target) as db:
            db.execute("CREATE TABLE moved (id bigint)")
            if target.startswith("postgres"):
                body = f"$$ BEGIN {note}; RETURN NULL; END $$"
                db.execute(f"CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS {body}")
                db.execute(f"{trigger} EXECUTE FUNCTION note()")
            else:
                db.execute(f"{trigger} BEGIN {note}; END")
        world.step(6)
        assert world.sql("SELECT count(*) FROM moved").scalar() == 6 * 29


@pytest.mark.parametrize("from_outside", [False, True])
def test_a_trigger_of_ones_own_keeps_its_conflict_clause(sqlite_target, client, from_outside):
    path = sqlite_target()
    with App(systems=[move]).open(path, resources=[Orders(speed=1)]) as world, client(path) as db:
        world.spawn_many((Place(0), Pace(1)) for _ in range(30))
        world.step(5)
        execute = db.execute if from_outside else world.execute
        execute("CREATE TABLE latest (id INTEGER PRIMARY KEY, x)")
        execute(
            "CREATE TRIGGER mine AFTER UPDATE ON Place "
            "BEGIN INSERT OR REPLACE INTO latest VALUES (NEW.game_object_id, NEW.x); END"
        )
        world.step(5)
        assert world.sql("SELECT sum(x) FROM latest").scalar() == 30 * 10


def test_an_overflow_fails_a_tick_however_long_the_update_has_been_busy(target):
    with App(systems=[move]).open(target, resources=[Orders(speed=1)]) as world:
        world.spawn_many([(Place(0), Pace(1)), (Place(2**63 - 6), Pace(1))])
        with pytest.raises(TickError, match="64 bits"):
            world.step(10)
        assert (world.tick, places(world)) == (5, {1: 5, 2: 2**63 - 1})


@pytest.mark.parametrize("every", [3, 100])
def test_a_join_from_its_rarest_table_reaches_the_same_entities(target, every):
    with App(systems=[move, cull]).open(target, resources=[Orders(speed=2)]) as world:
        world.spawn_many((Place(n), Pace(1)) if n % every == 0 else Place(n) for n in range(1200))
        world.spawn(Pace(1))
        world.step(2)
        assert places(world) == {n + 1: n + 4 * (n % every == 0) for n in range(1200)}


@component(space=("x", "y"))
class Spot:
    x: float
    y: float


@component
class Member:
    club: str
    friends: int = 0
    nearest: int = 0


@system
def befriend(spot: Spot, member: Member, others: Query[Entity, Member]) -> None:
    alike = others.where(lambda _, other: other.club == member.club)
    member.friends = alike.within(spot, 2).count()
    if found := alike.nearest(spot):
        member.nearest = found[0]


def test_a_search_among_the_callers_own_kind_equals_brute_force(target):
    people = {n + 1: (n * 7 % 11, n * 5 % 6, "abc"[n % 3]) for n in range(60)}
    with App(systems=[befriend]).open(target) as world:
        world.spawn_many((Spot(x, y), Member(club)) for x, y, club in people.values())
        world.step()
        for entity, member in world.query(Entity, Member):
            x, y, club = people[entity]
            apart = [
                ((x - a) ** 2 + (y - b) ** 2, other)
                for other, (a, b, theirs) in people.items()
                if theirs == club and other != entity
            ]
            assert member.friends == sum(square <= 4 for square, _ in apart)
            assert member.nearest == min(apart)[1]


@system
def befriend_any(spot: Spot, member: Member, others: Query[Entity, Member | None]) -> None:
    alike = others.where(lambda _, other: other is not None and other.club == member.club)
    member.friends = alike.within(spot, 2).count()
    if found := alike.nearest(spot):
        member.nearest = found[0]


def test_a_search_among_the_callers_own_kind_passes_over_rows_of_no_kind(target, python):
    with App(systems=[befriend_any]).open(target, python=python) as world:
        world.spawn_many([(Spot(0, 0), Member("a")), Spot(1, 0), (Spot(2, 0), Member("a"))])
        world.step()
        assert list(world.query(Member)) == [(Member("a", 1, 3),), (Member("a", 1, 1),)]


@component
class Weight:
    own: float
    around: float = 0.0


@system
def weigh(spot: Spot, weight: Weight, others: Query[Weight]) -> None:
    weight.around = sum(other.own for (other,) in others.within(spot, 10))


def test_a_float_sum_over_neighbours_does_not_depend_on_where_they_stand(new_target):
    def sums(places):
        with App(systems=[weigh]).open(new_target()) as world:
            weights = [Weight(own) for own in (1e32, 1e16, 1.0, -1e32, -1e16, 3.0)]
            world.spawn_many((Spot(x, 0), w) for x, w in zip(places, weights, strict=True))
            world.step()
            return list(world.query(Weight))

    assert sums([0, 1, 2, 3, 4, 5]) == sums([0, 2, 4, 1, 3, 5]) == sums([5, 4, 3, 2, 1, 0])


@component
class Bag:
    items: list


def test_python_may_change_a_component_that_it_kept_from_an_earlier_call(sqlite_target):
    kept = {}

    @system(python=True)
    def count_on_the_first(place: Place, bag: Bag) -> None:
        kept.setdefault("place", place).x += 1
        kept.setdefault("items", bag.items).append(0)

    with App(systems=[count_on_the_first]).open(sqlite_target()) as world:
        world.spawn_many((Place(0), Bag([])) for _ in range(500))
        world.step()
        assert (world.get(1, Place), world.get(1, Bag)) == (Place(500), Bag([0] * 500))
        assert world.get(2, Place) == Place(0)
