"""A game that is migrated in mid-play goes on like one that had the new types from the start."""

import pytest

from entitydb import (
    App,
    ChildOf,
    Commands,
    Entity,
    Removed,
    World,
    component,
    event,
    field,
    resource,
    system,
)
from migrating import revise, rows


@resource
class Tally:
    lost: int = 0


def first():
    @component
    class Unit:
        x: int
        hp: int = 100
        seen: int = 0
        boss: Entity | None = None

    @event
    class Hit:
        power: int

    @system
    def hurt(unit: Unit, hit: Hit) -> None:  # before its sender, so events cross the migration
        unit.hp -= hit.power

    @system(changed=[Unit])
    def watch(unit: Unit) -> None:
        unit.seen += 1

    @system
    def walk(me: Entity, unit: Unit, cmd: Commands) -> None:
        if unit.boss is not None:
            unit.x += 1
            cmd.emit(Hit(unit.x), to=me)

    @system
    def mourn(gone: Removed[Unit], tally: Tally) -> None:
        tally.lost += gone.value.x

    return App([hurt, watch, walk, mourn]), lambda x, boss=None: [Unit(x, boss=boss)]


def last(folder):
    @component(renamed_from="Unit")
    class Actor:
        left: float = field(renamed_from="x")
        seen: int = 0
        chief: Entity | None = field(default=None, renamed_from="boss")
        title: str = "none"

    @component
    class Health:
        hp: int = 100

    @event(renamed_from="Hit")
    class Blow:
        force: int = field(renamed_from="power")

    @system
    def hurt(health: Health, blow: Blow) -> None:
        health.hp -= blow.force

    @system(changed=[Actor])
    def watch(actor: Actor) -> None:
        actor.seen += 1

    @system
    def walk(me: Entity, actor: Actor, cmd: Commands) -> None:
        if actor.chief is not None:
            actor.left += 1
            cmd.emit(Blow(int(actor.left)), to=me)

    @system
    def mourn(gone: Removed[Actor], tally: Tally) -> None:
        tally.lost += int(gone.value.left)

    app = App([hurt, watch, walk, mourn], migrations=folder)
    return app, lambda x, boss=None: [Actor(x, chief=boss), Health()]


def opening_moves(world, unit):
    chief = world.spawn(*unit(1))
    world.spawn_many([unit(2, chief), unit(3), [*unit(4), ChildOf(chief)]])
    world.step(3)
    world.despawn(world.spawn(*unit(50)))
    world.step()
    world.despawn(world.spawn(*unit(600)))  # the highest id, and a Removed that is yet to be seen


def past(world):
    ticks = [tick for (tick,) in rows(world, "SELECT tick FROM tick_history")]
    views = [rows(world, f"SELECT * FROM {name}_history") for name in ("actor", "health", "tally")]
    return views, {tick: world.at(tick).checksum() for tick in ticks}


@pytest.mark.parametrize("every", [1, 3, None])
def test_events_marks_references_ids_and_history_carry_over(new_target, tmp_path, every):
    target, copy = new_target(), tmp_path / "fork.db"
    app, unit = first()
    with app.open(target, record_every=every) as world:
        opening_moves(world, unit)
    app, unit = last(revise(tmp_path / "m", 'ops.move_fields("unit", "health", ["hp"])'))
    with app.open(target) as world, app.open(record_every=every) as native:
        opening_moves(native, unit)
        assert past(world) == past(native)
        for each in (world, native):
            each.step(2)
            each.despawn(1)
            assert each.spawn(*unit(7)) == 7
            each.step()
        assert past(world) == past(native)
        assert rows(world, "SELECT lost FROM tally") == [(655,)]
        assert rows(world, "SELECT chief FROM actor WHERE game_object_id < 5") == [(None,), (None,)]
        if every:
            assert world.verify() is None
            world.fork(copy, at=3).close()
            with app.open(copy) as fork:  # which knows that it has had the revision
                world.rewind(3)
                native.rewind(3)
                for each in (fork, world, native):
                    each.step(3)
                assert past(fork) == past(world) == past(native)
    with World.open(target) as plain:
        assert plain.get(2, "actor").title == "none"
