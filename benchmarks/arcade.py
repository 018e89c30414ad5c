"""A frame of the arcade example, on a SQLite file that records every tick.

Run ``python -m benchmarks.arcade``. A frame is an input, a tick, and running the render systems.
Their canvas does nothing, as the painting is pygame's.
"""

import math
import runpy
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles
from types import SimpleNamespace

import click

from entitydb import Vec2

RULES = Path(__file__).parents[1] / "examples" / "live" / "rocks.py"


def _nothing(*_: object, **__: object) -> None:
    pass


def frames(entities: int, count: int) -> dict[str, list[float]]:
    """Give the milliseconds of each part of each frame, while the ship turns and fires."""
    game = SimpleNamespace(**runpy.run_path(str(RULES)))
    canvas = SimpleNamespace(extent=_nothing, circle=_nothing, polygon=_nothing, text=_nothing)
    times: dict[str, list[float]] = {"Input": [], "Tick": [], "Reading what to draw": []}
    with tempfile.TemporaryDirectory() as folder, game.app.open(Path(folder, "rocks.db")) as world:
        draw = world.rng.uniform
        world.set_resource(game.Match(lives=count))

        def rock() -> tuple[object, object]:
            at = Vec2(draw(0, game.WIDTH), draw(0, game.HEIGHT))
            return game.Body(at, Vec2(40, 0).rotated(draw(0, math.tau))), game.Rock(game.SMALLEST)

        for frame in range(count):
            world.spawn_many([rock() for _ in range(entities - len(world))])
            clock = [time.perf_counter()]
            world.set_resource(game.Controls(turn=1, thrust=frame % 2 == 0, fire=True))
            clock.append(time.perf_counter())
            world.step()
            clock.append(time.perf_counter())
            world.draw(canvas)
            clock.append(time.perf_counter())
            for part, start, end in zip(times.values(), clock, clock[1:], strict=False):
                part.append(1000 * (end - start))
    return times | {"The frame": list(map(sum, zip(*times.values(), strict=True)))}


@click.command()
@click.option("--entities", default=2000, type=click.IntRange(1), show_default=True)
@click.option("--frames", "count", default=1200, type=click.IntRange(10), show_default=True)
def main(entities: int, count: int) -> None:
    """Print milliseconds a frame. At 60 Hz a frame has 16.7."""
    click.echo("| Part | Median | 99th percentile |\n|---|--:|--:|")
    for part, times in frames(entities, count).items():
        click.echo(f"| {part} | {median(times):.1f} | {quantiles(times, n=100)[98]:.1f} |")


if __name__ == "__main__":
    main()
