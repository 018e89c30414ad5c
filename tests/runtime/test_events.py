"""A handler gets each event once, in the order sent."""

import enum

import pytest

from entitydb import (
    App,
    Commands,
    Entity,
    InvalidValue,
    Query,
    Random,
    Tick,
    TickError,
    component,
    event,
    sql_system,
    system,
)
from playing import column, play_fixture

play = play_fixture()


@component
class Tape:
    """Takes one more digit for each event, so it shows their order."""

    digits: int = 0


@component
class Gun:
    aim: Entity | None = None
    digit: int = 0


@event
class Hit:
    digit: int
    source: Entity | None = None


class Colour(enum.Enum):
    RED = 1


@event
class Parcel:
    text: str
    colour: Colour
    fragile: bool
    weight: float | None
    contents: list


@system
def write(tape: Tape, hit: Hit):
    tape.digits = tape.digits * 10 + hit.digit


@system
def shoot(me: Entity, gun: Gun, tick: Tick, cmd: Commands):
    if tick.number == 1:
        cmd.emit(Hit(gun.digit, me), to=gun.aim)


def tapes(world, ticks=1):
    world.step(ticks)
    return list(column(world, Tape, "digits").values())


def test_addressed_and_broadcast_events_arrive_once_in_the_order_sent(play):
    world = play(write)
    a, b, _ = world.spawn_many([(Tape(),)] * 3)
    world.emit(Hit(1), to=b)
    world.emit(Hit(2))
    world.emit(Hit(3), to=a)
    world.emit(Hit(3), to=a)
    world.emit(Hit(4))
    assert tapes(world) == tapes(world) == [2334, 124, 24]


def test_a_handler_before_the_sender_gets_the_event_at_its_next_run(play):
    world = play(write, shoot)
    world.spawn(Gun(world.spawn(Tape()), 7))
    assert [tapes(world) for _ in range(3)] == [[0], [7], [7]]


def test_a_handler_after_the_sender_gets_inputs_first_then_events_by_sender(play):
    world = play(shoot, write)
    victim = world.spawn(Tape())
    world.spawn_many([(Gun(victim, 3),), (Gun(None, 9),), (Gun(victim, 1),)])
    world.emit(Hit(5), to=victim)
    assert tapes(world) == tapes(world) == [531]
    log = world.sql("SELECT tick, game_object_id, digit, source FROM hit ORDER BY tick, source")
    assert list(map(tuple, log)) == [(0, 1, 5, None), (1, 1, 3, 2), (1, 1, 1, 4)]


def test_an_addressee_that_is_gone_or_does_not_match_is_skipped_for_good(play):
    world = play(write)
    gone, bare = world.spawn(Tape()), world.spawn()
    world.emit(Hit(1), to=gone)
    world.emit(Hit(2), to=bare)
    world.despawn(gone)
    world.step()
    world.add(bare, Tape())
    assert tapes(world) == [0]


def test_a_handler_with_no_entity_gets_every_event_with_its_types(play):
    seen = []

    @system
    def sign(parcel: Parcel):
        seen.append(parcel)

    world = play(sign)
    sent = [Parcel("'; --", Colour.RED, True, None, [1]), Parcel("", Colour.RED, False, 0.1, [])]
    world.emit(sent[0], to=(gone := world.spawn()))
    world.emit(sent[1])
    world.despawn(gone)
    world.step(2)
    assert seen == sent and seen[0].fragile is True


def test_a_handler_that_emits_its_own_event_gets_it_next_time(play):
    @system
    def echo(me: Entity, tape: Tape, hit: Hit, cmd: Commands):
        tape.digits = tape.digits * 10 + hit.digit
        if hit.digit > 1:
            cmd.emit(Hit(hit.digit - 1), to=me)

    world = play(echo)
    world.emit(Hit(3), to=world.spawn(Tape()))
    assert [tapes(world) for _ in range(4)] == [[3], [32], [321], [321]]


def test_all_of_a_handlers_events_are_one_run(play):
    @system
    def react(me: Entity, tape: Tape, hit: Hit, others: Query[Tape], cmd: Commands):
        tape.digits += hit.digit + sum(other.digits for (other,) in others)
        cmd.spawn(Gun(digit=tape.digits))
        if hit.digit == 0:
            cmd.despawn(me)

    world = play(react)
    a, b = world.spawn(Tape(100)), world.spawn(Tape(1000))
    for digit, victim in [(0, b), (1, a), (2, b), (3, a)]:
        world.emit(Hit(digit), to=victim)
    assert tapes(world) == [2104]
    assert list(column(world, Gun, "digit").values()) == [1101, 2104, 1100, 1202]


def test_a_draw_depends_on_the_events_place_among_its_entitys_events(target, python):
    @system
    def roll(tape: Tape, hit: Hit, rng: Random):
        tape.digits = tape.digits * 10**6 + rng.randint(0, 10**6 - 1)

    def rolled(addressees, *where, **how):
        with App(systems=[roll]).open(*where, **how) as world:
            world.spawn_many([(Tape(),)] * 2)
            for entity in addressees:
                world.emit(Hit(0), to=entity)
            return divmod(tapes(world)[1], 10**6)

    first, second = rolled([1, 2, 1, 1, 2], target, python=python)
    assert first != second and (first, second) == rolled([2, 2], python=True)


@pytest.mark.parametrize("record_every", [1, None])
def test_events_wait_for_a_slow_handler_across_restarts(play, record_every):
    slow = system(every=3)(write.function)
    world = play(slow, shoot, record_every=record_every)
    world.spawn(Gun(world.spawn(Tape()), 1))
    assert tapes(world) == [0]
    world.emit(Hit(2))
    assert [tapes(play(slow, shoot), ticks) for ticks in (1, 1, 3)] == [[0], [12], [12]]


def test_a_handler_new_to_a_save_gets_no_earlier_event(play):
    world = play(shoot)
    world.spawn(Gun(world.spawn(Tape()), 1))
    world.step()
    world = play(shoot, write)
    world.emit(Hit(2))
    assert tapes(world) == [2]


def test_each_handler_keeps_its_own_place(play):
    world = play(system(name="early")(write.function), shoot, write)
    world.spawn(Gun(world.spawn(Tape()), 1))
    assert [tapes(world) for _ in range(3)] == [[1], [11], [11]]


def test_a_failed_tick_neither_sends_nor_uses_up_events(play):
    @system
    def fragile(gun: Gun):
        gun.digit //= gun.digit

    world = play(shoot, write, fragile)
    gun = world.spawn(Gun(world.spawn(Tape()), 0))
    world.emit(Hit(5))
    with pytest.raises(TickError):
        world.step()
    world[gun][Gun].digit = 2
    assert tapes(world, 2) == [52]


def test_sql_can_send_events(play, client):
    thunder = sql_system("thunder", "INSERT INTO hit (digit) SELECT 9 WHERE :tick = 1")
    world = play(thunder, write)
    world.spawn_many([(Tape(),)] * 2)
    world.emit(Hit(1))
    with client(play.target) as db:
        db.execute("INSERT INTO hit (game_object_id, digit) VALUES (2, 2), (NULL, 3), (2, 4)")
    world.emit(Hit(5))
    assert tapes(world, 2) == [1359, 123459]


def test_only_events_can_be_emitted_and_they_cannot_be_spawned():
    with App(systems=[write]).open() as world:
        with pytest.raises(InvalidValue, match="@component"):
            world.emit(Tape())
        with pytest.raises(InvalidValue, match="@event"):
            world.spawn(Hit(1))
        with pytest.raises(InvalidValue, match=r"Hit\.digit"):
            world.emit(Hit("one"))
