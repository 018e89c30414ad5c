"""`added`, `changed`, `Removed` and providers notice each change once, by any writer."""

import pytest

from entitydb import (
    App,
    ChildOf,
    Commands,
    DeclarationError,
    Entity,
    Removed,
    Tick,
    TickError,
    component,
    provider,
    sql_system,
    system,
)
from playing import column, play_fixture

play = play_fixture()

with_and_without_history = pytest.mark.parametrize("record_every", [1, None])


@component
class Size:
    n: int = 0


@component
class Scale:
    by: int = 1


@component
class Area:
    n: int


@component
class Seen:
    added: int = 0
    changed: int = 0
    lost: int = 0


@system(added=[Size])
def on_added(seen: Seen):
    seen.added += 1


@system(changed=[Size])
def on_changed(seen: Seen):
    seen.changed += 1


@system
def on_lost(seen: Seen, lost: Removed[Size]):
    seen.lost = seen.lost * 10 + lost.value.n


@provider
def area(size: Size, scale: Scale | None) -> Area:
    return Area(size.n * size.n * (scale.by if scale else 1))


def sized(world, count):
    return world.spawn_many([(Size(n), Seen()) for n in range(1, count + 1)])


def after_step(world, name, kind=Seen, ticks=1):
    world.step(ticks)
    return list(column(world, kind, name).values())


@with_and_without_history
def test_writes_between_ticks_are_seen_once_across_restarts(play, client, record_every):
    world = play(on_added, on_changed, record_every=record_every)
    sized(world, 8)
    assert after_step(world, "changed") == [1] * 8
    world.add(1, Size(9))
    world[2][Size].n += 1
    world.execute("UPDATE size SET n = 9 WHERE game_object_id = 3")
    world.add(5, Size(5))
    world.remove(6, Size)
    world.add(6, Size(6))
    world.add(7, Size(9))
    world.remove(7, Size)
    world.close()
    with client(play.target) as db:
        db.execute("UPDATE size SET n = CASE WHEN game_object_id = 4 THEN 9 ELSE n END")
    for _ in range(2):
        world = play(on_added, on_changed)
        assert after_step(world, "changed") == [2, 2, 2, 2, 1, 2, 1, 1]
        assert list(column(world, Seen, "added").values()) == [1, 1, 1, 1, 1, 2, 1, 1]


def assigns(size: Size, tick: Tick):
    size.n = max(size.n, 2) if tick.number == 2 else size.n


def adds(me: Entity, size: Size, tick: Tick, cmd: Commands):
    cmd.add(me, Size(max(size.n, 2) if tick.number == 2 else size.n))


@pytest.mark.parametrize(
    "writer",
    [system(assigns), system(adds), sql_system("bulk", "UPDATE size SET n = 2 WHERE :tick = 2")],
    ids=lambda writer: writer.name,
)
def test_readers_before_and_after_a_writer_see_its_change_once(play, writer):
    @system(changed=[Size])
    def early(seen: Seen):
        seen.lost += 1

    world = play(early, writer, on_changed, on_added)
    sized(world, 2)
    for expected in [Seen(1, 1, 1), Seen(1, 2, 1), Seen(1, 2, 2), Seen(1, 2, 2)]:
        world.step()
        assert [seen for (seen,) in world.query(Seen)] == [expected, Seen(1, 1, 1)]


def test_a_system_does_not_see_its_own_writes(play):
    @system(changed=[Size])
    def grow(size: Size, cmd: Commands):
        size.n += 1
        cmd.spawn(Size(100))

    world = play(grow)
    world.spawn(Size())
    assert after_step(world, "n", Size, ticks=3) == [1, 100]


def test_any_listed_type_counts_but_both_options_must_hold(play):
    @system(changed=[Size, Scale])
    def either(seen: Seen):
        seen.changed += 1

    @system(added=[Scale], changed=[Size])
    def both(seen: Seen):
        seen.added += 1

    world = play(either, both)
    sized(world, 4)
    world.step()
    world.add(1, Size(9))
    world.add(2, Scale())
    world.add(3, Size(9), Scale())
    assert after_step(world, "changed") == [2, 2, 2, 1]
    assert after_step(world, "added") == [0, 0, 1, 0]


def test_changes_wait_for_a_slow_system_and_outlast_a_failed_tick(play):
    @system
    def fragile(scale: Scale, tick: Tick):
        scale.by = 1 // (tick.number - scale.by) * 0 + scale.by

    world = play(system(changed=[Size], every=3)(on_changed.function), fragile)
    (entity,), bomb = sized(world, 1), world.spawn(Scale(3))
    world.step()
    world.add(entity, Size(5))
    with pytest.raises(TickError):
        world.step(2)
    world.despawn(bomb)
    assert after_step(world, "changed") == after_step(world, "changed", ticks=3) == [1]


