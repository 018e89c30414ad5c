"""Each operation of a revision, and the revisions that are refused."""

import enum
import random

import pytest

from entitydb import App, Entity, SchemaError, World, field, ops, resource, system
from migrating import contents, declare, refusal, revise, rows, save

every_recording = pytest.mark.parametrize("every", [1, 3, None])


def play(target, every, *makers):
    """Add, change and remove at random, and give each kept tick as {id: {table: value}}."""

    @system(python=True)
    def churn(world: World) -> None:
        scramble(world)

    def scramble(world):
        for _ in range(3):
            entity, roll = dice.choice(list(world)), dice.random()
            value = dice.choice(makers)(dice.randrange(100))
            if roll < 0.6:
                world.add(entity, value)
            elif roll < 0.85:
                world.remove(entity, type(value))
            else:
                world.despawn(entity)
                world.spawn(value)

    dice, types = random.Random(1), [type(make(0)) for make in makers]
    with App([churn], components=types).open(target, record_every=every) as world:
        world.spawn_many([make(n) for make in makers[: n % 3]] for n in range(8))
        for _ in range(10):
            world.step()
            if dice.random() < 0.4 or world.tick == 10:
                scramble(world)
        return {tick: held(world.at(tick), types) for tick in ticks(world)}


def ticks(world):
    return [tick for (tick,) in world.sql("SELECT tick FROM tick_history")]


def held(world, types):
    return {e: tuple(rest) for e, *rest in world.query(Entity, *(t | None for t in types))}


@every_recording
def test_convert_fill_and_drop_act_on_every_kept_tick(target, tmp_path, every):
    Old = declare("Unit", cm=int, junk=str)
    past = play(target, every, lambda n: Old(cm=n, junk="x"))
    Size = enum.Enum("Size", "SMALL BIG")
    New = declare("Unit", cm=float, size=Size, code=int)
    folder = revise(
        tmp_path / "m",
        """ops.fill_field("unit", "size", Literal["SMALL", "BIG"],"""
        """ using="CASE WHEN cm < 50 THEN 'SMALL' ELSE 'BIG' END")""",
        'ops.fill_field("unit", "code", int, using="game_object_id * 1000 + cm")',
        'ops.convert_field("unit", "cm", float, using="cm / 4.0")',
        'ops.drop_field("unit", "junk")',
    )

    def new(entity, old):
        size = old and (Size.SMALL if old.cm < 50 else Size.BIG)
        return (old and New(cm=old.cm / 4, size=size, code=entity * 1000 + old.cm),)

    for _ in range(2):  # the second open must not run it again
        with App(components=[New], migrations=folder).open(target) as world:
            for tick, was in past.items():
                assert held(world.at(tick), [New]) == {e: new(e, *old) for e, old in was.items()}


@every_recording
def test_fields_move_into_a_component_with_a_history_of_its_own(target, tmp_path, every):
    Unit, Body = declare("Unit", x=int, hp=int), declare("Body", mass=(float, 0.1))
    past = play(target, every, lambda n: Unit(x=n, hp=-n), lambda n: Body(mass=n / 2))
    types = declare("Unit", x=int), declare("Body", mass=(float, 0.1), life=int)
    line = 'ops.move_fields("unit", "body", {"hp": "life"}, defaults={"hp": 7})'

    def new(unit, body):
        fields = {"mass": body.mass if body else 0.1, "life": unit.hp if unit else 7}
        return unit and types[0](x=unit.x), (unit or body) and types[1](**fields)

    expected = {tick: {e: new(*old) for e, old in was.items()} for tick, was in past.items()}
    with App(components=types, migrations=revise(tmp_path / "m", line)).open(target) as world:
        assert {tick: held(world.at(tick), types) for tick in ticks(world)} == expected
        assert set(rows(world, "SELECT tick, game_object_id, life FROM body_history")) == {
            (tick, e, body.life) for tick in past for e, (_, body) in expected[tick].items() if body
        }
        world.step(3)  # files what was pending when the fields moved
        expected |= dict.fromkeys((10, 11, 12, 13), expected[10])
        assert all(held(world.at(tick), types) == expected[tick] for tick in ticks(world))
        if every:
            world.rewind(6)
            assert held(world, types) == expected[6]


def test_entities_that_gain_a_component_by_a_move_count_as_added(target, tmp_path):
    def game(Body, **options):
        @system(added=[Body])
        def greet(body: Body) -> None:
            body.greeted += 1

        return App([greet], **options)

    Unit, Body = declare("Unit", hp=int), declare("Body", greeted=(int, 0))
    with game(Body).open(target) as world:
        world.spawn_many([[Unit(hp=1)], [Unit(hp=2), Body()]])
        world.step()
    folder = revise(tmp_path / "m", 'ops.move_fields("unit", "body", ["hp"])')
    with game(declare("Body", greeted=(int, 0), hp=int), migrations=folder).open(target) as world:
        world.step(2)
        assert rows(world, "SELECT hp, greeted FROM body") == [(1, 1), (2, 1)]


