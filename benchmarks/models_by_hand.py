"""Flocking and wolf-sheep as hand-written SQL on SQLite: how far a better plan could go.

They have the examples' rules, tables and start, and log every tick. They check nothing, have no
triggers, and flocking adds up its floats in any order.
"""

import random
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from typing import Any, ClassVar

from benchmarks.databases import SQLite, insert_each
from benchmarks.harness import Simulation
from entitydb import App

PRIME = 2**31 - 1


class ByHand(ABC):
    """One run of a model."""

    tables: ClassVar[dict[str, list[str]]]
    scratch: ClassVar[list[str]]

    def __init__(self, db: sqlite3.Connection, rules: Any, seed: int) -> None:
        self.db, self.values, self.random = db, asdict(rules), random.Random(seed)
        for table, fields in self.tables.items():
            rest = "".join(f", {field}" for field in fields)
            db.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY{rest})")
            db.execute(
                f"CREATE TABLE {table}_log (tick, id{rest}, PRIMARY KEY (tick, id)) WITHOUT ROWID"
            )
        for definition in self.scratch:
            db.execute(f"CREATE TEMP TABLE {definition}")

    def run(self, statement: str) -> int:
        return self.db.execute(statement, self.values).rowcount

    def log(self, table: str, rows: str = "true") -> None:
        self.run(f"INSERT INTO {table}_log SELECT :tick, * FROM {table} WHERE {rows}")

    def step(self, ticks: int) -> None:
        for tick in range(1, ticks + 1):
            self.values["tick"] = tick
            self.run(SQLite.begin)
            self.tick()
            self.run("COMMIT")

    @abstractmethod
    def tick(self) -> None: ...

    @abstractmethod
    def outcome(self) -> object: ...


class Flocking(ByHand):
    """Birds are sorted into strips. One that is near an edge has a copy beyond the other."""

    tables: ClassVar = {"position": ["x", "y"], "velocity": ["dx", "dy"]}
    scratch: ClassVar = [
        "strips (strip, x, y, id, dx, dy, PRIMARY KEY (strip, x, y, id)) WITHOUT ROWID",
        "turned (id INTEGER PRIMARY KEY, x, y, dx, dy)",
    ]

    def tick(self) -> None:
        self.run("""
            WITH shifts (by) AS (VALUES (-:size), (0), (:size))
            INSERT INTO strips
            SELECT floor((y + down.by) / :sight), x + across.by, y + down.by, id, dx, dy
            FROM position CROSS JOIN shifts across CROSS JOIN shifts down JOIN velocity USING (id)
            WHERE x + across.by BETWEEN -:sight AND :size + :sight
              AND y + down.by BETWEEN -:sight AND :size + :sight""")
        self.run("INSERT INTO turned SELECT * FROM position JOIN velocity USING (id)")
        pull = ":cohesion - :separation * (square < :too_close * :too_close)"
        self.run(f"""
            UPDATE turned AS me SET (dx, dy) = (
              SELECT me.dx + total(({pull}) * x + :alignment * dx) / max(count(*), 1),
                     me.dy + total(({pull}) * y + :alignment * dy) / max(count(*), 1)
              FROM (SELECT x - me.x AS x, y - me.y AS y, dx, dy,
                           (x - me.x) * (x - me.x) + (y - me.y) * (y - me.y) AS square
                    FROM strips
                    WHERE strip IN (floor(me.y / :sight) - 1, floor(me.y / :sight),
                                    floor(me.y / :sight) + 1)
                      AND x BETWEEN me.x - :sight AND me.x + :sight
                      AND id <> me.id AND square <= :sight * :sight
                    LIMIT -1 OFFSET 0))""")
        self.run("""
            REPLACE INTO velocity
            SELECT id, dx / sqrt(dx * dx + dy * dy), dy / sqrt(dx * dx + dy * dy) FROM turned""")
        self.run("""
            UPDATE position SET x = mod(x + dx * :speed + :size, :size),
                                y = mod(y + dy * :speed + :size, :size)
            FROM velocity WHERE velocity.id = position.id""")
        self.run("DELETE FROM strips")
        self.run("DELETE FROM turned")
        self.log("position")
        self.log("velocity")

    def outcome(self) -> object:
        both = "position JOIN velocity USING (id) ORDER BY id"
        return self.db.execute(f"SELECT x, y, dx, dy FROM {both}").fetchall()


