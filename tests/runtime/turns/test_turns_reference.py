"""Random turns, taken by a system and by a plain reference on dicts, which must see the same."""

import math
import os
import random
from enum import Enum

import pytest

from entitydb import (
    App,
    ChildOf,
    Commands,
    Entity,
    Query,
    Tick,
    component,
    enum_component,
    field,
    system,
)
from reference_random import ReferenceRandom

SEEDS = range(int(os.environ.get("ENTITYDB_TEST_EXAMPLES", 4)))
TICKS, SIZE = 4, 12


@component(space=("x", "y"))
class Place:
    x: float
    y: float


@component
class Purse:
    coins: int
    friend: Entity | None = None


@component
class Leash:
    holder: Entity = field(on_despawn="remove")


@enum_component
class Mood(Enum):
    CALM = 1
    CROSS = 2


TYPES = (Place, Purse, Leash, ChildOf, Mood)


def act(me, world, dice):
    """One turn. It gives all that it saw."""
    seen = []
    for _ in range(4):
        if me not in world.listed():
            break
        here = world.get(me, Place)
        metric = dice.choice(["euclidean", "manhattan", "chebyshev"])
        search = {"metric": metric, "wrap": dice.choice([None, (SIZE, SIZE), (SIZE, 7.5)])}
        near = world.within(here, dice.choice([0, 0, 0.5, 1, 2, 3.5, 40, math.inf]), **search)
        calm = world.nearest_calm(here, dice.randint(0, 2), **search)
        seen.append((near, calm, world.richest(), world.leashed()))
        other = dice.choice([me, *near, *([calm] if calm else [])])
        spot = Place(dice.randint(-3, SIZE + 3), dice.randint(0, 2 * SIZE) / 2)
        match dice.randrange(14):
            case 0 | 1:
                world.get(other, Place).x = spot.x
            case 2:
                here.x, here.y = world.get(other, Place).x, world.get(other, Place).y
            case 3:
                world.add(other, spot, dice.choice(list(Mood)))
            case 4:
                world.get(other, Purse).coins += 1
            case 5:
                world.get(me, Purse).friend = other
            case 6:
                world.add(me, Leash(other))
            case 7 | 8:
                seen.append(world.spawn(spot, Purse(1, me), Mood.CALM, ChildOf(other)))
            case 9:
                world.despawn(other)
            case 10:
                world.remove(other, dice.choice(TYPES))
            case 11:
                world.remove(other, Purse)
                world.add(other, Purse(dice.randint(0, 3), me))
            case _:
                seen.append([world.get(entity, Purse).friend for entity in world.listed()])
    return seen


class Product:
    def __init__(self, others, cmd):
        self.others = others
        self.spawn, self.despawn, self.add, self.remove = (
            cmd.spawn,
            cmd.despawn,
            cmd.add,
            cmd.remove,
        )
        self.me = None

    def listed(self):
        return sorted([row[0] for row in self.others] + [self.me] * bool(self.others.get(self.me)))

    def get(self, entity, cls):
        return self.others.get(entity)[1 + (cls is Purse)]

    def within(self, at, radius, **search):
        return [row[0] for row in self.others.within(at, radius, **search)]

    def nearest_calm(self, at, least, **search):
        calm = self.others.having(Mood.CALM).where(lambda _, __, purse: purse.coins >= least)
        row = calm.nearest(at, **search)
        return row and row[0]

    def richest(self):
        return [row[0] for row in self.others.order_by(lambda _, __, p: -p.coins).limit(2)]

    def leashed(self):
        return self.others.any_of(Leash, Mood.CROSS).without(ChildOf).count()