def test_a_system_new_to_a_save_sees_every_row_as_added_and_no_earlier_loss(play):
    world = play()
    sized(world, 2)
    world.step()
    world.remove(2, Size)
    world = play(on_added, on_changed, on_lost)
    world.step(2)
    assert list(world.query(Seen)) == [(Seen(1, 1, 0),), (Seen(),)]


@with_and_without_history
def test_every_way_to_lose_a_component_is_an_event(play, client, record_every):
    losses = []

    @system
    def mourn(lost: Removed[Size]):
        losses.append((lost.entity, lost.value))

    @system
    def cull(me: Entity, size: Size, cmd: Commands):
        if size.n == 6:
            cmd.remove(me, Size)
        if size.n == 7:
            cmd.despawn(me)

    world = play(cull, mourn, on_lost, record_every=record_every)
    sized(world, 9)
    world.add(8, ChildOf(7))
    world.remove(2, Size)
    world.remove(2, Size)
    world.despawn(1)
    world.execute("DELETE FROM size WHERE n = 3")
    world.close()
    with client(play.target) as db:
        db.execute("DELETE FROM size WHERE n = 5")
        db.execute("DELETE FROM game_object WHERE game_object_id = 4")
    assert after_step(play(cull, mourn, on_lost), "lost", ticks=2) == [2, 3, 5, 6, 0]
    assert losses == [(n, Size(n)) for n in (2, 1, 3, 5, 4, 6, 7, 8)]


def test_commands_give_a_loss_only_for_a_component_that_was_there(play):
    @system(added=[Seen])
    def churn(me: Entity, cmd: Commands):
        if me == 1:
            cmd.remove(me, Size)
        cmd.add(me, Size(7))
        if me > 2:
            cmd.remove(me, Size)

    world = play(churn, on_lost)
    sized(world, 2)
    world.spawn(Seen())
    assert after_step(world, "lost") == [1, 0, 0]
    assert column(world, Size, "n") == {1: 7, 2: 7}


@with_and_without_history
def test_a_provider_follows_its_inputs_and_fills_gaps(play, client, record_every):
    world = play(area, record_every=record_every)
    sized(world, 6)
    world.add(3, Scale(10))
    assert after_step(world, "n", Area) == [1, 4, 90, 16, 25, 36]
    world.add(1, Scale(2))
    world.remove(2, Area)
    world.remove(3, Scale)
    world.add(5, Area(-1))
    world.remove(6, Size)
    with client(play.target) as db:
        db.execute("UPDATE size SET n = 10 WHERE game_object_id = 4")
    assert after_step(play(area), "n", Area) == [2, 4, 9, 100, -1, 36]


def test_providers_chain_and_an_equal_result_is_no_change(play):
    @provider
    def tally(area: Area, me: Entity, tick: Tick) -> Seen:
        return Seen(area.n, tick.number)

    world = play(area, tally)
    world.spawn_many([(Size(2),), (Size(3),)])
    world.step()
    world.add(1, Size(-2))
    world.add(2, Size(4))
    world.step(2)
    assert list(world.query(Seen)) == [(Seen(4, 1),), (Seen(16, 2),)]


def no_result(size: Size) -> None: ...
def own_input(size: Size) -> Size: ...
def no_input() -> Area: ...
def with_commands(size: Size, cmd: Commands) -> Area: ...


@pytest.mark.parametrize("function", [no_result, own_input, no_input, with_commands])
def test_a_provider_maps_components_to_another(function):
    with pytest.raises(DeclarationError, match=function.__name__):
        provider(function)


def machinery(client, target):
    """Give the names of a save's tables, and the text of its triggers."""
    with client(target) as db:
        if not target.startswith("postgres"):
            rows = db.execute("SELECT name || sql FROM sqlite_master WHERE sql IS NOT NULL")
        else:
            rows = db.execute(
                """SELECT relname::text FROM pg_class
                   WHERE relnamespace = current_schema::regnamespace
                   UNION ALL
                   SELECT prosrc FROM pg_proc WHERE pronamespace = current_schema::regnamespace"""
            )
        return " ".join(text for (text,) in rows)


def test_a_world_that_tracks_nothing_has_no_tables_or_triggers_for_it(target, client):
    def traces(*systems):
        with App(systems=[system(assigns), *systems]).open(target) as world:
            sized(world, 1)
            world.step()
        text = machinery(client, target)
        return [word for word in ("entitydb_changed", "entitydb_removed") if word in text]

    assert traces() == []
    assert traces(on_changed, on_lost) == ["entitydb_changed", "entitydb_removed"]
