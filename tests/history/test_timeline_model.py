"""Any mix of writes, steps and time travel leaves the history that a plain-dict model predicts.

A user's own trigger, unique index and view appear along the way.
ENTITYDB_TEST_EXAMPLES=300 runs more sequences, and a different set for each number.
"""

import functools
import os

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from entitydb import App, ChildOf, NotFound, TickError
from own_sql import is_postgres, schema_of, trigger
from timeline_game import (
    APP,
    FATAL_DT,
    KINDS,
    SYSTEMS,
    Badge,
    Breeder,
    Deaths,
    Diary,
    Health,
    Hit,
    Model,
    Note,
    Pet,
    Totals,
    contents,
    look_around,
    populate,
)

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "3"))
LOOKING_APP = App(systems=[*SYSTEMS, look_around], components=[Badge, Deaths], setup=populate)

places = st.integers(-2, 9)  # into a sorted list, so the newest is often chosen
points = st.integers(1, 6)
steps = st.lists(st.sampled_from([1.0, 0.1, 2.5]), min_size=1, max_size=3)
own_objects = st.sampled_from(["trigger", "index", "view"])
values = st.one_of(
    st.builds(Health, points),
    st.builds(Note, st.sampled_from(["", "it's", "é"]), st.booleans()),
    st.sampled_from([Diary(), Breeder()]),
)


def pick(options, place):
    return sorted(options)[place % len(options)]


@functools.cache
def world_draws(seed):
    with App().open(seed=seed) as world, world.transaction():
        return [world.rng.random() for _ in range(100)]


