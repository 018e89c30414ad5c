"""Two types of one name never share a table, however the world comes to know them."""

import importlib.util
import sys

import pytest

from entitydb import App, DeclarationError, World

SOURCE = """
from entitydb import component

@component{}
class State:
    n: int
"""


@pytest.fixture
def state(tmp_path, monkeypatch):
    """A function that gives the class `State` of a new module."""

    def load(name, file=None, options=""):
        path = tmp_path / f"{file or name}.py"
        path.write_text(SOURCE.format(options))
        spec = importlib.util.spec_from_file_location(name, path)
        monkeypatch.setitem(sys.modules, name, importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules[name])
        return sys.modules[name].State

    return load


@pytest.mark.parametrize("listed", [False, True])
def test_a_second_type_is_refused_until_it_has_a_name_of_its_own(target, state, listed):
    door, guard = state("doors"), state("guards")
    with App(components=[door] if listed else []).open(target) as world:
        entity = world.spawn(door(1))
        for call in (
            lambda: App(components=[door, guard]),
            lambda: world.add(entity, guard(2)),
            lambda: world.spawn(guard(2)),
            lambda: world.spawn_many([guard(2)]),
            lambda: world.get(entity, guard),
            lambda: list(world.query(guard)),
            lambda: world.remove(entity, guard),
        ):
            with pytest.raises(DeclarationError, match="Two types.* would share the table 'state'"):
                call()
        guard = state("guards", options="(name='guard_state')")
        world.add(entity, guard(2))
        assert (len(world), world.get(entity, door).n, world.get(entity, guard).n) == (1, 1, 2)


def test_two_types_that_arrive_in_one_call_are_refused(state):
    door, guard = state("doors")(1), state("guards")(2)
    with App().open() as world:
        for call in (lambda: world.spawn(door, guard), lambda: world.spawn_many([door, guard])):
            with pytest.raises(DeclarationError, match="Two types"):
                call()
        assert len(world) == 0


@pytest.mark.parametrize("again", ["doors", "doors_as_script"])
def test_a_type_that_is_defined_again_is_the_same_type(state, again):
    with App().open() as world:
        old = state("doors")
        world.spawn(old(1))
        new = state(again, file="doors")
        world.spawn(new(2))
        assert (world.get(1, new), world.get(2, old)) == (new(1), old(2))


def test_a_type_may_move_between_runs_and_a_reader_may_use_either(target, state):
    old, new = state("old_home"), state("new_home")
    for kind in (old, new):
        with App().open(target) as world:
            world.spawn(kind(1))
    with World.open(target) as save:
        assert (save.get(2, old), save.get(1, new)) == (old(1), new(1))
