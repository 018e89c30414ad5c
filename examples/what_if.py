"""What if, from tick 20 on, a sheep had given a wolf 6 energy in place of 13?

    python examples/what_if.py

Runs wolf_sheep, forks it at a past tick, changes one parameter, and compares the two by SQL.
"""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from wolf_sheep import Meadow, app

POPULATIONS = """
    SELECT tick,
        (SELECT count(*) FROM main.sheep_history WHERE tick = t.tick) AS sheep,
        (SELECT count(*) FROM fork.sheep_history WHERE tick = t.tick) AS sheep_if,
        (SELECT count(*) FROM main.wolf_history WHERE tick = t.tick) AS wolves,
        (SELECT count(*) FROM fork.wolf_history WHERE tick = t.tick) AS wolves_if
    FROM main.tick_history AS t WHERE tick % 10 = 0 ORDER BY tick
"""


def main(folder: Path) -> None:
    with app.open(folder / "meadow.db", seed=1) as world:
        world.step(50)
        with world.fork(folder / "lean.db", at=20) as lean:
            lean.set_resource(replace(lean.resource(Meadow), wolf_meal=6))
            lean.step(30)

    # Both saves are plain SQLite files, so one query can read the two.
    with closing(sqlite3.connect(folder / "meadow.db")) as db:
        db.execute("ATTACH ? AS fork", [str(folder / "lean.db")])
        rows = db.execute(POPULATIONS)
        for row in [[column[0] for column in rows.description], *rows]:
            print("".join(f"{cell:>10}" for cell in row))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
