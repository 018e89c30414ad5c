"""A virus on a network, whose healthy members may drop their infected contacts.

    entitydb run virus_network virus.db --ticks 60
    entitydb run virus_network wary.db --ticks 60 --set Outbreak.rewiring=0.8

Shows links: `linked` to visit the neighbours, with a draw for each, and `unlink` and `link` to
rewire. Everyone acts at once, so whoever is infected in a tick passes it on from the next.

Follow the epidemic, and see who ends up with the contacts:

    SELECT tick, state, count(*) AS people FROM health_history GROUP BY 1, 2 ORDER BY 1, 2

    SELECT state, count(*) AS ends FROM contact
    JOIN health ON health.game_object_id IN (source, target) GROUP BY state
"""

import math
from enum import Enum, auto

from entitydb import (
    App,
    Canvas,
    Commands,
    Entity,
    Link,
    Query,
    Random,
    World,
    component,
    enum_component,
    resource,
    system,
)


@resource
class Outbreak:
    people: int = 100  # these three are fixed once the world is made
    degree: float = 6.0  # the mean number of contacts
    first_cases: int = 3
    spread: float = 0.1  # the chance that a case infects a contact, in each tick
    checking: float = 0.4  # that a case is noticed
    recovery: float = 0.3  # that one who is noticed recovers
    resistance: float = 0.5  # that one who recovers is resistant
    rewiring: float = 0.1  # that one who is susceptible tries to replace an infected contact


@enum_component
class Health(Enum):
    SUSCEPTIBLE = auto()
    INFECTED = auto()
    RESISTANT = auto()


@component(symmetric=True)
class Contact(Link):
    pass


@system(having=[Health.INFECTED])
def infect(me: Entity, people: Query[Entity], odds: Outbreak, rng: Random, cmd: Commands) -> None:
    for (other,) in people.linked(Contact, source=me).having(Health.SUSCEPTIBLE):
        if rng.random() < odds.spread:
            cmd.add(other, Health.INFECTED)
    if rng.random() < odds.checking * odds.recovery:
        cmd.add(me, Health.RESISTANT if rng.random() < odds.resistance else Health.SUSCEPTIBLE)


def anyone_rewires(odds: Outbreak) -> bool:
    return odds.rewiring > 0


@system(having=[Health.SUSCEPTIBLE], run_if=anyone_rewires)
def rewire(me: Entity, people: Query[Entity], odds: Outbreak, rng: Random, cmd: Commands) -> None:
    contacts = people.linked(Contact, source=me)
    if rng.random() < odds.rewiring and (old := rng.choice(contacts.having(Health.INFECTED))):
        new = rng.choice(people.any_of(Health.SUSCEPTIBLE, Health.RESISTANT))
        if new and not contacts.get(new[0]):
            cmd.unlink(Contact, me, old[0])
            cmd.link(Contact(me, new[0]))  # two who choose each other get one link


def seat(person: Entity, outbreak: Outbreak) -> tuple[float, float]:
    """People have the ids from 1, and sit in a circle."""
    angle = math.tau * person / outbreak.people
    return math.cos(angle), math.sin(angle)


@system
def draw_room(canvas: Canvas) -> None:
    canvas.extent(-1.1, -1.1, 2.2, 2.2, color="#14181f")


@system
def draw_contact(ends: Contact, people: Query[Health], outbreak: Outbreak, canvas: Canvas) -> None:
    states = {people.get(ends.source), people.get(ends.target)}
    color = "#ff5c4db0" if states == {(Health.INFECTED,), (Health.SUSCEPTIBLE,)} else "#8fa3bf38"
    canvas.line(
        *seat(ends.source, outbreak), *seat(ends.target, outbreak), color=color, width=0.004
    )


@system
def draw_person(me: Entity, health: Health, outbreak: Outbreak, canvas: Canvas) -> None:
    color = {"SUSCEPTIBLE": "#4fb3ff", "INFECTED": "#ff5c4d", "RESISTANT": "#7c8594"}[health.name]
    canvas.circle(*seat(me, outbreak), min(0.05, 2.7 / outbreak.people), color=color)


def setup(world: World) -> None:
    outbreak, rng = world.resource(Outbreak), world.rng
    people = world.spawn_many(
        Health.INFECTED if n < outbreak.first_cases else Health.SUSCEPTIBLE
        for n in range(outbreak.people)
    )
    pairs: set[tuple[Entity, Entity]] = set()
    wanted = round(len(people) * min(outbreak.degree, len(people) - 1) / 2)
    while len(pairs) < wanted:
        a, b = rng.choice(people), rng.choice(people)
        if a != b:
            pairs.add((a, b) if a < b else (b, a))
    world.spawn_many(Contact(a, b) for a, b in sorted(pairs))


app = App(systems=[infect, rewire, draw_room, draw_contact, draw_person], setup=setup)
