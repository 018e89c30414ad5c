"""Systems whose entities take turns."""

import copy
import pickle
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

import pytest

from entitydb import (
    App,
    Canvas,
    ChildOf,
    Commands,
    DeclarationError,
    Entity,
    Query,
    Random,
    Removed,
    TickError,
    Vec2,
    World,
    component,
    enum_component,
    event,
    resource,
    system,
)
from reference_random import ReferenceRandom


@component(space=("x", "y"))
class Position:
    x: float = 0.0
    y: float = 0.0


@component
class Purse:
    coins: int = 0
    friend: Entity | None = None


@component
class Tag:
    pass


@enum_component
class Mood(Enum):
    CALM = 1
    CROSS = 2


@resource
class Bank:
    coins: int = 0
    keeper: Entity | None = None


@event
class Gift:
    coins: int


def coins(world):
    return {entity: purse.coins for entity, purse in world.query(Entity, Purse)}


def test_a_resource_is_shared_out_in_the_order_of_a_key(target):
    @system(turns=lambda purse, tag: (tag and 1, -purse.coins))
    def withdraw(me: Entity, purse: Purse, tag: Tag | None, bank: Bank) -> None:
        purse.coins, bank.coins, bank.keeper = bank.coins, bank.coins - 1, me

    with App(systems=[withdraw], resources=[Bank(9)]).open(target) as world:
        world.spawn_many([(Purse(7), Tag()), Purse(1), Purse(5), Purse(1)])
        world.step()
        assert coins(world) == {3: 9, 2: 8, 4: 7, 1: 6}
        assert world.resource(Bank) == Bank(5, 1)
        assert world.at(0).resource(Bank) == Bank(9)
        assert world.verify() is None


def test_the_random_order_and_the_draws_ignore_who_else_there_is():
    seen = []

    @system(turns="random")
    def roll(me: Entity, purse: Purse, rng: Random) -> None:
        seen.append((me, rng.random(), rng.random()))

    with App(systems=[roll]).open(seed=5) as world:
        world.spawn_many([Purse()] * 12)
        world.despawn(4)
        world.step()
    dice = {entity: ReferenceRandom(5, 1, "roll", entity) for entity in {*range(1, 13)} - {4}}
    order = sorted(dice, key=lambda entity: dice[entity].polynomial("callers", entity))
    assert seen == [(entity, dice[entity].random(), dice[entity].random()) for entity in order]
    assert order != sorted(order)


def test_the_gone_lose_their_turn_and_newcomers_wait():
    @system(turns="ordered", having=[Mood.CALM])
    def act(me: Entity, purse: Purse, cmd: Commands) -> None:
        purse.coins += 1
        if me == 1:
            cmd.despawn(2)
            cmd.add(3, Mood.CROSS)
            cmd.add(4, Mood.CALM)
            purse.friend = cmd.spawn(Purse(), Mood.CALM)
            cmd.add(2, Tag())  # dropped, like any command for the dead
            cmd.despawn(None)

    with App(systems=[act]).open() as world:
        world.spawn_many((Purse(), Mood.CROSS if n == 4 else Mood.CALM) for n in range(1, 6))
        world.step()
        assert coins(world) == {1: 1, 3: 0, 4: 0, 5: 1, 6: 0}
        assert world.get(1, Purse).friend == 6


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ("ordered", [(3, 1), (1, 2), (2, 2), (3, 2), (1, 3)]),
        (lambda purse: -purse.coins, [(2, 2), (1, 2), (1, 3), (3, 1), (3, 2)]),
        ("random", None),
    ],
)
def test_a_handler_takes_each_event_once_with_the_draws_of_any_handler(turns, expected):
    seen = []

    def take(me: Entity, purse: Purse, gift: Gift, rng: Random) -> None:
        seen.append((me, gift.coins, rng.random()))

    for options in ({"python": True}, {"turns": turns}):
        with App(systems=[system(**options)(take)]).open(seed=1) as world:
            world.spawn_many([Purse(5), Purse(9), Purse(5), Tag()])
            for amount, to in enumerate([{"to": 3}, {}, {"to": 1}, {"to": 4}, {"to": 99}], 1):
                world.emit(Gift(amount), **to)
            world.step(2)
    assert sorted(seen[5:], key=lambda call: call[0]) == seen[:5]
    assert expected in (None, [call[:2] for call in seen[5:]])


def test_a_handler_sees_the_last_ones_commands_and_meets_its_own_events_next_time():
    @system(turns="ordered")
    def pass_on(me: Entity, purse: Purse, gift: Gift, others: Query[Purse], cmd: Commands) -> None:
        purse.coins += gift.coins + others.count()
        cmd.despawn(me + 1)
        cmd.emit(Gift(100), to=me)

    with App(systems=[pass_on]).open() as world:
        world.spawn_many([Purse()] * 4)
        world.emit(Gift(10))
        world.step()
        assert coins(world) == {1: 13, 3: 12}
        world.step()
        assert coins(world) == {1: 114, 3: 113}


