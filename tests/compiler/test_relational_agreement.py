"""Generated systems with queries, events and commands give one world in every executor.

ENTITYDB_TEST_EXAMPLES=500 runs more games, and a different set for each number.
"""

import os
import random

from hypothesis import Phase, given, note, seed, settings
from hypothesis import strategies as st

from entitydb import App, ChildOf, Entity
from relational_programs import COMPONENTS, Hit, Rules, Shield, game, population
from subset_oracle import load

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "6"))


def play(app, rows, target=":memory:", python=False):
    """Give all that the world holds after each of two ticks."""
    states = []
    with app.open(target, seed=7, python=python) as world:
        ids = world.spawn_many(rows)
        world.emit(Hit(2))
        for entity in ids[::2]:
            world.emit(Hit(entity % 4, ids[-1]), to=entity)
        for entity in ids[1::3]:
            world.remove(entity, Shield)
        for _ in range(2):
            world.step()
            state = {kind: list(world.query(Entity, kind)) for kind in [*COMPONENTS, ChildOf]}
            state[Hit] = [tuple(row) for row in world.sql("SELECT * FROM hit ORDER BY 5")]
            states.append(state | {Entity: list(world.query(Entity))})
    return states


def check_game(directory, new_target, number):
    rng = random.Random(number)
    source, rows = game(rng, 3), population(rng)
    note(source)
    app = App(systems=load(directory, source).SYSTEMS, components=COMPONENTS, resources=[Rules()])
    expected = play(app, rows, python=True)
    assert play(app, rows, new_target()) == expected
    assert play(app, rows, new_target(), python=True) == expected


def test_compiled_systems_agree_with_the_python_executor(tmp_path, new_target):
    @seed(EXAMPLES)
    # A smaller number is no smaller game, so there is nothing to shrink.
    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(st.integers(0, 2**32))
    def check(number):
        check_game(tmp_path, new_target, number)

    check()
