"""Systems that follow, make and break links, in both executors and taking turns."""

import pytest

from database_work import postgresql_reads, sqlite_work
from entitydb import (
    App,
    Commands,
    CompileError,
    Entity,
    Link,
    Query,
    Removed,
    TickError,
    component,
    system,
)
from playing import column, play_fixture

play = play_fixture()


@component
class View:
    value: float


@component(symmetric=True)
class Knows(Link):
    trust: float = 1.0


@component
class Follows(Link):
    pass


@component
class Loud:
    pass


@system
def listen(me: Entity, view: View, people: Query[View, Knows]) -> None:
    view.value += sum(k.trust * (v.value - view.value) for v, k in people.linked(Knows, source=me))


def links(world, kind):
    return dict(world.query(Entity, kind))


def test_a_sum_over_links_and_a_system_on_them(play):
    @system
    def drift(knows: Knows, views: Query[View]) -> None:
        a, b = views.get(knows.source), views.get(knows.target)
        if a and b and abs(a[0].value - b[0].value) > 1:
            knows.trust /= 2

    world = play(listen, drift)
    world.spawn_many(View(value) for value in (0.0, 4.0, 16.0, 1.0))
    world.spawn_many([Knows(1, 2, 0.5), Knows(3, 2, 0.25), Knows(4, 4)])
    world.step()
    assert column(world, View, "value") == {1: 2.0, 2: 5.0, 3: 13.0, 4: 1.0}
    assert column(world, Knows, "trust") == {5: 0.25, 6: 0.125, 7: 1.0}


def rewire(me: Entity, view: View, cmd: Commands) -> None:
    if me == 1:
        cmd.link(Knows(me, 4, 0.1))
        cmd.link(Knows(2, me, 0.2))  # replaces the values of 5
        cmd.unlink(Knows, 3, me)
        cmd.unlink(Knows, me, None)
        cmd.link(Follows(me, 2))
    elif me == 2:
        cmd.link(Knows(1, 3, 0.3))  # a new entity, as the old one was unlinked
        cmd.link(Knows(3, 4))
        cmd.link(Follows(me, 1))
    elif me == 3:
        cmd.link(Knows(4, 1, 0.4))
        cmd.unlink(Knows, 4, 3)


def test_the_last_call_on_a_pair_wins(play):
    world = play(system(rewire))
    world.spawn_many([View(0.0)] * 4 + [Knows(1, 2), Knows(1, 3)])
    world.step()
    assert links(world, Follows) == {7: Follows(1, 2), 8: Follows(2, 1)}
    assert links(world, Knows) == {5: Knows(1, 2, 0.2), 9: Knows(1, 3, 0.3), 10: Knows(4, 1, 0.4)}
    assert len(world) == 9


def test_a_link_can_be_spawned_in_the_place_of_another(play):
    @system
    def renew(me: Entity, view: View, cmd: Commands) -> None:
        if me == 4:
            cmd.despawn(6)
        else:
            cmd.unlink(Knows, me, 4)
        cmd.spawn(Knows(4, me, 0.5), Loud())
        if me == 4:
            cmd.link(Knows(me, me, 0.25))
            cmd.unlink(Knows, me, None)

    world = play(renew)
    world.spawn_many([View(0.0), View(0.0), Loud(), View(0.0), Knows(1, 4), Knows(4, 4)])
    world.step()
    assert links(world, Knows) == {7: Knows(4, 1, 0.5), 8: Knows(4, 2, 0.5), 9: Knows(4, 4, 0.25)}


def test_those_who_take_turns_see_the_links_as_earlier_turns_left_them():
    seen, lost = {}, []

    @system(turns="ordered")
    def look(me: Entity, view: View, people: Query[Entity, Knows], cmd: Commands) -> None:
        rewire(me, view, cmd)
        known = people.linked(Knows, source=1)
        seen[me] = [(other, knows.trust) for other, knows in known]
        for other, knows in known if me == 4 else ():
            knows.trust += other
            cmd.unlink(Knows, 1, 3)  # so the loop does not reach it

    @system
    def mourn(gone: Removed[Knows]) -> None:
        lost.append(gone.entity)

    with App([look, mourn]).open() as world:
        world.spawn_many([View(0.0)] * 4 + [Knows(1, 2), Knows(1, 3)])
        world.step()
        assert links(world, Knows) == {5: Knows(1, 2, 2.2), 7: Knows(1, 4, 0.4)}
    assert seen == {
        1: [(2, 0.2), (4, 0.1)],
        2: [(3, 0.3), (4, 0.1)],
        3: [(2, 0.2), (4, 0.4)],
        4: [(2, 0.2), (3, 0.3)],
    }
    assert 6 in lost