@every_recording
def test_a_dropped_type_is_gone_and_its_name_is_free(target, tmp_path, every):
    save(target, declare("Unit", x=int)(x=1), declare("Wind", x=int)(x=2), record_every=every)
    Wind = declare("Wind", resource, speed=(int, 5))
    folder = revise(tmp_path / "m", 'ops.drop_type("wind")')
    with App(components=[Wind], migrations=folder).open(target) as world:
        world.step(2)
        world.despawn(2)
        assert rows(world, "SELECT * FROM wind_history WHERE tick IN (0, 3)") == [(3, 5)]
        assert rows(world, "SELECT x FROM unit") == [(1,)]
        assert every is None or world.verify() is None


def test_an_int_that_becomes_a_reference_follows_despawns(target, tmp_path):
    Old = declare("Unit", boss=int)
    save(target, Old(boss=0), Old(boss=1))
    line = 'ops.convert_field("unit", "boss", Entity | None, using="nullif(boss, 0)")'
    New = declare("Unit", boss=(Entity | None, field(default=None)))
    with App(components=[New], migrations=revise(tmp_path / "m", line)).open(target) as world:
        world.despawn(1)
        assert (world.at(0).get(2, New).boss, world.get(2, New).boss) == (1, None)


def test_a_new_save_skips_the_revisions_and_old_code_refuses_it(target, tmp_path):
    Unit = declare("Unit", x=int)
    folder = revise(tmp_path / "m", 'ops.convert_field("unit", "x", int, using="x * 100")')
    app = App(setup=lambda world: world.spawn(Unit(x=1)), migrations=folder)
    app.open(target).close()
    with app.open(target) as world:
        assert world.get(1, Unit).x == 1
    assert "revision r1, which this code lacks" in refusal(App(), target)


def test_a_revision_may_use_alembics_own_operations(target, tmp_path):
    save(target, declare("Unit", x=int)(x=1))
    with App(migrations=revise(tmp_path / "m", 'op.execute("UPDATE unit SET x = 5")')).open(
        target
    ) as world:
        world.step()
        assert rows(world, "SELECT tick, x FROM unit_history") == [(0, 1), (1, 5), (2, 5)]


BAD = {
    'convert_field("unit", "x", int, using=...)': "Replace `using=...`",
    'convert_field("unit", "x", int, using="x")': "not whole numbers",
    'convert_field("unit", "x", float, using="nonsense")': "unit.x cannot be set to 'nonsense'",
    'convert_field("unit", "x", float, using="nullif(x, 2.5)")': "must have a value",
    'convert_field("unit", "x", Entity | None, using="99")': "must be a living entity",
    'convert_field("unit", "x", Literal["A"], using="\'B\'")': "unit.x must name a member",
    'convert_field("unit", "x", set, using="0")': "cannot be stored as set",
    'fill_field("unit", "x", int, using="0")': "already has the field 'x'",
    'fill_field("unit", "tick", int, using="0")': "tick",
    'drop_field("unit", "z")': "no field 'z'. It has: x",
    'drop_type("game_object")': "no type 'game_object'",
    'move_fields("unit", "unit", ["x"])': "between two components",
    'move_fields("unit", "Bad Name", ["x"])': "must be lower-case",
    'move_fields("unit", "body", ["x"])': "body.x must have a value",
    'move_fields("unit", "body", ["x"], defaults={"y": 1})': "'y' is not a field that moves",
}


def test_a_bad_operation_is_named_and_undoes_those_before_it(target, tmp_path):
    save(target, declare("Unit", x=float, junk=int)(x=2.5, junk=1), declare("Body")())
    before = contents(target)
    for number, (call, cause) in enumerate(BAD.items()):
        folder = revise(tmp_path / str(number), 'ops.drop_field("unit", "junk")', f"ops.{call}")
        with pytest.raises(SchemaError, match="Revision r1.py failed") as caught:
            App(migrations=folder).open(target)
        assert cause in str(caught.value)
    assert contents(target) == before


def test_a_missing_revision_is_refused(sqlite_target, tmp_path):
    folder = revise(revise(tmp_path / "m", "pass"), "pass")
    (folder / "r1.py").unlink()
    with pytest.raises(SchemaError, match="cannot be put in order"), pytest.warns(UserWarning):
        App(migrations=folder).open(sqlite_target())


def test_operations_work_only_in_a_revision():
    with pytest.raises(SchemaError, match="only in a revision"):
        ops.drop_field("unit", "x")