class Timeline(RuleBasedStateMachine):
    """`now` models the present, `past` each earlier tick, and `kept` lists the recorded ones."""

    def __init__(self, new_targets, client, record_every):
        super().__init__()
        self.new_targets, self.client, self.every = new_targets, client, record_every
        self.world, self.now, self.past = None, Model(), {}
        self.kept = {0} if record_every else set()
        self.own = []  # the user's objects that exist

    @initialize(
        app=st.sampled_from([APP, LOOKING_APP]),
        python=st.booleans(),
        own=st.lists(own_objects, max_size=3),
        dts=steps,
    )
    def create(self, app, python, own, dts):
        self.app, self.python, self.target = app, python, self.new_targets[0]()
        self.world = app.open(self.target, record_every=self.every, python=python)
        populate(self.now)
        for kind in own:
            self.build(kind, outside=False)
        self.step(dts)

    def readable(self):
        return sorted(self.kept | {self.now.tick})

    def entity(self, place):
        if not self.now.alive:
            assert self.world.spawn() == self.now.spawn()
        return pick(self.now.alive, place)

    def run_sql(self, statement, outside):
        if outside:
            with self.client(self.target) as db:
                db.execute(statement)
        else:
            self.world.execute(statement)

    @rule(dts=steps)
    def step(self, dts):
        for dt in dts:
            self.now.checksum = self.world.checksum()
            self.past[self.now.tick] = self.now.copy()
            self.world.step(dt=dt)
            self.now.step(dt)
            if self.every and self.now.tick % self.every == 0:
                self.kept.add(self.now.tick)

    @rule()
    def fail_a_step(self):
        before = self.world.checksum()
        with pytest.raises(TickError, match="unlucky"):
            self.world.step(dt=FATAL_DT)
        assert self.world.checksum() == before

    @rule(parts=st.lists(values, max_size=3), link=st.sampled_from([None, Pet, ChildOf]), to=places)
    def spawn(self, parts, link, to):
        parts = [*parts, link(self.entity(to))] if link else parts
        assert self.world.spawn(*parts) == self.now.spawn(*parts)

    @rule(place=places, edit=st.none() | values | st.sampled_from(sorted(KINDS)), dts=steps)
    def edit_and_step(self, place, edit, dts):
        entity = self.entity(place)
        if edit is None:
            self.world.despawn(entity)
            self.now.despawn(entity)
        elif isinstance(edit, str):
            self.world.remove(entity, KINDS[edit])
            self.now.remove(entity, edit)
        else:
            self.world.add(entity, edit)
            self.now.add(entity, edit)
        self.step(dts[1:])

    @rule(
        edit=st.sampled_from(["insert", "update", "remove", "despawn", "emit"]),
        place=places,
        outside=st.booleans(),
    )
    def edit_by_sql(self, edit, place, outside):
        entity, now = self.entity(place), self.now
        if edit == "insert":
            self.run_sql("INSERT INTO game_object DEFAULT VALUES", outside)
            now.spawn()
        elif edit == "update":
            self.run_sql(f"UPDATE health SET hp = hp + 2 WHERE game_object_id >= {entity}", outside)
            for other in [other for other in now.alive if other >= entity]:
                now.hurt(other, -2)
        elif edit == "remove":
            self.run_sql(f"DELETE FROM health WHERE game_object_id = {entity}", outside)
            now.remove(entity, "health")
        elif edit == "despawn":
            self.run_sql(f"DELETE FROM game_object WHERE game_object_id = {entity}", outside)
            now.despawn(entity)
        else:
            self.run_sql(f"INSERT INTO hit (game_object_id, amount) VALUES ({entity}, 2)", outside)
            now.hits.append((entity, 2))

    @rule(kind=own_objects, outside=st.booleans())
    def build(self, kind, outside):
        # A replay can tell when a trigger was made only to within the recorded ticks.
        unrecorded = self.every and self.now.tick not in self.kept
        if kind not in self.own and not (kind == "trigger" and unrecorded):
            self.define(kind, outside)
            self.own.append(kind)
            self.now.counting = "trigger" in self.own

    def define(self, kind, outside):
        count = 'UPDATE "new" SET id = id + 1'
        statements = {
            "trigger": trigger(self.target, "mourner", "AFTER DELETE ON health", count),
            "index": ["CREATE UNIQUE INDEX rank ON json_each (n)"],
            "view": [f"CREATE VIEW value AS SELECT * FROM {schema_of(self.target)}.health"],
        }
        for statement in statements[kind]:
            self.run_sql(statement, outside)

    @rule(awards=st.lists(st.tuples(places, st.integers(1, 2)), max_size=3), outside=st.booleans())
    def award(self, awards, outside):
        """Give badges to entities, taking each from the one that had it."""
        for place, n in awards:
            entity = self.entity(place)
            insert = f"INTO json_each (game_object_id, n) VALUES ({entity}, {n})"
            if "index" in self.own and not is_postgres(self.target):
                self.run_sql(f"REPLACE {insert}", outside)
            else:
                clash = f"n = {n} OR game_object_id = {entity}"
                self.run_sql(f"DELETE FROM json_each WHERE {clash}", outside)
                self.run_sql(f"INSERT {insert}", outside)
            for holder, badge in list(self.now.tables["badge"].items()):
                if badge["n"] == n:
                    self.now.remove(holder, "badge")
            self.now.add(entity, Badge(n))

    @rule(place=st.none() | places, amount=points)
    def emit(self, place, amount):
        address = {} if place is None else {"to": self.entity(place)}
        self.world.emit(Hit(amount), **address)
        self.now.hits.append((address.get("to"), amount))

    @rule(store=st.booleans())
    def draw(self, store):
        value = self.world.rng.random()
        assert value == world_draws(self.now.seed)[self.now.draws]
        self.now.draws += 1
        if store:
            self.now.totals["lost"] = int(1000 * value)
            self.world.set_resource(Totals(**self.now.totals))

    @rule()
    def reopen(self):
        self.world.close()
        self.world = self.app.open(self.target, python=self.python)

    def go_back(self, tick):
        self.now = self.past.get(tick, self.now)
        self.now.counting = "trigger" in self.own
        self.past = {t: model for t, model in self.past.items() if t < tick}
        self.kept = {t for t in self.kept if t <= tick}

    @rule(place=places, undone=st.sampled_from([False, False, True]))
    def rewind(self, place, undone):
        tick = pick(self.readable(), place)
        if undone:
            with pytest.raises(ZeroDivisionError), self.world.transaction():
                self.world.rewind(tick)
                raise ZeroDivisionError
        else:
            self.world.rewind(tick)
            self.go_back(tick)
        self.check_history()

    @rule(place=places, new_seed=st.sampled_from([None, 7]), every=st.sampled_from([0, 0, 1, 2]))
    def fork(self, place, new_seed, every):
        tick, before = pick(self.readable(), place), self.world.checksum()
        self.new_targets = [*self.new_targets[1:], self.new_targets[0]]
        self.target, options = self.new_targets[0](), {"record_every": every} if every else {}
        with self.world as parent:
            self.world = parent.fork(self.target, at=tick, seed=new_seed, **options)
            assert parent.checksum() == before
        self.go_back(tick)
        for kind in self.own:  # a fork holds only the world
            self.define(kind, outside=False)
        if every and not self.every:
            self.kept = {tick}
        self.every, self.now.seed = every or self.every, new_seed or self.now.seed
        self.check_history()

    @rule(place=places)
    def forget(self, place):
        before = pick(range(self.now.tick + 1), place)
        self.world.forget(before=before)
        self.kept = {tick for tick in self.kept if tick >= before}
        self.check_history()

    @invariant()
    def check_present(self):
        assert contents(self.world) == self.now.contents()
        assert self.world.resource(Deaths).id == self.now.deaths

    def check_history(self):
        world, models = self.world, self.past | {self.now.tick: self.now}
        assert sorted(t for (t,) in world.sql("SELECT tick FROM tick_history")) == self.readable()
        for tick, model in self.past.items():
            if tick in self.kept:
                assert contents(world.at(tick)) == model.contents()
                assert world.at(tick).checksum() == model.checksum
                assert world.at(tick).resource(Deaths).id == model.deaths
                if "view" in self.own:
                    viewed = world.at(tick).sql("SELECT game_object_id, hp FROM value")
                    assert {entity: {"hp": hp} for entity, hp in viewed} == model.tables["health"]
            else:
                with pytest.raises(NotFound, match="not kept"):
                    world.at(tick)
        viewed = world.sql("SELECT tick, game_object_id, hp FROM health_history ORDER BY 1, 2")
        assert [tuple(row) for row in viewed] == [
            (tick, entity, row["hp"])
            for tick in self.readable()
            for entity, row in sorted(models[tick].tables["health"].items())
        ]

    def check_replay(self):
        """A replay also shows the ticks that were not kept."""
        self.now.checksum = self.world.checksum()
        models, ticks = self.past | {self.now.tick: self.now}, []
        for frame in self.world.replay():
            ticks.append(frame.tick)
            assert contents(frame) == models[frame.tick].contents()
            # An input can hide from the next recorded tick that the trigger had run before it.
            if frame.tick in self.kept or "trigger" not in self.own:
                assert frame.checksum() == models[frame.tick].checksum
        assert ticks == list(range(self.readable()[0], self.now.tick + 1))
        assert self.world.verify() is None

    def teardown(self):
        if self.world is not None:
            try:
                if len(self.new_targets) > 1:
                    self.fork(place=-1, new_seed=None, every=0)
                self.step([1.0, 1.0])  # so that whatever is pending shows
                self.check_present()
                self.check_history()
                if self.every:
                    self.check_replay()
            finally:
                self.world.close()


def run(examples, new_targets, client, record_every):
    machine = seed(f"{EXAMPLES} {record_every}")(
        lambda: Timeline(new_targets, client, record_every)
    )
    options = settings(max_examples=examples, stateful_step_count=20, phases=[Phase.generate])
    run_state_machine_as_test(machine, settings=options)


@pytest.mark.parametrize("record_every", [1, 3, None])
def test_a_sqlite_timeline_follows_the_model(sqlite_target, client, record_every):
    run(EXAMPLES, [sqlite_target], client, record_every)


@pytest.mark.parametrize("record_every", [1, 3, None] if EXAMPLES > 3 else [3])
def test_a_timeline_that_forks_between_databases_follows_the_model(
    postgres_target, sqlite_target, client, record_every
):
    run(max(2, EXAMPLES // 5), [postgres_target, sqlite_target], client, record_every)
