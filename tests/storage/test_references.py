"""``Entity`` fields never dangle, however their target goes."""

import pytest

from entitydb import (
    App,
    ChildOf,
    Commands,
    Entity,
    EntityDBError,
    InvalidValue,
    NotFound,
    TickError,
    component,
    field,
    resource,
    system,
)


@component
class Aim:
    at: Entity | None = None
    backup: Entity | None = None


@component
class Leash:
    owner: Entity = field(on_despawn="remove")


@component
class Mounted:
    on: Entity = field(on_despawn="cascade")


@component
class Doomed:
    pass


@resource
class Camera:
    follows: Entity | None = None


@system(having=[Doomed])
def reap(me: Entity, cmd: Commands) -> None:
    cmd.despawn(me)


def make_app():
    return App(systems=[reap], components=[Aim, Leash, Mounted, ChildOf], resources=[Camera()])


@pytest.fixture
def world(target):
    with make_app().open(target) as world:
        yield world


@pytest.fixture(params=["api", "system", "client"])
def despawn(request, world, target, client):
    def despawn(entity):
        if request.param == "api":
            world.despawn(entity)
        elif request.param == "system":
            world.add(entity, Doomed())
        else:
            with client(target) as other:
                other.execute(f"DELETE FROM game_object WHERE game_object_id = {entity}")
        world.step()

    return despawn


def test_each_rule_applies_and_is_recorded(world, despawn):
    boss, bystander = world.spawn(), world.spawn()
    archer, dog = world.spawn(Aim(boss, bystander)), world.spawn(Leash(boss), Aim())
    rider = world.spawn(Mounted(boss), Aim(boss))
    flea = world.spawn(ChildOf(rider))
    bird = world.spawn(Aim(flea, boss), Leash(flea))
    world.set_resource(Camera(flea))
    world.step()
    despawn(boss)
    for moment in (world, world.at(2)):
        assert list(moment.query(Entity, Aim | None, Leash | None)) == [
            (bystander, None, None),
            (archer, Aim(None, bystander), None),
            (dog, Aim(), None),
            (bird, Aim(), None),
        ]
        assert moment.resource(Camera) == Camera(None)
        assert moment.sql("SELECT count(*) FROM child_of").scalar() == 0
    assert len(world.at(0)) == 7 and world.at(0).get(dog, Leash) == Leash(boss)


def test_a_chain_thousands_deep_despawns(world, despawn):
    root = world.spawn()
    with world.transaction():
        chain = world.spawn_many([()] * 2500)
        links = "INSERT INTO {} SELECT game_object_id, game_object_id - 1 FROM game_object WHERE {}"
        world.execute(links.format("child_of", "game_object_id > 1 AND game_object_id % 500 > 0"))
        world.execute(links.format("mounted", "game_object_id % 500 = 0"))
    watcher = world.spawn(Aim(chain[-1]))
    despawn(root)
    assert list(world.query(Entity, Aim)) == [(watcher, Aim())] and len(world) == 1


def test_a_cycle_of_cascades_despawns(world, despawn):
    first, second, selfish = world.spawn(), world.spawn(), world.spawn()
    world.add(first, ChildOf(second))
    world.add(second, Mounted(first))
    world.add(selfish, ChildOf(selfish))
    despawn(first)
    assert list(world.query(Entity)) == [(selfish,)]
    despawn(selfish)
    assert len(world) == 0


def test_removing_the_link_frees_the_child(world):
    parent = world.spawn()
    freed, bound = world.spawn(ChildOf(parent)), world.spawn(ChildOf(parent))
    assert world.get(bound, ChildOf).parent == parent
    world.remove(freed, ChildOf)
    world.despawn(parent)
    assert list(world.query(Entity)) == [(freed,)]


def test_storing_a_dead_id_fails_and_names_the_field(world):
    dead, archer = world.spawn(), world.spawn(Aim())
    world.despawn(dead)
    for call, name in (
        (lambda: world.spawn(Aim(backup=dead)), "backup"),
        (lambda: world.spawn_many([[Aim()], [ChildOf(99)]]), "parent"),
        (lambda: world.add(archer, Doomed(), Leash(dead)), "owner"),
        (lambda: setattr(world[archer][Aim], "backup", dead), "backup"),
        (lambda: world.set_resource(Camera(dead)), "follows"),
    ):
        with pytest.raises((InvalidValue, NotFound), match=name):
            call()
    with pytest.raises(EntityDBError):
        world.execute("UPDATE aim SET backup = :dead", dead=dead)
    assert list(world[archer].components()) == [Aim()] and len(world) == 1


def test_a_system_that_stores_a_dead_id_fails_its_tick(target, python):
    @system
    def misaim(aim: Aim) -> None:
        aim.at = Entity(99)

    with App(systems=[misaim]).open(target, python=python) as world:
        world.spawn(Aim())
        with pytest.raises(TickError, match="misaim"):
            world.step()
        assert world.get(1, Aim) == Aim()


def test_references_of_types_the_app_does_not_declare_still_hold(target):
    with make_app().open(target) as world:
        boss = world.spawn()
        archer, rider = world.spawn(Aim(boss)), world.spawn(Mounted(boss))
    with App().open(target) as world:
        world.step()
        world.despawn(boss)
        assert rider not in world
        assert list(world.sql("SELECT tick, at FROM aim_history ORDER BY tick")) == [
            (0, boss),
            (1, None),
        ]
    with make_app().open(target) as world:
        assert world.get(archer, Aim) == Aim()


@pytest.mark.parametrize("pragma", ["foreign_keys", "recursive_triggers"])
def test_a_sqlite_clients_own_pragmas_change_nothing(sqlite_target, client, pragma):
    target = sqlite_target()
    with make_app().open(target) as world, client(target) as other:
        world.spawn_many([(), ChildOf(1), ChildOf(2), Leash(3), Aim(2)])
        other.execute(f"PRAGMA {pragma} = ON")
        other.execute("DELETE FROM game_object WHERE game_object_id IN (1, 3)")
        assert list(world.query(Entity, Aim | None)) == [(4, None), (5, Aim())]
        other.execute("DELETE FROM game_object")
        assert world.spawn() == 6
