"""Spawning, changing and despawning entities through the World."""

import copy
import dataclasses
import pickle

import pytest

from entitydb import (
    App,
    Archetype,
    DeclarationError,
    Entity,
    EntityDBError,
    InvalidValue,
    NotFound,
    ReadOnlyError,
    component,
    field,
    resource,
)


@component
class Position:
    x: float = 0.0
    y: float = 0.0


@component
class Health:
    hp: int = 10


@component
class Bag:
    items: list = field(default_factory=list)
    notes: dict = field(default_factory=dict)


@resource
class Wind:
    speed: float = 1.0


@pytest.fixture
def world(target):
    with App(resources=[Wind()]).open(target) as world:
        yield world


def test_ids_are_plain_ints_counted_from_one(world):
    ids = [world.spawn(), world.spawn(Position()), world.spawn(Position(), Health())]
    assert ids == [1, 2, 3] and {type(entity) for entity in ids} == {int}
    assert len(world) == 3
    assert [entity in world for entity in (0, 1, 3, 4, -1, 2**70)] == [0, 1, 1, 0, 0, 0]


def test_an_id_is_never_reused_even_after_a_restart(target):
    with App().open(target) as world:
        world.spawn_many([[Position()]] * 3)
        world.despawn(3)
    with App().open(target) as world:
        assert world.spawn() == 4
        world.despawn(4)
        assert world.spawn() == 5


def test_spawn_many_takes_any_iterable_of_mixed_rows(world):
    rows = [(Position(1, 1), Health(1)), (), [Health(3)], [Archetype(Health(4)), Health(5)]]
    assert list(world.spawn_many(row for row in rows)) == [1, 2, 3, 4]
    assert list(world.query(Entity, Health)) == [(1, Health(1)), (3, Health(3)), (4, Health(5))]
    assert list(world.spawn_many([])) == []


def test_spawn_many_is_all_or_nothing(world):
    with pytest.raises(InvalidValue, match="hp"):
        world.spawn_many([Health(n if n < 2000 else "x")] for n in range(2001))
    assert len(world) == 0
    assert world.spawn() == 1


def test_spawn_many_copies_each_row_as_it_is_yielded(world):
    def rows():
        health = Health(0)
        for health.hp in range(3):
            yield [health]

    world.spawn_many(rows())
    assert [health.hp for (health,) in world.query(Health)] == [0, 1, 2]


def test_add_inserts_or_replaces_and_copies(world):
    entity, bag = world.spawn(Health(1)), Bag(["rope"])
    world.add(entity, Health(2), bag, Health(3))
    bag.items.append("lamp")
    assert (world.get(entity, Health), world.get(entity, Bag)) == (Health(3), Bag(["rope"]))


def test_remove_takes_several_types_and_ignores_absent_ones(world):
    entity = world.spawn(Position(), Health())
    world.remove(entity, Position, Bag, Health)
    world.remove(entity, Position)
    assert entity in world and not world.has(entity, Position) and not world.has(entity, Health)


def test_despawn_removes_every_row_of_that_entity_only(world):
    gone, kept = world.spawn(Position(), Health()), world.spawn(Position())
    world.despawn(gone)
    assert gone not in world and len(world) == 1
    assert list(world.sql("SELECT game_object_id FROM position")) == [(kept,)]
    assert world.sql("SELECT count(*) FROM health").scalar() == 0


def test_an_unknown_entity_is_named(world):
    world.spawn(Health())
    for entity in (77, -1):
        for call in (
            lambda e: world.get(e, Health),
            lambda e: world.add(e, Health()),
            lambda e: world[e][Health].hp,
            world.despawn,
        ):
            with pytest.raises(NotFound, match=str(entity)):
                call(entity)
    assert world.query(Health).count() == 1


def test_a_missing_component_is_named(world):
    with pytest.raises(NotFound, match="Health"):
        world.get(world.spawn(Position()), Health)


