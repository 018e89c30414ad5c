"""The `render` command: a save's ticks as a GIF, or one of them as a PNG."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from entitydb import InvalidValue, World
from entitydb.cli.formats import printable
from entitydb.cli.progress import tick_bar
from entitydb.games import load_game, open_unchanged
from entitydb.history import ticks as readable
from entitydb.world.internals import store_of

if TYPE_CHECKING:
    from PIL.Image import Image


@click.command()
@click.argument("game")
@click.argument("save")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path), metavar="OUT.gif|OUT.png")
@click.option("--start", type=int, metavar="TICK", help="First tick. Default: the first recorded.")
@click.option("--stop", type=int, metavar="TICK", help="Last tick. Default: the present.")
@click.option(
    "--every", type=click.IntRange(min=1), metavar="N", help="Draw every Nth recorded tick."
)
@click.option("--size", type=int, default=640, metavar="PIXELS", help="Longer side. Default: 640.")
@click.option(
    "--fps", type=click.IntRange(1, 50), default=20, help="Frames a second of a GIF. Default: 20."
)
def render(
    game: str,
    save: str,
    out: Path,
    start: int | None,
    stop: int | None,
    every: int | None,
    size: int,
    fps: int,
) -> None:
    """Draw SAVE with GAME's render systems, as a GIF or a PNG.

    A PNG shows one tick: the present, or the one that --start or --stop names.
    """
    still = _is_still(out, start, stop, every)
    from entitydb.pictures import picture
    from entitydb.pictures.gif import write_gif

    with open_unchanged(load_game(game), save) as world:
        if still:
            tick = next(t for t in (stop, start, world.tick) if t is not None)
            with _replacing(out) as file:
                picture(world.at(tick), size).save(file, "PNG")
            drawn = f"tick {tick}"
        else:
            ticks = _ticks(world, start, stop)[::every]
            with _replacing(out) as file:
                write_gif(file, _frames(world, ticks, size), fps)
            drawn = f"{len(ticks):,} frames, ticks {ticks[0]} to {ticks[-1]}"
            drawn = drawn if len(ticks) > 1 else f"tick {ticks[0]}"
    click.echo(printable(f"Wrote {out}: {drawn}, {max(out.stat().st_size // 1000, 1):,} kB."))


def _is_still(out: Path, start: int | None, stop: int | None, every: int | None) -> bool:
    """Tell a PNG from a GIF, and refuse options that the format cannot follow."""
    suffix = out.suffix.lower()
    if suffix not in (".gif", ".png"):
        # Not echoed: with the arguments in the wrong order it may be a URL with a password.
        raise InvalidValue("OUT must end in .gif or .png. The arguments go in order GAME SAVE OUT.")
    if suffix == ".png" and (every or len({start, stop} - {None}) > 1):
        raise InvalidValue("A PNG shows one tick. Name it with --stop alone, or write a .gif.")
    if start is not None and stop is not None and start > stop:
        raise InvalidValue(f"--start {start} is after --stop {stop}. Swap them.")
    return suffix == ".png"


def _ticks(world: World, start: int | None, stop: int | None) -> list[int]:
    with world.transaction():
        # `at` refuses a tick that was not kept, and names the nearest that were.
        first = 0 if start is None else world.at(start).tick
        last = world.tick if stop is None else world.at(stop).tick
        return readable.between(store_of(world), first, last)


def _frames(world: World, ticks: list[int], side: int) -> Iterator["Image"]:
    from entitydb.pictures import picture

    size: int | tuple[int, int] = side
    with tick_bar(0, len(ticks)) as advance:
        for tick in ticks:
            frame = picture(world.at(tick), size)
            size = frame.size  # a GIF keeps its first shape, even if the extent changes
            yield frame
            advance()


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that takes the path's place only once it is whole."""
    real = path.resolve()
    draft = real.with_name(f".entitydb-{secrets.token_hex(4)}.part")
    try:
        file = draft.open("xb")
    except OSError as error:
        raise InvalidValue(f"Cannot write {path}: {error.strerror}. Check its folder.") from None
    try:
        with file:
            yield file
        os.replace(draft, real)
    finally:
        draft.unlink(missing_ok=True)
