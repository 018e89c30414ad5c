"""What `cmd.spawn` gives, in both executors."""

from typing import NamedTuple

import pytest

from entitydb import (
    App,
    ChildOf,
    Commands,
    CompileError,
    Entity,
    Link,
    Query,
    TickError,
    component,
    event,
    resource,
    system,
)


@component
class Nest:
    eggs: int = 0
    chick: Entity | None = None


class Bond(NamedTuple):
    to: Entity | None
    strength: int


@component
class Chick:
    size: int = 0
    bond: Bond = Bond(None, 0)


@component
class Tag:
    pass


@component(symmetric=True)
class Knows(Link):
    pass


@event
class Peep:
    about: Entity | None = None


@resource
class Aviary:
    star: Entity | None = None


def rows(world, kind):
    return dict(iter(world.query(Entity, kind)))


def test_commands_and_entity_fields_accept_it(target, python):
    @system
    def hatch(me: Entity, nest: Nest, cmd: Commands) -> None:
        if nest.eggs:
            nest.chick = cmd.spawn(Chick(), Tag(), ChildOf(me))
        cmd.remove(nest.chick, Tag)
        twin = cmd.spawn(Chick(1, Bond(nest.chick, 2))) if nest.eggs > 1 else None
        cmd.add(twin, ChildOf(cmd.spawn()))
        cmd.emit(Peep(twin), to=nest.chick, delay=0)
        cmd.despawn(shell := cmd.spawn())
        cmd.spawn(ChildOf(shell))
        if twin is not None:
            cmd.link(Knows(me, twin))
            cmd.link(Knows(shell, me))
            cmd.link(Knows(twin, cmd.spawn()))
            cmd.unlink(Knows, twin, me)

    with App(systems=[hatch]).open(target, python=python) as world:
        world.spawn_many([Nest(2), Nest(0, chick=1), Nest(1)])
        world.step()
        assert rows(world, Nest) == {1: Nest(2, 4), 2: Nest(0, 1), 3: Nest(1, 13)}
        assert rows(world, Chick) == {4: Chick(), 5: Chick(1, Bond(4, 2)), 13: Chick()}
        assert rows(world, ChildOf) == {4: ChildOf(1), 5: ChildOf(6), 13: ChildOf(3)}
        assert list(rows(world, Knows).values()) == [Knows(5, 9)]
        assert rows(world, Tag) == {}
        peeps = world.sql("SELECT game_object_id, about FROM peep ORDER BY entitydb_order")
        assert list(peeps) == [(4, 5), (1, None), (13, None)]
        assert world.verify() is None


def test_each_turn_of_a_loop_has_its_own(target, python):
    @system
    def brood(nest: Nest, others: Query[Entity, Nest], cmd: Commands) -> None:
        eldest = cmd.spawn()
        for other, theirs in others:
            for size in range(2):
                chick = cmd.spawn(ChildOf(eldest)) if theirs.eggs else eldest
                cmd.add(chick, Chick(size, Bond(other, nest.eggs)))

    with App(systems=[brood]).open(target, python=python) as world:
        world.spawn_many([Nest(0), Nest(1), Nest(2)])
        world.step()
        parents = {entity: child.parent for entity, child in rows(world, ChildOf).items()}
        assert parents == {5: 4, 6: 4, 7: 4, 8: 4, 10: 9, 11: 9, 13: 12, 14: 12}
        bonds = [(entity, chick.size, *chick.bond) for entity, chick in rows(world, Chick).items()]
        assert bonds == [
            *[(5, 0, 2, 0), (6, 1, 2, 0), (7, 0, 3, 0), (8, 1, 3, 0)],
            *[(9, 1, 1, 1), (10, 0, 3, 1), (11, 1, 3, 1)],
            *[(12, 1, 1, 2), (13, 0, 2, 2), (14, 1, 2, 2)],
        ]


def test_a_real_loop_hands_it_to_the_next_turn_and_past_its_end(target, python):
    @system
    def string(me: Entity, nest: Nest, peep: Peep, cmd: Commands) -> None:
        last = me if nest.chick is None else nest.chick
        for size in range(nest.eggs):
            last = cmd.spawn(Chick(size), ChildOf(last))
        tries = 0
        while tries < 2:
            tries += 1
            nest.chick = cmd.spawn(ChildOf(last))
            if tries == nest.eggs:
                break

    with App(systems=[string]).open(target, python=python) as world:
        world.spawn_many([Nest(1), Nest(3), Nest(0)])
        world.emit(Peep())
        world.emit(Peep(), to=1)
        world.step()
        assert [nest.chick for nest in rows(world, Nest).values()] == [7, 12, 14]
        parents = [child.parent for child in rows(world, ChildOf).values()]
        assert parents == [1, 4, 5, 6, 2, 8, 9, 10, 10, 3, 3]


