"""A field becomes unique only if it always has been."""

import os
import random
import re

import pytest

from commands import refused, succeeds
from entitydb import App, Entity, InvalidValue, SchemaError, Vec2, World, component, field, system
from migrating import declare, refusal, revise, save

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "8"))
Loose = declare("Seat", row=int, name=(str, ""))
Unique = declare("Seat", component(unique="row"), row=int, name=(str, ""))


def test_a_clash_is_named_and_once_it_is_forgotten_the_field_is_unique(target):
    save(target, Loose(row=1), Loose(row=2), Loose(row=1))
    newer = App(components=[Unique])
    assert re.search("Entities 1 and 3 .* row=1", refusal(newer, target))
    with App().open(target) as world:
        world.add(3, Loose(row=3))
        with pytest.raises(SchemaError, match="unique=.* List it in App"):
            world.get(1, Unique)
    assert re.search("tick 0, entities 1 and 3 both had row=1.*forget", refusal(newer, target))
    with App().open(target) as world:
        world.step()
        world.forget(before=2)
    with newer.open(target) as world, pytest.raises(InvalidValue, match="Entities 2 and 4"):
        world.spawn(Unique(row=2))
    with App(components=[Loose]).open(target) as world:
        world.spawn(Loose(row=2))


def test_a_key_follows_its_field_and_a_revision_cannot_break_it(target, tmp_path):
    save(target, Unique(row=2), Unique(row=3))
    renamed = (int, field(renamed_from="row"))
    Renamed = declare("Seat", component(unique="line"), line=renamed, name=(str, ""))
    with App(components=[Renamed]).open(target) as world, pytest.raises(InvalidValue):
        world.spawn(Renamed(line=2))
    folder = revise(tmp_path / "m", 'ops.convert_field("seat", "line", int, using="line / 2")')
    message = refusal(App(components=[Renamed], migrations=folder), target)
    assert "Entities 1 and 2" in message


def test_a_value_field_may_be_the_key(tmp_path):
    Spot = declare("Spot", component(unique="at"), at=Vec2)
    save(tmp_path / "a.db", Spot(at=Vec2(0.0, 1.5)), Spot(at=Vec2(1.5, 0.0)))
    with App().open(tmp_path / "a.db") as world, pytest.raises(InvalidValue, match="at_y=1.5"):
        world.spawn(Spot(at=Vec2(-0.0, 1.5)))


def test_a_snapshot_keeps_the_key_and_names_the_line_that_breaks_it(target, tmp_path):
    save(tmp_path / "a.db", Unique(row=7), Unique(row=8))
    good, bad = tmp_path / "good.jsonl", tmp_path / "bad.jsonl"
    succeeds("export", tmp_path / "a.db", good)
    bad.write_text(re.sub(r'("row": ?)8', r"\g<1>7", good.read_text()))
    (line,) = (n for n, text in enumerate(good.read_text().splitlines(), 1) if "8," in text)
    assert re.search(f"line {line}: Entities 1 and 2", refused("import", target, bad))
    succeeds("import", target, good)
    with App().open(target) as world, pytest.raises(InvalidValue, match="Entities 1 and 3"):
        world.spawn(Unique(row=7))


def shuffled_past(target, dice, every):
    """Play with no key, and end with no clash. Tells whether a recorded moment had one."""

    def scramble(world):
        entity, roll = dice.choice(list(world)), dice.random()
        if roll < 0.7:
            world.add(entity, Loose(row=dice.randrange(40)))
        elif roll < 0.85:
            world.remove(entity, Loose)
        else:
            world.despawn(entity)
            world.spawn()

    @system(python=True)
    def churn(world: World) -> None:
        scramble(world)

    def clashes(world):
        rows = [seat.row for (seat,) in world.query(Loose)]
        return len(set(rows)) < len(rows) and world.tick % every == 0

    with App([churn]).open(target, record_every=every) as world, world.transaction():
        world.spawn_many(Loose(row=row) for row in range(6))
        seen = False
        for _ in range(7):
            scramble(world)
            seen |= clashes(world)
            world.step()
            seen |= clashes(world)
        for entity, _ in world.query(Entity, Loose):
            world.add(entity, Loose(row=100 + entity))
        return seen


def test_history_is_refused_just_when_a_recorded_moment_has_a_clash(sqlite_target):
    outcomes = set()
    for number in range(EXAMPLES):
        target = sqlite_target()
        expected = shuffled_past(target, random.Random(number), every=(1, 2)[number % 2])
        try:
            App(components=[Unique]).open(target).close()
        except SchemaError:
            outcomes.add((expected, True))
        else:
            outcomes.add((expected, False))
    assert outcomes == {(True, True), (False, False)}