def test_wrong_arguments_are_refused_clearly(world):
    entity = world.spawn(Health())
    for call in (
        lambda: world.spawn(Health),
        lambda: world.spawn("health"),
        lambda: world.spawn(None),
        lambda: world.spawn_many(5),
        lambda: world.add(entity, Health),
        lambda: world.add("1", Health()),
        lambda: world.get(entity, Health()),
        lambda: world.get(entity, int),
        lambda: world.get(1.0, Health),
        lambda: world.get(Health, entity),
        lambda: world.remove(entity, Health()),
        lambda: world.get(2**70, Health),
        lambda: world.despawn(None),
        lambda: world.despawn(True),
        lambda: world.step(-1),
        lambda: world.step(1.5),
        lambda: world.step(dt=float("nan")),
        lambda: world.step(dt="1"),
    ):
        with pytest.raises((InvalidValue, DeclarationError)):
            call()
    assert (world.tick, list(world.query(Entity, Health))) == (0, [(entity, Health())])


def test_values_that_were_read_are_frozen(world):
    entity = world.spawn(Health())
    world.step()
    for value in (
        world.get(entity, Health),
        world.query(Health).first()[0],
        world.at(0).get(entity, Health),
    ):
        with pytest.raises(ReadOnlyError, match=r"world\[|world\.add"):
            value.hp = 0
        with pytest.raises(EntityDBError):
            del value.hp
    with pytest.raises(ReadOnlyError, match="set_resource"):
        world.resource(Wind).speed = 2.0


def test_lists_and_dicts_that_were_read_are_frozen_all_the_way_down(world):
    bag = world.get(world.spawn(Bag([[2, 1]], {"a": {"b": 1}})), Bag)
    for change in (
        lambda: bag.items.append(1),
        lambda: bag.items.clear(),
        lambda: bag.items.__iadd__([1]),
        lambda: bag.items[0].sort(),
        lambda: bag.items[0].__setitem__(0, 5),
        lambda: bag.notes.update(c=1),
        lambda: bag.notes.setdefault("c", 1),
        lambda: bag.notes.__ior__({"c": 1}),
        lambda: bag.notes["a"].pop("b"),
    ):
        with pytest.raises(ReadOnlyError):
            change()
    assert bag == Bag([[2, 1]], {"a": {"b": 1}})


def test_a_frozen_value_behaves_like_a_plain_one(world):
    frozen = world.get(world.spawn(Bag(["rope"], {"a": [1]})), Bag)
    plain = Bag(["rope"], {"a": [1]})
    assert frozen == plain and plain == frozen and frozen != Bag()
    assert isinstance(frozen, Bag) and repr(frozen) == repr(plain)
    assert dataclasses.asdict(frozen) == dataclasses.asdict(plain)
    assert pickle.loads(pickle.dumps(frozen)) == copy.deepcopy(frozen) == plain
    assert world.get(world.spawn(frozen), Bag) == plain


def test_replace_gives_a_writable_copy(world):
    entity = world.spawn(Bag(["rope"], {"a": [1]}))
    bag = dataclasses.replace(world.get(entity, Bag))
    bag.items.append("lamp")
    bag.notes["a"].append(2)
    bag.notes = {**bag.notes, "b": 0}
    world.add(entity, bag)
    assert world.get(entity, Bag) == Bag(["rope", "lamp"], {"a": [1, 2], "b": 0})


def test_reading_does_not_run_post_init_again():
    @component
    class Doubled:
        value: int

        def __post_init__(self):
            self.value *= 2

    with App().open() as world:
        assert world.get(world.spawn(Doubled(2)), Doubled).value == 4


def test_worlds_of_one_app_share_nothing(new_target):
    app = App()
    with app.open(new_target()) as first, app.open(new_target()) as second:
        first.spawn(Health(1))
        assert len(second) == 0 and second.query(Health).count() == 0
        assert second.spawn(Health(2)) == 1
        assert first.get(1, Health) == Health(1)


def test_a_closed_world_says_so(world):
    world.close()
    world.close()
    for call in (world.spawn, world.step, lambda: len(world), lambda: world.sql("SELECT 1")):
        with pytest.raises(EntityDBError, match="closed"):
            call()


def test_rows_of_spawn_many_may_be_made_from_the_world_itself(world):
    ids = world.spawn_many(Health(world.spawn()) for _ in range(2))
    assert [world.get(entity, Health).hp for entity in ids] == [1, 2] and len(world) == 4


def test_two_types_of_one_name_are_refused_within_one_call():
    a, b = (component(type("State", (), {"__module__": module})) for module in "ab")
    with App().open() as world:
        with pytest.raises(DeclarationError, match="would share the table"):
            world.spawn(a(), Archetype(b()))
        with pytest.raises(DeclarationError, match="would share the table"):
            world.spawn_many([a(), b()])
        assert len(world) == 0
