"""How the examples are played and measured for released_figures.json.

Each entry was written by its example's first release, on Python 3.11, SQLite 3.40 and
PostgreSQL 15. Never make one again: a released game keeps its checksums. To add those of a new
example, list it below and run `python tests/games/released_figures.py POSTGRESQL_URL`.
"""

import hashlib
import json
import math
import runpy
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
FILE = Path(__file__).with_suffix(".json")

# The ticks to measure, then a resource's name and fields: a small world in which much happens soon.
SKIRMISH = {"width": 360, "income": 50, "war_chest": 25, "alarm": 150, "wave": 20}
GAMES = {
    "boltzmann": ([0, 1, 3, 6], "Market", {"size": 5, "people": 30}),
    "flocking": ([0, 1, 3, 6], "Sky", {"size": 20, "birds": 30}),
    "forest_fire": ([0, 1, 4, 8], "Forest", {"size": 12}),
    "monster_wars": ([0, 1, 15, 30], "Rules", SKIRMISH),
    "schelling": ([0, 1, 2, 4], "Town", {"size": 10, "people": 80}),
    "sugarscape": ([0, 1, 3, 6], "Land", {"size": 12, "ants": 40}),
    "tanks": ([0, 1, 15, 30], "Arena", {}),
    "virus_network": ([0, 1, 4, 8], "Outbreak", {"people": 40, "spread": 0.3}),
    "wolf_sheep": ([0, 1, 4, 8], "Meadow", {"size": 8, "sheep": 30, "wolves": 10}),
}
# These games call sin, cos or atan2, whose last digit is up to the platform's maths library.
TRIGONOMETRIC = {"monster_wars": ["position", "velocity", "health"], "tanks": ["transform", "hull"]}


def play(name, target, python):
    """Give the checksum at each measured tick, and for a game with trigonometry some totals."""
    ticks, resource, fields = GAMES[name]
    game = runpy.run_path(str(EXAMPLES / f"{name}.py"))
    options = {"seed": 3, "resources": [game[resource](**fields)], "python": python}
    checksums, totals = {}, {}
    with game["app"].open(target, **options) as world:
        for tick in ticks:
            world.step(tick - world.tick)
            checksums[f"tick {tick}"] = world.checksum()
            for table in TRIGONOMETRIC.get(name, []):
                totals[f"{table} at tick {tick}"] = weighted_total(world, table)
        return {"checksums": checksums, "totals": totals, "maths": maths_library(world)}


def weighted_total(world, table):
    """Add up a table's numbers, each weighted by its entity and its column."""
    rows = world.sql(f"SELECT * FROM {table}")
    return math.fsum(row[0] * place * value for row in rows for place, value in enumerate(row))


def maths_library(world):
    """Give a digest of the trigonometry of Python and of the world's database."""
    sql = """WITH RECURSIVE angle(x) AS (
               SELECT CAST(-10 AS double precision) UNION ALL
               SELECT x + 0.015625 FROM angle WHERE x < 10)
             SELECT x, sin(x), cos(x), atan2(x, 3) FROM angle"""
    values = [(*row, math.sin(row[0]), math.atan2(row[0], 3)) for row in world.sql(sql)]
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


if __name__ == "__main__":
    figures = json.loads(FILE.read_text("utf-8"))
    for name in sorted(GAMES.keys() - {key.split()[0] for key in figures}):
        for executor in ("compiled", "python"):
            schema = f"{sys.argv[1]}?schema={name}_{executor}"
            for database, target in (("sqlite", ":memory:"), ("postgresql", schema)):
                figures[f"{name} {database} {executor}"] = play(name, target, executor == "python")
    FILE.write_text(json.dumps(figures, indent=1) + "\n")
