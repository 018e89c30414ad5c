"""The command that shows a save in the browser: `view`."""

import threading
import time
import webbrowser
from contextlib import ExitStack, closing, suppress

import click

from entitydb import World
from entitydb.cli.formats import printable
from entitydb.errors import NoSave, import_extra
from entitydb.games import load_game

WAIT_SECONDS = 10.0


@click.command()
@click.argument("save")
@click.option("--against", metavar="OTHER", help="Show another save beside it, and compare them.")
@click.option("--game", metavar="GAME", help="Draw with this game's render systems.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Listen on this port. By default 8765, or any free one if that is taken.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def view(
    save: str, against: str | None, game: str | None, port: int | None, no_browser: bool
) -> None:
    """Watch, scrub and query SAVE in the browser, even while it runs."""
    import_extra("starlette", "viewer")
    import_extra("uvicorn", "viewer")
    from entitydb.viewer.save import Save
    from entitydb.viewer.server import listen, server_for

    app = None if game is None else load_game(game)
    with ExitStack() as stack:
        targets = [save] if against is None else [save, against]
        for target in targets:
            _wait_for(target)
        saves = [stack.enter_context(closing(Save(target, app))) for target in targets]
        listener = stack.enter_context(listen(port))
        names = " against ".join(printable(opened.label) for opened in saves)
        address = "http://{}:{}/".format(*listener.getsockname())
        click.echo(f"Showing {names} at {address}\nPress Ctrl-C to stop.")
        if not no_browser:  # in a thread, because some browsers do not return until they quit
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server_for(*saves).run([listener])


def _wait_for(target: str) -> None:
    """A run that was started just before may not have made its save yet."""
    deadline, told = time.monotonic() + WAIT_SECONDS, False
    while True:
        try:
            World.open(target).close()
            return
        except NoSave:
            if time.monotonic() > deadline:
                raise
        if not told:
            click.echo(f"Waiting up to {WAIT_SECONDS:g} s for the save to be made.", err=True)
        told = True
        time.sleep(0.1)