def to_the_dead(me: Entity, view: View, cmd: Commands) -> None:
    cmd.link(Follows(me, me + 10))


def to_the_next(me: Entity, view: View, cmd: Commands) -> None:
    cmd.link(Follows(me, me + 3))  # the id that the link itself would get


def twice(me: Entity, view: View, cmd: Commands) -> None:
    cmd.spawn(Knows(2, 1))


def moved(me: Entity, knows: Knows, cmd: Commands) -> None:
    cmd.add(me, Knows(knows.source, knows.source))


def backwards(me: Entity, view: View, people: Query[Entity]) -> None:
    view.value = people.linked(Knows, source=me, depth=me - 2).count()


@pytest.mark.parametrize("options", [{}, {"python": True}, {"turns": "ordered"}])
@pytest.mark.parametrize(
    ("function", "message"),
    [
        (to_the_dead, "(?i)follows.target"),
        (to_the_next, "(?i)follows.target"),
        (twice, "Entities 3 and 4 .* A pair has one link"),
        (moved, "(?i)ends of a knows"),
        (backwards, "depth must be at least 0"),
    ],
)
def test_breaking_a_rule_fails_the_tick(function, message, options):
    with App([system(**options)(function)]).open() as world:
        world.spawn_many([View(0.0), View(0.0), Knows(1, 2)])
        with pytest.raises(TickError, match=message):
            world.step()
        assert (world.tick, links(world, Knows)) == (0, {3: Knows(1, 2)})


def assigning(knows: Knows) -> None:
    knows.target = knows.source


def no_link(me: Entity, cmd: Commands) -> None:
    cmd.link(View(0.0))


def chained(me: Entity, view: View, people: Query[Knows]) -> None:
    view.value = people.linked(Knows, source=me, depth=2).count()


def no_id(view: View, people: Query[View]) -> None:
    view.value = people.linked(Knows, source=view).count()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (assigning, "ends of a Knows cannot be changed. Break it with unlink"),
        (no_link, "View is not a link"),
        (chained, "Leave Knows out of the query's types"),
        (no_id, "entity.* id"),
    ],
)
def test_both_executors_refuse_a_mistake(function, message):
    with pytest.raises(CompileError, match=message):
        App([system(function)]).open()
    with App([system(python=True)(function)]).open() as world:
        world.spawn_many([View(0.0), Knows(1, 1)])
        with pytest.raises(TickError, match=message):
            world.step()


@pytest.mark.parametrize("kind", [Knows, Follows])
def test_links_are_walked_from_the_side_that_has_fewer(kind):
    @system(without=[Loud])
    def hear(me: Entity, view: View, people: Query[View]) -> None:
        view.value += sum(v.value for (v,) in people.having(Loud).linked(kind, source=me))

    def steps(degree):
        with App([hear]).open(record_every=None) as world:
            ids = world.spawn_many(View(1.0) for _ in range(200))
            world.spawn_many(kind(a, b) for a in ids for b in ids[a : a + degree])
            world.add(2, Loud())
            work = sqlite_work(world, world.step)
            assert world.get(1, View).value == 2
            return work.steps

    assert steps(20) < 1.5 * steps(1)


def star(world, size):
    hub, *others = world.spawn_many(View(float(n)) for n in range(size))
    world.spawn_many(Knows(hub, other, 1 / size) for other in others)


def test_the_work_of_a_sum_follows_the_links_and_not_the_pairs(postgres_target):
    def steps(size):
        with App([listen]).open(record_every=None) as world:
            star(world, size)
            return sqlite_work(world, world.step).steps

    assert steps(400) < 5 * steps(100)
    with App([listen]).open(postgres_target(), record_every=None) as world:
        star(world, 200)
        assert postgresql_reads(world, "knows", world.step) < 5 * 200