def test_a_system_with_no_entity_writes_to_the_rows_of_its_query():
    @system(turns="ordered")
    def tax(purses: Query[Entity, Purse], bank: Bank, cmd: Commands) -> None:
        for entity, purse in purses:
            bank.coins, purse.coins, bank.keeper = bank.coins + 1, purse.coins - 1, entity
            cmd.despawn(entity + 1)  # the loop skips it
            cmd.spawn(Purse(50))  # and does not reach this
        cmd.despawn(bank.keeper)
        assert bank.keeper is None

    with App(systems=[tax], resources=[Bank()]).open() as world:
        world.spawn_many([Purse(5)] * 4)
        world.step()
        assert (coins(world), world.resource(Bank)) == ({1: 4, 5: 50, 6: 50}, Bank(2))


def test_commands_copy_and_add_keeps_the_object_that_the_system_holds():
    @system(turns="ordered", without=[Tag])
    def act(me: Entity, pos: Position, purse: Purse, near: Query[Position], cmd: Commands) -> None:
        cmd.add(me, Purse(7))
        purse.coins += 1
        cmd.remove(me, Position)
        cmd.add(me, Position())
        cmd.spawn(pos, Tag())
        for twin in (copy.copy(pos), pickle.loads(pickle.dumps(pos)), replace(pos)):
            twin.x = 3
        pos.x = 5
        assert (near.within((0, 0), 0).count(), near.within(pos, 4).count()) == (1, 0)

    with App(systems=[act]).open() as world:
        world.spawn(Position(), Purse())
        world.step()
        assert list(world.query(Position, Purse | None)) == [
            (Position(5), Purse(8)),
            (Position(), None),
        ]


def test_other_systems_hear_of_changes_and_removals(target):
    changed, lost = [], []

    @system(turns="ordered", added=[Tag])
    def act(others: Query[Entity, Purse], cmd: Commands) -> None:
        purses = dict(iter(others))
        purses[1].coins += 0
        purses[2].coins = purses[3].coins = purses[4].coins = purses[5].coins = 8
        cmd.despawn(3)
        cmd.remove(4, Purse)
        cmd.remove(5, Purse)
        cmd.add(5, Purse(1))
        cmd.despawn(cmd.spawn(Purse()))

    @system(changed=[Purse], python=True)
    def notice(me: Entity) -> None:
        changed.append(me)

    @system
    def mourn(removed: Removed[Purse]) -> None:
        lost.append((removed.entity, removed.value.coins))

    with App(systems=[act, notice, mourn]).open(target) as world:
        world.spawn_many([Purse()] * 5)
        world.step()
        changed.clear()
        world.spawn(Tag())
        world.step(2)
        assert (changed, lost) == ([2, 5], [(3, 8), (4, 8), (5, 8)])
        assert world.spawn() == 8


class Claim(NamedTuple):
    on: Entity | None
    worth: int


def test_values_lists_and_a_classs_own_setattr_are_followed():
    @component(space="at")
    class Body:
        at: Vec2
        claim: Claim
        log: list

        def __setattr__(self, name, value):
            object.__setattr__(self, name, value)

    @system(turns="ordered")
    def leap(me: Entity, body: Body, others: Query[Body], cmd: Commands) -> None:
        log = body.log
        cmd.despawn(body.claim.on)
        log += [others.within(body, 1).count(), body.claim.on]
        body.at += Vec2(10, 0)

    with App(systems=[leap]).open() as world:
        prey = world.spawn()
        world.spawn_many(Body(Vec2(x, 0), Claim(prey, 3), []) for x in (0, 10, 20))
        world.step()
        assert [body.log for (body,) in world.query(Body)] == [[0, None], [1, None], [1, None]]
        assert world.get(4, Body) == Body(Vec2(30, 0), Claim(None, 3), [1, None])


def test_a_despawn_reaches_types_that_the_code_never_names(sqlite_target):
    @system(turns="ordered", having=[Tag])
    def act(me: Entity, everyone: Query[Entity], bank: Bank, cmd: Commands) -> None:
        cmd.despawn(2)
        bank.coins = everyone.count()

    save = sqlite_target()
    with App().open(save) as world:
        world.spawn_many([Tag(), Position(), ChildOf(2), ChildOf(3), Purse(1, 4)])
    with App(systems=[act], resources=[Bank()]).open(save) as world:
        world.step()
        assert (list(world), world.resource(Bank).coins) == ([1, 5], 1)
        assert world.get(5, Purse) == Purse(1, None)