class Reference:
    def __init__(self):
        self.entities, self.next_id, self.me = {}, 1, None

    def spawn(self, *components):
        self.entities[self.next_id] = {}
        self.add(self.next_id, *components)
        self.next_id += 1
        return self.next_id - 1

    def add(self, entity, *components):
        self.entities[entity] |= {type(value): value for value in components}

    def remove(self, entity, cls):
        self.entities[entity].pop(cls, None)

    def despawn(self, gone):
        if self.entities.pop(gone, None) is None:
            return
        for entity, parts in list(self.entities.items()):
            if Purse in parts and parts[Purse].friend == gone:
                parts[Purse].friend = None
            if parts.get(Leash) == Leash(gone):
                del parts[Leash]
            if parts.get(ChildOf) == ChildOf(gone):
                self.despawn(entity)

    def listed(self):
        return [e for e, parts in sorted(self.entities.items()) if {Place, Purse} <= parts.keys()]

    def others(self):
        return [entity for entity in self.listed() if entity != self.me]

    def get(self, entity, cls):
        return self.entities[entity][cls]

    def distance(self, entity, at, metric, wrap):
        place = self.get(entity, Place)
        offsets = [abs(place.x - at.x), abs(place.y - at.y)]
        if wrap:
            offsets = [min(d % size, -d % size) for d, size in zip(offsets, wrap, strict=True)]
        dx, dy = offsets
        return {"euclidean": math.sqrt(dx * dx + dy * dy), "manhattan": dx + dy}.get(
            metric, max(offsets)
        )

    def within(self, at, radius, **search):
        return [entity for entity in self.others() if self.distance(entity, at, **search) <= radius]

    def nearest_calm(self, at, least, **search):
        calm = [e for e in self.others() if self.entities[e].get(Mood) is Mood.CALM]
        rich = [entity for entity in calm if self.get(entity, Purse).coins >= least]
        return min(rich, key=lambda entity: self.distance(entity, at, **search), default=None)

    def richest(self):
        return sorted(self.others(), key=lambda entity: -self.get(entity, Purse).coins)[:2]

    def leashed(self):
        held = [self.entities[entity] for entity in self.others()]
        return sum((Leash in p or p.get(Mood) is Mood.CROSS) and ChildOf not in p for p in held)

    def step(self, seed, tick, order):
        keys = {
            "ordered": lambda entity: 0,
            "random": lambda entity: ReferenceRandom(seed, tick, "live", 0).polynomial(
                "callers", entity
            ),
        }
        key = keys.get(order, lambda e: order(self.get(e, Place), self.get(e, Purse)))
        for me in sorted(self.listed(), key=key):
            self.me = me
            if self.me in self.listed():
                yield self.me, act(self.me, self, random.Random(f"{seed} {tick} {self.me}"))


def compare(target, seed):
    order = ["random", "ordered", lambda place, purse: (purse.coins, -place.x)][seed % 3]
    seen = []

    @system(turns=order)
    def live(
        me: Entity,
        place: Place,
        purse: Purse,
        others: Query[Entity, Place, Purse],
        cmd: Commands,
        tick: Tick,
    ) -> None:
        product = Product(others, cmd)
        product.me = me
        seen.append((me, act(me, product, random.Random(f"{seed} {tick.number} {me}"))))

    reference, dice = Reference(), random.Random(seed)
    with App(systems=[live], components=TYPES).open(target, seed=seed) as world:
        for _ in range(40):
            x, y, mood = dice.randrange(SIZE), dice.randrange(SIZE), dice.choice(list(Mood))
            world.spawn(Place(x, y), Purse(1), mood)
            reference.spawn(Place(x, y), Purse(1), mood)
        for tick in range(1, TICKS + 1):
            seen.clear()
            world.step()
            assert seen == list(reference.step(seed, tick, order))
            assert len(seen) > 5
            rows = world.query(Entity, *(cls | None for cls in TYPES))
            saved = {e: {type(v): v for v in parts if v is not None} for e, *parts in rows}
            assert saved == reference.entities
        assert world.spawn() == reference.next_id
        assert seed > 0 or world.verify() is None


@pytest.mark.parametrize("seed", SEEDS[1:])
def test_turns_agree_with_the_reference(seed):
    compare(":memory:", seed)


def test_turns_agree_with_the_reference_on_each_database(target):
    compare(target, 0)
