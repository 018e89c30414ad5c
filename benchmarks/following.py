"""How much a page that follows a run slows it.

Run ``python -m benchmarks.following``. It needs Linux, two cores, the `dev` extra and Chromium.
The run and the viewer's server share one core, so all the server's work is at the run's expense.
The browser has the other core, which leaves its own load out.
"""

import os
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import click
from playwright.sync_api import Page, sync_playwright

from benchmarks.scrubbing import QUIET, viewer
from entitydb import App, World, component, system

_SETTLING_SECONDS = 2.0  # for the page to load, which it does only once


@component
class Position:
    x: float
    y: float


@component
class Velocity:
    dx: float
    dy: float


@system
def move(position: Position, velocity: Velocity) -> None:
    position.x += velocity.dx
    position.y += velocity.dy


def rate(world: World, seconds: float) -> float:
    started, first = time.perf_counter(), world.tick
    while (took := time.perf_counter() - started) < seconds:
        world.step()
    return (world.tick - first) / took


def slowing(world: World, page: Page, address: str, seconds: float) -> tuple[float, float]:
    """Give the time of a followed tick against an unwatched one, and the frames in a second."""
    page.goto("about:blank")
    alone = rate(world, seconds)
    page.goto(address)
    page.wait_for_selector("#counts button")
    rate(world, _SETTLING_SECONDS)
    page.evaluate("""() => {
        window.seen = new Set();
        const canvas = document.getElementById("canvas");
        const note = () => seen.add(canvas.dataset.tick);
        new MutationObserver(note).observe(canvas, { attributes: true });
    }""")
    followed = rate(world, seconds)
    return alone / followed, page.evaluate("seen.size") / seconds


@click.command()
@click.option("--seconds", default=6.0, show_default=True, help="The length of each turn.")
@click.option("--turns", default=5, show_default=True)
def main(seconds: float, turns: int) -> None:
    """Print the time of a tick while the page follows, against the time while it is closed."""
    if not (chromium := shutil.which("chromium")):
        raise click.ClickException("This needs chromium on the PATH.")
    ours, browsers, *_ = sorted(os.sched_getaffinity(0))
    click.echo("| Entities | Time of a tick, median | Range | Frames a second |\n|--:|--:|--:|--:|")
    os.sched_setaffinity(0, {browsers})
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        os.sched_setaffinity(0, {ours})
        for entities in (100, 10_000):
            save = str(Path(folder, f"{entities}.db"))
            with App(systems=[move]).open(save) as world:
                world.spawn_many(Position(n % 100, n // 100) for n in range(entities * 9 // 10))
                world.spawn_many([Position(n, 0), Velocity(0, 0.01)] for n in range(entities // 10))
                with viewer(save) as address:
                    found = [slowing(world, page, address, seconds) for _ in range(turns)]
            ratios, frames = zip(*found, strict=True)
            spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
            click.echo(f"| {entities:,} | {median(ratios):.2f} | {spread} | {median(frames):.1f} |")


if __name__ == "__main__":
    main()
