"""A game that sums floats in every way: compiled, in a SQL system, and through `world.sql`.

`python summing_game.py SAVE RECORD_EVERY` plays seven more ticks. The first release made the files
in saves/ with it, on the versions of SQLite in their names. Never make them again.
"""

import sys

from entitydb import App, Query, World, component, resource, sql_system, system


@component(space=("x", "y"))
class Body:
    x: float
    y: float
    mass: float


@component
class Pull:
    near: float = 0.0
    others: float = 0.0


@component
class Share:
    of_sum: float = 0.0
    of_mean: float = 0.0
    of_total: float = 0.0
    running: float = 0.0


@resource
class Ledger:
    mass: float = 0.0


@system
def weigh(body: Body, pull: Pull, bodies: Query[Body]) -> None:
    pull.near = sum(other.mass for (other,) in bodies.within(body, 0.6))
    pull.others = sum(other.mass for (other,) in bodies)


@system
def grow(body: Body, pull: Pull) -> None:
    body.mass += pull.near / pull.others


SHARE_OUT = """
    UPDATE share SET
        of_sum = mass / (SELECT SUM(mass) FROM body),
        of_mean = mass / (SELECT avg(mass) FROM body WHERE game_object_id <> share.game_object_id),
        of_total = (SELECT total(mass) FROM body WHERE game_object_id < share.game_object_id),
        running = lately
    FROM (SELECT game_object_id AS id, mass,
                 sum(mass) OVER (ORDER BY game_object_id ROWS 5 PRECEDING) AS lately FROM body)
    WHERE id = share.game_object_id
"""
share_out = sql_system("share_out", SHARE_OUT)


@system
def audit(world: World) -> None:
    world.set_resource(Ledger(world.sql("SELECT sum(mass * x) FROM body").scalar()))


def setup(world: World) -> None:
    draw = world.rng.random
    world.spawn_many((Body(draw(), draw(), draw()), Pull(), Share()) for _ in range(20))


app = App([weigh, grow, share_out, audit], setup=setup)

if __name__ == "__main__":
    with app.open(sys.argv[1], record_every=int(sys.argv[2])) as opened:
        opened.step(7)
