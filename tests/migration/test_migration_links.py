"""A hand-made edge component becomes a Link, history included."""

import pytest

from entitydb import App, Entity, InvalidValue, Link, component, field
from entitydb.app import definition_of
from entitydb.migration.drafting import write_revision
from migrating import declare, refusal, save


@component
class Node:
    pass


@component(symmetric=True)
class Edge(Link):
    source: Entity = field(renamed_from="a")
    target: Entity = field(renamed_from="b")
    weight: float = 1.0


def cascading():
    return Entity, field(on_despawn="cascade")


ByReference = declare("Edge", a=cascading(), b=(Entity, field(on_despawn="remove")))
ByNumber = declare("Edge", a=int, b=int)
NODES = [Node()] * 3


def revised(target, folder):
    """Give the new game, with the revision that `entitydb revision` drafts for a save."""
    write_revision(target, definition_of(App(components=[Edge])).tables, folder, "Links")
    return App(components=[Edge], migrations=folder)


def test_references_become_ends_with_no_revision(target):
    save(target, *NODES, ByReference(a=1, b=2), ByReference(a=3, b=2))
    with App().open(target) as world:
        world.despawn(1)
    with App(components=[Edge]).open(target) as world:
        assert world.at(0).query(Entity).linked(Edge, source=2).count() == 2
        assert world.link(Edge(2, 3, 0.5)) == 5
        with pytest.raises(InvalidValue, match="A pair has one link"):
            world.spawn(Edge(2, 3))
        world.rewind(0)
        world.despawn(2)
        assert list(world) == [1, 3]


def test_a_link_may_become_a_plain_component_again(sqlite_target):
    save(target := sqlite_target(), *NODES, Edge(1, 2))
    plain = declare("Edge", source=cascading(), target=cascading(), weight=float)
    with App(components=[plain]).open(target) as world:
        world[4][plain].target = 3
        world.spawn(plain(source=1, target=3, weight=0.0))


def test_a_repeated_pair_is_named_now_or_in_the_past(target):
    app = App(components=[Edge])
    save(target, *NODES, ByReference(a=1, b=2), ByReference(a=2, b=1))
    assert "a Link, so nothing was changed. Entities 4 and 5" in refusal(app, target)
    with App().open(target) as world:
        world.despawn(5)
        world.step()
    assert "entities 4 and 5 both had source=1, target=2" in refusal(app, target)
    with App().open(target) as world:
        world.forget(2)
    app.open(target).close()


def test_a_dangling_end_is_named_now_or_in_the_past(target, tmp_path):
    save(target, *NODES, ByNumber(a=1, b=2), ByNumber(a=2, b=3))
    with App().open(target) as world:
        world.despawn(3)
    app = revised(target, tmp_path / "revisions")
    assert "must be a living entity" in (message := refusal(app, target))
    assert "Entity 5 has 3" in message
    with App().open(target) as world:
        world.step(2)
        world.despawn(5)
        world.step()
    assert "At tick 3, the target of entity 5 was 3, which did not" in refusal(app, target)
    with App().open(target) as world:
        world.forget(4)
    with app.open(target) as world:
        assert list(world.query(Entity, Edge).linked(Edge, source=2)) == [(1, Edge(1, 2))]


@pytest.mark.parametrize("every", [1, 3])
def test_an_end_that_came_after_its_edge_dangled_until_then(sqlite_target, tmp_path, every):
    with App().open(target := sqlite_target(), record_every=every) as world:
        world.spawn_many([Node(), ByNumber(a=1, b=3)])
        world.step(4)
        world.spawn(Node())
        world.step(4)
    app = revised(target, tmp_path / "revisions")
    assert "At tick 0, the target of entity 2 was 3" in refusal(app, target)
    with App().open(target) as world:
        world.forget(6)
    app.open(target).close()
