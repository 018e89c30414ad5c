"""The command that shows a save in the browser: `view`."""

import threading
import webbrowser
from contextlib import closing, suppress

import click

from entitydb.cli.formats import printable
from entitydb.errors import import_extra
from entitydb.games import load_game


@click.command()
@click.argument("save")
@click.option("--game", metavar="GAME", help="Draw with this game's render systems.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Listen on this port. By default 8765, or any free one if that is taken.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def view(save: str, game: str | None, port: int | None, no_browser: bool) -> None:
    """Watch, scrub and query SAVE in the browser, even while it runs."""
    import_extra("starlette", "viewer")
    import_extra("uvicorn", "viewer")
    from entitydb.viewer.save import Save
    from entitydb.viewer.server import listen, server_for

    app = None if game is None else load_game(game)
    with closing(Save(save, app)) as opened, listen(port) as listener:
        address = "http://{}:{}/".format(*listener.getsockname())
        click.echo(f"Showing {printable(opened.label)} at {address}\nPress Ctrl-C to stop.")
        if not no_browser:  # in a thread, because some browsers do not return until they quit
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server_for(opened).run([listener])
