"""A small game that keeps every kind of state between ticks, and the same game on plain dicts."""

import copy
import dataclasses

from entitydb import (
    App,
    ChildOf,
    Commands,
    Entity,
    Random,
    Removed,
    Tick,
    World,
    component,
    event,
    resource,
    system,
)
from reference_random import ReferenceRandom

FATAL_DT = 13.0


@component
class Health:
    hp: int


@component
class Diary:
    changes: int = 0
    roll: int = 0


@component
class Breeder:
    pass


@component
class Pet:
    owner: Entity | None


@component
class Note:  # no system names it, so its table appears on first use
    text: str
    urgent: bool = False


@resource
class Totals:
    lost: int = 0
    time: float = 0.0


@component(name="json_each")
class Badge:  # all its names are ones that SQL or entitydb uses too
    n: int
    rowid: int = 0
    true: int = 0
    value: str = ""


@resource(name="new")
class Deaths:  # only a user's trigger writes it
    id: int = 0


@event
class Hit:
    amount: int


@system
def mourn(loss: Removed[Health], totals: Totals) -> None:
    totals.lost += 100 + loss.value.hp


@system(changed=[Health], every=2)
def notice(diary: Diary) -> None:
    diary.changes += 1


@system(every=2)
def absorb(hit: Hit, health: Health) -> None:
    health.hp -= hit.amount


@system(having=[Breeder])
def breed(me: Entity, health: Health, cmd: Commands) -> None:
    health.hp -= 1
    if health.hp % 2 == 0:
        cmd.spawn(Health(2), Diary(), ChildOf(me))
    if health.hp <= 0:
        cmd.despawn(me)


@system
def bite(pet: Pet, cmd: Commands) -> None:
    cmd.emit(Hit(1), to=pet.owner)


@system(every=3)
def roll(diary: Diary, rng: Random) -> None:
    diary.roll = rng.randint(0, 999)


@system
def keep_time(tick: Tick, totals: Totals) -> None:
    totals.time = tick.time
    if tick.dt == FATAL_DT:
        raise RuntimeError("unlucky")


@system
def look_around(world: World) -> None:
    """Changes nothing, but a replay must keep history for a system that could read it."""
    assert world.tick > 0


SYSTEMS = [mourn, notice, absorb, breed, bite, roll, keep_time]
KINDS = {
    "health": Health,
    "diary": Diary,
    "breeder": Breeder,
    "pet": Pet,
    "child_of": ChildOf,
    "note": Note,
    "badge": Badge,
}


def populate(world):
    mother = world.spawn(Health(40), Diary(), Breeder())
    world.spawn(Health(5), Diary(), Breeder(), Pet(mother))
    world.spawn(Pet(world.spawn(Health(200), Diary())))


APP = App(systems=SYSTEMS, components=[Badge, Deaths], setup=populate)


def contents(world):
    """Read a world into the form of `Model.contents`."""
    tables = {
        name: {entity: dataclasses.asdict(value) for entity, value in world.query(Entity, kind)}
        for name, kind in KINDS.items()
    }
    clock = world.tick, world.time, world.seed
    return clock, set(world), dataclasses.asdict(world.resource(Totals)), tables


class Model:
    """The game with no database. Its rows are dicts, by table and entity."""

    def __init__(self):
        self.tick, self.time, self.seed, self.draws, self.next_id = 0, 0.0, 0, 0, 1
        self.alive, self.tables = set(), {name: {} for name in KINDS}
        self.totals = {"lost": 0, "time": 0.0}
        self.hits, self.losses, self.changed = [], [], set()
        self.deaths, self.counting = 0, False  # whether the user's trigger exists
        self.checksum = None  # as the real world gave it when this tick last stood

    def copy(self):
        return copy.deepcopy(self)

    def contents(self):
        return (self.tick, self.time, self.seed), self.alive, self.totals, self.tables

    def spawn(self, *components):
        entity, self.next_id = self.next_id, self.next_id + 1
        self.alive.add(entity)
        self.add(entity, *components)
        return entity

    def add(self, entity, *components):
        for value in components:
            name = next(name for name, kind in KINDS.items() if kind is type(value))
            row = dataclasses.asdict(value)
            if name == "health" and self.tables[name].get(entity) != row:
                self.changed.add(entity)
            self.tables[name][entity] = row

    def remove(self, entity, name):
        row = self.tables[name].pop(entity, None)
        if name == "health" and row:
            self.losses.append(row["hp"])
            self.deaths += self.counting
            self.changed.discard(entity)

    def despawn(self, entity):
        self.alive.discard(entity)
        for name in KINDS:
            self.remove(entity, name)
        for pet in self.tables["pet"].values():
            if pet["owner"] == entity:
                pet["owner"] = None
        for child, row in list(self.tables["child_of"].items()):
            if row["parent"] == entity:
                self.despawn(child)

    def hurt(self, entity, amount):
        if entity in self.tables["health"]:
            self.add(entity, Health(self.tables["health"][entity]["hp"] - amount))

    def step(self, dt):
        self.tick, self.time = self.tick + 1, self.time + dt
        health, diaries = self.tables["health"], self.tables["diary"]
        self.totals["lost"] += sum(100 + hp for hp in self.losses)
        self.losses = []
        if self.tick % 2 == 0:
            for entity in self.changed & diaries.keys():
                diaries[entity]["changes"] += 1
            self.changed = set()
            for target, amount in self.hits:
                for entity in list(health) if target is None else [target]:
                    self.hurt(entity, amount)
            self.hits = []
        breeders = sorted(self.tables["breeder"].keys() & health.keys())
        for entity in breeders:
            self.hurt(entity, 1)
            if health[entity]["hp"] % 2 == 0:
                self.spawn(Health(2), Diary(), ChildOf(entity))
        for entity in [entity for entity in breeders if health[entity]["hp"] <= 0]:
            self.despawn(entity)
        self.hits += [(pet["owner"], 1) for pet in self.tables["pet"].values() if pet["owner"]]
        if self.tick % 3 == 0:
            for entity, diary in diaries.items():
                rng = ReferenceRandom(self.seed, self.tick, "roll", entity)
                diary["roll"] = rng.randint(0, 999)
        self.totals["time"] = self.time
