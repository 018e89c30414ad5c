"""The MonsterWars example follows its rules, and plays to a winner."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from entitydb import App, Entity
from released_figures import maths_library

game = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "examples" / "monster_wars.py"))
)
Kind, State = game.Kind, game.AIState
HUMAN, COMPUTER = 1, 2
# The default game as the first release played it, and the maths library that it was played with.
RELEASED_AT_250 = "a3917500f0491328d8881647caca758a3684ee3f8c90f8de8545c18d5b21e55d"
RELEASED_MATHS = "0e7d49e320f968a2"


def start(*systems, **rules):
    """Open a game with only these systems, or all of them, and nobody playing the first castle."""
    app = App(systems, setup=game.setup, dt=0.25) if systems else game.app
    return app.open(resources=[game.Rules(scripted=False, **rules)])


def place(world, monster, team, x, y=160, *more):
    at = game.Position(x, y)
    return world.spawn(monster, game.Team(team), at, game.Velocity(), game.Target(), *more)


def hp(world, *entities):
    return [world.get(entity, game.Health).cur_hp for entity in entities]


def column(world, query):
    return [value for (value,) in world.sql(query)]


def test_the_default_game_is_a_fight_through_all_four_states_that_ends_with_a_winner():
    with game.app.open() as world:
        while world.tick < 500 and not world.resource(game.Outcome).over:
            world.step(10)
        outcome = world.resource(game.Outcome)
        assert outcome.over and outcome.winner == COMPUTER
        if maths_library(world) == RELEASED_MATHS:
            assert world.at(250).checksum() == RELEASED_AT_250
        assert 0 < hp(world, outcome.winner)[0] <= 200
        assert world.get(3 - outcome.winner, game.Health) == game.Health(0, 200, alive=False)
        assert set(column(world, "SELECT state FROM ai_state_history")) == {s.name for s in State}
        assert set(column(world, "SELECT state FROM kind_history")) == {k.name for k in Kind}
        assert column(world, "SELECT DISTINCT game_object_id FROM buy ORDER BY 1") == [1, 2]
        assert world.sql("SELECT count(DISTINCT game_object_id) FROM hit").scalar() > 20


def test_the_first_castles_health_is_a_plain_row(target, client):
    game.app.open(target).close()
    with client(target) as db:
        rows = db.execute("SELECT * FROM health WHERE game_object_id = 1")
        assert [c[0] for c in rows.description] == ["game_object_id", "cur_hp", "max_hp", "alive"]
        assert rows.fetchall() == [(1, 200, 200, True)]


def test_coins_come_at_once_and_then_after_more_than_the_interval():
    with start(game.earn) as world:
        world.step(15)
        assert [world.at(t).get(HUMAN, game.Player).coins for t in (1, 7, 8, 15)] == [5, 5, 10, 15]


def test_purchases_are_served_in_order_while_the_coins_last():
    with start(game.recruit) as world:
        world[HUMAN][game.Player].coins = 85
        for kind in (Kind.CASTLE, Kind.MUNCH, Kind.MUNCH, Kind.QUIRK, Kind.ZAP, Kind.QUIRK):
            world.emit(game.Buy(kind), to=HUMAN)
        world.step()
        bought = list(world.query(Kind, game.Position).having(game.Steering))
        assert [kind.name for kind, _ in bought] == ["MUNCH", "QUIRK", "QUIRK", "ZAP"]
        assert all(pos.x == 120 and 80 <= pos.y <= 240 for _, pos in bought)
        assert len({pos.y for _, pos in bought}) == 4
        assert world.get(HUMAN, game.Player).coins == 0


def test_monsters_go_home_until_told_to_attack_and_a_zap_keeps_its_distance():
    with start(game.obey, game.aim, game.steer, game.move) as world:
        zap = place(world, game.ZAP, HUMAN, 120)
        world.step(40)
        assert world.get(zap, game.Position).x == pytest.approx(50, abs=10)
        world.emit(game.Stance(attacking=True), to=HUMAN)
        world.step(60)
        assert world.get(zap, game.Position).x == pytest.approx(430 - 100, abs=10)
        speeds = world.sql("SELECT dx, dy FROM velocity_history")
        assert max(math.hypot(*speed) for speed in speeds) == pytest.approx(50)


def test_crowded_friends_push_apart_and_coincident_ones_do_no_harm():
    with start(game.steer, game.move) as world:
        above, below = (place(world, game.QUIRK, HUMAN, 50, y) for y in (162, 158))
        twins = [place(world, game.QUIRK, COMPUTER, 430) for _ in range(2)]
        world.step()
        assert world.get(above, game.Velocity) == game.Velocity(0, 25)
        assert world.get(below, game.Velocity) == game.Velocity(0, -25)
        assert [world.get(twin, game.Velocity) for twin in twins] == [game.Velocity(0, 0)] * 2


@pytest.mark.parametrize(
    ("attacker", "left"), [(game.QUIRK, [8.75, 10, 10, 10]), (game.MUNCH, [0, 0, 10, 10])]
)
def test_a_quirk_hits_the_first_enemy_it_touches_and_a_munch_hits_all(attacker, left):
    with start(game.strike, game.suffer) as world:
        place(world, attacker, HUMAN, 200)
        zaps = [place(world, game.ZAP, COMPUTER, x) for x in (220, 201, 237.5)]
        friend = place(world, game.ZAP, HUMAN, 200)
        world.step()
        assert hp(world, *zaps, friend) == left


def test_hits_add_up_and_wait_for_strictly_more_than_the_cooldown():
    with start(game.strike, game.suffer) as world:
        for _ in range(2):
            place(world, game.QUIRK, COMPUTER, 109)
        world.step(7)
        assert column(world, "SELECT tick FROM hit ORDER BY tick") == [1, 1, 4, 4, 7, 7]
        assert hp(world, HUMAN) == [200 - 6 * 1.25]


@pytest.mark.parametrize(("x", "left"), [(255, 45), (256, 50)])
def test_a_gun_fires_within_its_range_and_the_laser_is_spent_by_its_hit(x, left):
    with start(game.aim, game.move, game.strike, game.shoot, game.suffer) as world:
        world.remove(COMPUTER, game.Gun)
        munch = place(world, game.MUNCH, COMPUTER, x)
        world.step(9)
        assert hp(world, munch) == [left]
        assert len(world) == 3


def test_a_dead_monster_fades_for_half_a_second():
    with start(game.suffer, game.expire) as world:
        quirk = place(world, game.QUIRK, HUMAN, 200)
        world.emit(game.Hit(99), to=quirk)
        world.step(2)
        assert world.get(quirk, game.Health) == game.Health(0, 5, alive=False)
        world.step()
        assert quirk not in world


@pytest.fixture(scope="module")
def ai():
    states = [game.mass, game.counter, game.defend, game.rush]
    return App([game.aim, game.scout, *states, game.change_state, game.recruit], setup=game.setup)


NEAR, FAR = 231, 230  # the computer's castle is at 430, and its alarm reaches 200


@pytest.mark.parametrize(
    ("state", "coins", "own", "enemy", "x", "then", "bought"),
    [
        ("MASS", 99, "", "ZAP", FAR, "MASS", ""),
        ("MASS", 50, "MUNCH", "ZAP", FAR, "COUNTER", ""),
        ("MASS", 100, "", "ZAP", NEAR, "DEFEND", ""),
        ("COUNTER", 100, "", "MUNCH", FAR, "COUNTER", ""),
        ("COUNTER", 75, "", "MUNCH", NEAR, "DEFEND", "ZAP ZAP QUIRK QUIRK"),
        ("DEFEND", 11, "", "ZAP MUNCH", NEAR, "DEFEND", "QUIRK"),
        ("DEFEND", 25, "", "MUNCH", NEAR, "DEFEND", ""),
        ("DEFEND", 51, "", "QUIRK", NEAR, "DEFEND", "MUNCH"),
        ("DEFEND", 51, "MUNCH", "QUIRK", NEAR, "DEFEND", ""),
        ("DEFEND", 51, "", "QUIRK", FAR, "RUSH", ""),
        ("RUSH", 10, "MUNCH", "ZAP", FAR, "RUSH", "QUIRK"),
        ("RUSH", 10, "ZAP", "ZAP", FAR, "RUSH", ""),
        ("RUSH", 10, "MUNCH", "ZAP", NEAR, "DEFEND", ""),
        ("RUSH", 10, "", "ZAP", FAR, "MASS", ""),
    ],
)
def test_the_computers_turn(ai, state, coins, own, enemy, x, then, bought):
    with ai.open() as world:
        world.add(COMPUTER, State[state], game.Player(coins, attacking=state == "RUSH"))
        for team, army, where in ((COMPUTER, own, 400), (HUMAN, enemy, x)):
            for kind in army.split():
                place(world, getattr(game, kind), team, where)
        world.step()
        assert world.get(COMPUTER, State) is State[then]
        assert world.get(COMPUTER, game.Player).attacking == (then == "RUSH")
        assert sorted(column(world, "SELECT kind FROM buy")) == sorted(bought.split())


@pytest.mark.parametrize(("fallen", "winner"), [([1], 2), ([2], 1), ([1, 2], None)])
def test_the_game_stops_when_a_castle_falls(fallen, winner):
    def state():
        return list(world.query(Entity, game.Position, game.Health))

    with start() as world:
        place(world, game.QUIRK, HUMAN, 200)
        for castle in fallen:
            world.emit(game.Hit(200), to=castle)
        world.step()
        before = state()
        world.step(10)
        assert world.resource(game.Outcome) == game.Outcome(over=True, winner=winner)
        assert state() == before
