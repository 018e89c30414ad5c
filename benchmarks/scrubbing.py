"""How long the viewer takes to show a tick, early and late in a long history.

Run ``python -m benchmarks.scrubbing``. It needs the `dev` extra, and Chromium on the PATH.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import click
from playwright.sync_api import Page, sync_playwright

from benchmarks.databases import Database, PostgreSQL, SQLite
from benchmarks.past import Shape, recorded

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
FRAMES = 30  # several epochs of the log, so that its slowest ticks are among them

# From moving the slider until the browser has put that tick's picture on the screen.
SCRUB = """async (tick) => {
    const [slider, canvas] = ["scrubber", "canvas"].map((id) => document.getElementById(id));
    const drawn = new Promise((done) => new MutationObserver((_, observer) => {
        if (canvas.dataset.tick === String(tick)) done(observer.disconnect());
    }).observe(canvas, { attributes: true }));
    const started = performance.now();
    slider.value = tick;
    slider.dispatchEvent(new Event("input"));
    await drawn;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - started;
}"""


@contextmanager
def viewer(target: str, *options: str) -> Iterator[str]:
    command = [sys.executable, "-m", "entitydb", "view", target, "--port", "0", "--no-browser"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def scrub(page: Page, address: str, ticks: int) -> dict[str, list[float]]:
    """Time early and late ticks in turns, so that the machine's load falls on both alike."""
    page.goto(address)
    page.wait_for_selector("#counts button")
    page.evaluate(SCRUB, ticks // 2)  # untimed, to warm up
    times: dict[str, list[float]] = {"early": [], "late": []}
    for step in range(1, FRAMES + 1):
        times["early"].append(page.evaluate(SCRUB, step))
        times["late"].append(page.evaluate(SCRUB, ticks - step))
    page.goto("about:blank")
    return times


@click.command()
@click.option("--entities", default=10_000, type=click.IntRange(10), show_default=True)
@click.option("--ticks", default=2000, type=click.IntRange(3 * FRAMES), show_default=True)
@click.option("--postgres", metavar="URL", help="Also run on this server.")
def main(entities: int, ticks: int, postgres: str | None) -> None:
    """Print milliseconds a frame. A tenth of the entities move, and are coloured by a tag."""
    if not (chromium := shutil.which("chromium")):
        raise click.ClickException("This needs chromium on the PATH.")
    databases: list[Database] = [SQLite(), *([PostgreSQL(postgres)] if postgres else [])]
    click.echo("| Database | Worlds | Early, median | Late, median | Slowest |")
    click.echo("|---|--:|--:|--:|--:|")
    for database in databases:
        with (
            recorded(database, Shape(entities, entities // 10, ticks)) as target,
            sync_playwright() as playwright,
            playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser,
        ):
            # A save never differs from itself, so the search for a difference runs all the while.
            for worlds, options in enumerate([(), ("--against", target)], 1):
                with viewer(target, *options) as address:
                    times = scrub(browser.new_page(), address, ticks)
                early, late = median(times["early"]), median(times["late"])
                slowest = max(*times["early"], *times["late"])
                click.echo(
                    f"| {database.name} | {worlds} | {early:.0f} | {late:.0f} | {slowest:.0f} |"
                )


if __name__ == "__main__":
    main()