class WolfSheep(ByHand):
    """As in the example, a patch of grass is an entity with a cell, and its id says nothing."""

    tables: ClassVar = {
        "game_object": [],
        "cell": ["x", "y"],
        "grass": ["ripe_at"],
        "energy": ["value"],
        "sheep": [],
        "wolf": [],
    }
    scratch: ClassVar = [
        "eaters (place, turn, id, PRIMARY KEY (place, turn)) WITHOUT ROWID",
        "meals (eater INTEGER PRIMARY KEY, food)",
        "doomed (id INTEGER PRIMARY KEY)",
        "births (id INTEGER PRIMARY KEY, parent)",
    ]

    def draw(self, entity: str) -> str:
        """Give a new draw for each entity, from 0 to PRIME, by a polynomial as entitydb does."""
        self.values |= {f"k{n}": self.random.randrange(PRIME) for n in range(6)}
        sql = ":k0"
        for n in range(1, 6):
            sql = f"({sql} * {entity} + :k{n}) % {PRIME}"
        return sql

    def tick(self) -> None:
        if self.values["tick"] == 1:
            (self.values["last"],) = self.db.execute("SELECT max(id) FROM game_object").fetchone()
        self.wander()
        self.feed("sheep", "grass", "ripe_at <= :tick")
        self.run("""
            UPDATE grass SET ripe_at = :tick + :regrowth + 1
            WHERE id IN (SELECT food FROM meals)""")
        self.live("sheep")
        self.feed("wolf", "sheep")
        self.run("INSERT INTO doomed SELECT food FROM meals")
        self.despawn("sheep")
        self.live("wolf")
        self.log("cell", "id IN (SELECT id FROM energy)")
        self.log("grass", "ripe_at > :tick + :regrowth")
        for table in ("energy", "sheep", "wolf"):
            self.log(table)

    def wander(self) -> None:
        self.run(f"""
            WITH blocks AS (
                SELECT id, x, y, max(x - 1, 0) AS x0, max(y - 1, 0) AS y0,
                       min(x + 2, :size) - max(x - 1, 0) AS w,
                       min(y + 2, :size) - max(y - 1, 0) AS h
                FROM energy CROSS JOIN cell USING (id) LIMIT -1 OFFSET 0),
              steps AS (
                SELECT id, x0, y0, w,
                       ((y - y0) * w + x - x0 + 1 + {self.draw("id")} % (w * h - 1)) % (w * h) AS n
                FROM blocks LIMIT -1 OFFSET 0)
            REPLACE INTO cell SELECT id, x0 + n % w, y0 + n / w FROM steps""")
        self.run("UPDATE energy SET value = value - 1")

    def feed(self, kind: str, food: str, edible: str = "true") -> None:
        """Number each cell's eaters and its food at random, and pair them by number."""

        def numbered(table: str, test: str) -> str:
            return f"""
                SELECT y * :size + x AS place, row_number() OVER (
                  PARTITION BY y * :size + x ORDER BY {self.draw("id")}) AS turn, id
                FROM {table} CROSS JOIN cell USING (id) WHERE {test}"""

        self.run("DELETE FROM meals")
        self.run(f"INSERT INTO eaters {numbered(kind, 'true')}")
        offers = numbered(food, f"{edible} AND y * :size + x IN (SELECT place FROM eaters)")
        self.run(f"""
            INSERT INTO meals
            SELECT eaters.id, food.id FROM ({offers}) food CROSS JOIN eaters USING (place, turn)""")
        self.run(
            f"UPDATE energy SET value = value + :{kind}_meal WHERE id IN (SELECT eater FROM meals)"
        )
        self.run("DELETE FROM eaters")

    def live(self, kind: str) -> None:
        self.run(
            f"INSERT INTO doomed SELECT id FROM {kind} CROSS JOIN energy USING (id) WHERE value < 0"
        )
        self.despawn(kind)
        self.values["last"] += self.run(f"""
            INSERT INTO births SELECT :last + row_number() OVER (), id FROM {kind}
            WHERE {self.draw("id")} < :{kind}_births * {PRIME}""")
        self.run("UPDATE energy SET value = value / 2 WHERE id IN (SELECT parent FROM births)")
        for table in ("game_object", kind):
            self.run(f"INSERT INTO {table} SELECT id FROM births")
        for table in ("cell", "energy"):
            self.run(f"""
                INSERT INTO {table} SELECT births.id, {", ".join(self.tables[table])}
                FROM births CROSS JOIN {table} ON {table}.id = parent""")
        self.run("DELETE FROM births")

    def despawn(self, kind: str) -> None:
        for table in ("game_object", kind, "cell", "energy"):
            self.run(f"DELETE FROM {table} WHERE id IN doomed")
        self.run("DELETE FROM doomed")

    def outcome(self) -> object:
        counts = "SELECT count(*) FROM {}_log WHERE tick = ?"
        both = f"SELECT ({counts.format('sheep')}), ({counts.format('wolf')})"
        ticks = range(1, self.values["tick"] + 1)
        return [self.db.execute(both, (tick, tick)).fetchone() for tick in ticks]


MODELS = {"flocking": Flocking, "wolf_sheep": WolfSheep}


@contextmanager
def runs(
    database: SQLite, name: str, app: App, rules: Any, steps: int, seed: int | None
) -> Iterator[Simulation]:
    """A turn is one run, from the start that the example sets up."""
    seeds, current, outcomes = count(1), list[ByHand](), list[object]()

    @contextmanager
    def afresh() -> Iterator[None]:
        number = seed or next(seeds)
        with database.plain_connection() as db, app.open(seed=number, resources=[rules]) as start:
            current.append(model := MODELS[name](db, rules, number))
            db.execute(database.begin)
            for table in model.tables:
                insert_each(
                    database, db, table, list(map(tuple, start.sql(f"SELECT * FROM {table}")))
                )
            db.execute("COMMIT")
            yield
            outcomes.append(current.pop().outcome())

    yield Simulation(lambda: current[0].step(steps), lambda: outcomes, afresh=afresh)
