"""Commands apply when their system ends, in one order, in both executors."""

import pytest

from entitydb import (
    App,
    Archetype,
    ChildOf,
    Commands,
    Entity,
    Tick,
    TickError,
    component,
    system,
)


@component
class Cell:
    value: int = 0


@component
class Mark:
    by: int = 0


@component
class Aim:
    at: Entity | None = None


@component
class Frozen:
    pass


@pytest.fixture
def run(target, python):
    """Spawn the rows, run the systems for one tick and give the world."""
    opened = []

    def run(systems, rows):
        opened.append(world := App(systems=systems).open(target, python=python))
        world.spawn_many(rows)
        world.step()
        return world

    yield run
    for world in opened:
        world.close()


def values(world, kind=Cell):
    return {entity: value for entity, value in world.query(Entity, kind)}  # noqa: C416


def test_entities_that_despawn_themselves_are_all_visited(run):
    @system
    def expire(me: Entity, cell: Cell, cmd: Commands) -> None:
        cmd.despawn(me)
        cmd.spawn(Mark(me))

    world = run([expire], [[Cell()]] * 10)
    assert values(world, Mark) == {10 + n: Mark(n) for n in range(1, 11)}
    assert len(world) == 10


def test_spawned_entities_are_visited_by_later_systems_only(run):
    @system
    def divide(cell: Cell, cmd: Commands) -> None:
        cell.value += 1
        cmd.spawn(Cell(100))

    @system
    def age(cell: Cell) -> None:
        cell.value += 10

    world = run([divide, age], [[Cell()]] * 5)
    assert [cell.value for cell in values(world).values()] == [11] * 5 + [110] * 5


def test_ids_go_by_calling_entity_then_by_call(run):
    @system
    def breed(me: Entity, cell: Cell, cmd: Commands) -> None:
        if cell.value > 0:
            cmd.spawn(Mark(me * 10 + 1), ChildOf(me))
        cmd.spawn(Mark(me * 10 + 2))

    world = run([breed], [[Cell(1)], [Cell(0)], [Cell(1)]])
    assert values(world, Mark) == {4: Mark(11), 5: Mark(12), 6: Mark(22), 7: Mark(31), 8: Mark(32)}
    assert values(world, ChildOf) == {4: ChildOf(1), 7: ChildOf(3)}
    assert world.spawn() == 9


def test_a_despawn_beats_an_add_in_either_order(run):
    @system
    def strike(aim: Aim, cell: Cell, cmd: Commands) -> None:
        if cell.value == 0:
            cmd.add(aim.at, Mark())
        cmd.despawn(aim.at)
        if cell.value == 1:
            cmd.add(aim.at, Mark())

    world = run([strike], [[], [], [Aim(1), Cell(0)], [Aim(2), Cell(1)], [Aim(2), Cell(2)]])
    assert list(world.query(Entity, Aim | None)) == [(3, Aim()), (4, Aim()), (5, Aim())]
    assert world.sql("SELECT count(*) FROM mark").scalar() == 0


def test_the_last_add_wins(run):
    @system
    def sign(me: Entity, aim: Aim, cmd: Commands) -> None:
        cmd.add(aim.at, Mark(-me))
        if me != 4:
            cmd.add(aim.at, Mark(me))

    world = run([sign], [[Mark(0)], [], [Aim(1)], [Aim(1)], [Aim(2)], [Aim(2)]])
    assert values(world, Mark) == {1: Mark(-4), 2: Mark(6)}


def test_adds_and_removes_apply_in_call_order(run):
    @system
    def toggle(me: Entity, cell: Cell, cmd: Commands) -> None:
        if cell.value == 0:
            cmd.remove(me, Frozen, Mark)
        cmd.add(me, Frozen())
        if cell.value == 1:
            cmd.remove(me, Frozen)

    world = run([toggle], [[Cell(0), Mark()], [Cell(1), Frozen()], [Cell(2), Mark()]])
    assert list(values(world, Frozen)) == [1, 3] and list(values(world, Mark)) == [3]


def test_commands_copy_their_arguments_and_apply_after_assignments(run):
    @system
    def snapshot(me: Entity, cell: Cell, cmd: Commands) -> None:
        cell.value += 1
        cmd.spawn(cell)
        if me == 2:
            cmd.add(me, Cell(-1))
        cell.value += 10

    world = run([snapshot], [[Cell(0)], [Cell(5)]])
    assert values(world) == {1: Cell(11), 2: Cell(-1), 3: Cell(1), 4: Cell(6)}


def test_which_entities_match_is_fixed_when_the_system_starts(run):
    @system(without=[Frozen])
    def freeze_next(me: Entity, cell: Cell, cmd: Commands) -> None:
        cell.value += 1
        cmd.add(Entity(me + 1), Frozen())

    world = run([freeze_next], [[Cell()]] * 3)
    assert values(world) == dict.fromkeys([1, 2, 3], Cell(1))
    assert list(values(world, Frozen)) == [2, 3]


def test_commands_aimed_at_none_or_the_dead_are_dropped(run):
    @system
    def flail(aim: Aim, cell: Cell, cmd: Commands) -> None:
        cmd.add(aim.at, Mark())
        cmd.remove(aim.at, Cell)
        cmd.despawn(aim.at)
        cmd.add(Entity(cell.value), Mark())
        cmd.despawn(Entity(cell.value))

    world = run([flail], [[Aim(), Cell(99)]])
    assert list(world[1].components()) in ([Aim(), Cell(99)], [Cell(99), Aim()])
    assert values(world, Mark) == {} and len(world) == 1


def test_a_child_spawned_for_a_despawning_parent_goes_with_it(run):
    @system(having=[Cell])
    def burst(me: Entity, cmd: Commands) -> None:
        cmd.despawn(me)
        cmd.spawn(ChildOf(me))
        cmd.spawn(Aim(me))

    world = run([burst], [[Cell()]])
    assert list(world.query(Entity, Aim | None)) == [(3, Aim(None))]


STATUE = Archetype(Mark(1), Frozen())


def test_archetypes_spawn_from_systems_with_or_without_an_entity(run):
    @system
    def carve(cell: Cell, cmd: Commands) -> None:
        cmd.spawn(STATUE, Mark(cell.value))

    @system
    def deliver(tick: Tick, cmd: Commands) -> None:
        cmd.spawn(STATUE, Cell(tick.number))

    world = run([carve, deliver], [[Cell(7)]])
    assert list(world.query(Mark, Frozen, Cell | None)) == [
        (Mark(7), Frozen(), None),
        (Mark(1), Frozen(), Cell(1)),
    ]


def test_a_command_that_cannot_be_stored_fails_the_tick(run):
    @system
    def overflow(cell: Cell, cmd: Commands) -> None:
        cmd.spawn(Mark(cell.value * 4))

    with pytest.raises(TickError, match="overflow"):
        run([overflow], [[Cell(1)], [Cell(2**62)]])