def test_nearest_copes_with_outliers_and_three_axes():
    @component(space=("x", "y", "z"))
    class Star:
        x: float
        y: float
        z: float
        twin: Entity | None = None

    def pair(star: Star, others: Query[Entity]) -> None:
        star.twin = others.nearest(star)[0]

    stars = [Star(n % 5 / 1e3, n * n % 17, 0) for n in range(60)] + [Star(1e100, -1e12, 1e-300)]
    twins = []
    for options in ({"python": True}, {"turns": "random"}):
        with App(systems=[system(**options)(pair)]).open() as world:
            world.spawn_many(stars)
            world.step()
            twins.append(list(world.query(Star)))
    assert twins[0] == twins[1]


def assign_dead(pos, purse, others, cmd):
    cmd.despawn(1)
    purse.friend = 1


def search_past_none(pos, purse, others, cmd):
    pos.x = None
    others.having(Position).within((0, 0), 1).count()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda pos, purse, others, cmd: 1 // 0, r"entity 2 .*test_turns.py:\d+: ZeroDivision"),
        (lambda pos, purse, others, cmd: cmd.spawn(ChildOf(99)), "entity 2 .*no entity 99"),
        (lambda pos, purse, others, cmd: setattr(purse, "coins", 0.5), "coins must be an int"),
        (lambda pos, purse, others, cmd: setattr(purse, "cions", 1), "has no field 'cions'"),
        (assign_dead, "entity 2, Purse.friend cannot be stored"),
        (search_past_none, "entity 2 .*Position.x must be a float"),
    ],
)
def test_a_failure_leaves_nothing(mistake, message):
    @system(turns="ordered")
    def act(me: Entity, pos: Position, purse: Purse, others: Query[Purse], cmd: Commands) -> None:
        pos.x += 1
        cmd.spawn(Tag())
        if me == 2:
            mistake(pos, purse, others, cmd)

    with App(systems=[act]).open() as world:
        world.spawn_many([(Position(), Purse())] * 3)
        before = world.checksum()
        with pytest.raises(TickError, match=message):
            world.step()
        assert world.checksum() == before


def with_purse(me: Entity, purse: Purse, tag: Tag) -> None: ...
def with_world(world: World) -> None: ...
def with_canvas(purse: Purse, canvas: Canvas) -> None: ...
def with_bank(bank: Bank) -> None: ...


@pytest.mark.parametrize(
    ("function", "turns", "message"),
    [
        (with_purse, "shuffled", "'random', 'ordered' or a lambda"),
        (with_purse, True, "'random', 'ordered' or a lambda"),
        (with_purse, lambda purse: 0, "Write turns=lambda purse, tag:"),
        (with_world, "ordered", "no Canvas or World"),
        (with_canvas, "ordered", "no Canvas or World"),
        (with_bank, "random", "Use turns='ordered'"),
    ],
)
def test_what_cannot_take_turns_is_refused(function, turns, message):
    with pytest.raises(DeclarationError, match=message):
        system(turns=turns)(function)


@pytest.mark.parametrize(
    "ask",
    [
        lambda q, pos, rng: rng.choice(q),
        lambda q, pos, rng: rng.choice(q.having(Tag)),
        lambda q, pos, rng: rng.choice(q.having(Mood)),
        lambda q, pos, rng: rng.choice(q.within(pos, 0)),
        lambda q, pos, rng: rng.choice(q.without(Tag).within(pos, 1, wrap=(4, None))),
        lambda q, pos, rng: rng.choice(q.within(pos, 2), weight=lambda e, _: e % 3),
        lambda q, pos, rng: rng.choice(q.where(lambda *_: rng.random() < 0.1)),
        lambda q, pos, rng: q.get(q.count() - q.without(Tag).count() + q.within(pos, 1).count()),
        lambda q, pos, rng: q.within(pos, 1).get(rng.randint(1, 30)),
        lambda q, pos, rng: q.claim(),
        lambda q, pos, rng: q.claim(same=pos),
        lambda q, pos, rng: q.within(pos, 1).order_by(lambda _, p: -p.x).claim(),
        lambda q, pos, rng: q.where(lambda e, _: e % 2).within(pos, 1).claim(same=Purse()),
    ],
)
def test_where_nothing_moves_picks_and_claims_are_those_of_acting_at_once(ask):
    def pick(pos: Position, purse: Purse, q: Query[Entity, Position], rng: Random) -> None:
        if row := ask(q, pos, rng):
            purse.friend = row[0]

    found = []
    for options in ({"python": True}, {"turns": "random"}):
        with App(systems=[system(having=[Tag], **options)(pick)]).open(seed=4) as world:
            world.spawn_many(
                (Position(n % 4, n % 3), Purse(), *[Tag()] * (n % 5 < 2)) for n in range(30)
            )
            world.step()
            found.append(list(world.query(Purse)))
    assert found[0] == found[1]