def test_a_handlers_field_keeps_it_for_the_next_event(target, python):
    @system
    def hatch(nest: Nest, peep: Peep, cmd: Commands) -> None:
        nest.eggs += 1
        if nest.chick is None or nest.eggs == 3:
            cmd.despawn(nest.chick)
            nest.chick = cmd.spawn()
        cmd.add(nest.chick, Chick(nest.eggs))

    with App(systems=[hatch]).open(target, python=python) as world:
        world.spawn_many([Nest(), Nest(), Nest(chick=4), Tag()])
        for entity in (1, 2, 1, 3, 2, 1, 1):
            world.emit(Peep(), to=entity)
        world.step()
        assert rows(world, Nest) == {1: Nest(4, 6), 2: Nest(2, 7), 3: Nest(1, 4)}
        assert rows(world, Chick) == {4: Chick(1), 6: Chick(4), 7: Chick(2)}
        assert 5 not in world


def test_a_resource_accepts_it():
    @system
    def found(aviary: Aviary, cmd: Commands) -> None:
        aviary.star = cmd.spawn(Chick())

    with App(systems=[found], resources=[Aviary()]).open() as world:
        world.step(2)
        assert world.resource(Aviary) == Aviary(2)


def test_it_is_false_and_is_not_none(python):
    @system
    def hatch(nest: Nest, cmd: Commands) -> None:
        chick = cmd.spawn()
        nest.eggs = (1 if chick else 2) + (10 if chick is None else 20)

    with App(systems=[hatch]).open(python=python) as world:
        world.spawn(Nest())
        world.step()
        assert world.get(1, Nest).eggs == 22


def compared(nest: Nest, cmd: Commands) -> None:
    nest.eggs = int(cmd.spawn() == nest.chick)


def counted(nest: Nest, cmd: Commands) -> None:
    nest.eggs = cmd.spawn()


def added(nest: Nest, cmd: Commands) -> None:
    nest.chick = cmd.spawn() + 0


def looked_up(nest: Nest, chicks: Query[Chick], cmd: Commands) -> None:
    nest.chick = cmd.spawn(Chick(3))
    if row := chicks.get(nest.chick):
        nest.eggs = row[0].size


@component(unique="bond")
class Ring:
    bond: Bond


def found(nest: Nest, rings: Query[Ring], cmd: Commands) -> None:
    nest.eggs = 1 if rings.find(Ring, bond=Bond(cmd.spawn(), 1)) else 0


def on_one_path(nest: Nest, chicks: Query[Chick], cmd: Commands) -> None:
    if nest.chick is None:
        nest.chick = cmd.spawn(Chick(3))
    nest.eggs = 1 if chicks.get(nest.chick) else 0


def written(nest: Nest, cmd: Commands) -> None:
    nest.eggs = len(f"{cmd.spawn()}")


@pytest.mark.parametrize(
    "function", [compared, counted, added, looked_up, found, on_one_path, written]
)
def test_any_other_use_is_an_error_which_turns_mends(function):
    with pytest.raises(CompileError, match="stand-in from cmd.spawn.*turns='ordered'"):
        App(systems=[system(function)])
    with App(systems=[system(python=True)(function)]).open() as world:
        world.spawn(Nest())
        with pytest.raises(TickError, match="stand-in from cmd.spawn.*turns='ordered'"):
            world.step()
    with App(systems=[system(turns="ordered")(function)]).open() as world:
        world.spawn(Nest())
        world.step()
        assert list(world) == [1, 2]


@pytest.mark.parametrize("nests", [1, 2], ids=["a later tick", "another caller"])
@pytest.mark.parametrize("as_field", [False, True])
def test_it_is_good_only_for_its_own_call(nests, as_field):
    kept = []

    @system(python=True)
    def hatch(nest: Nest, cmd: Commands) -> None:
        kept.append(cmd.spawn())
        if as_field:
            nest.chick = kept[0]
        else:
            cmd.add(kept[0], Tag())

    with App(systems=[hatch]).open() as world, pytest.raises(TickError, match="same call's"):
        world.spawn_many([Nest()] * nests)
        world.step(3 - nests)
