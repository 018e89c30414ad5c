"""A small game, and a viewer on a free port, for the viewer's tests."""

import enum
import json
import threading
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

from entitydb import (
    App,
    Canvas,
    Commands,
    Entity,
    Tick,
    component,
    enum_component,
    event,
    resource,
    system,
)
from entitydb.viewer import save
from entitydb.viewer.server import listen, server_for

MARKUP = "<img src=x onerror=\"document.title='hit'\"><b>bold</b>"
HUGE = 2**63 - 1


@component
class Position:
    x: float
    y: float


@component
class Ship:
    speed: float
    name: str = ""
    serial: int = 0
    armed: bool = False
    escorts: Entity | None = None


@component
class Flagship:
    pass


@enum_component
class Mood(enum.Enum):
    CALM = 1
    ANGRY = 2


@resource
class Sea:
    waves: int = 0


@event
class Signal:
    strength: int


@system
def sail(pos: Position, ship: Ship) -> None:
    pos.x += ship.speed


@system(having=[Flagship], every=5)
def signal(me: Entity, tick: Tick, cmd: Commands) -> None:
    cmd.emit(Signal(tick.number), to=me)


@system
def draw_sea(canvas: Canvas) -> None:
    canvas.extent(0, 0, 100, 100, color="#000080")


@system
def draw_ship(pos: Position, canvas: Canvas) -> None:
    canvas.circle(pos.x, pos.y, 4, color="#ff0000")


def setup(world):
    first = world.spawn(Position(40, 50), Ship(1, MARKUP, HUGE, True), Flagship(), Mood.CALM)
    world.spawn(Position(10, 20), Ship(0, "escort", escorts=first), Mood.ANGRY)


app = App(systems=[sail, signal, draw_sea, draw_ship], resources=[Sea()], setup=setup)


def voyage(target, ticks=20, **options):
    """Record the game above. Entity 1 is at x = 40 + tick, and entity 2 stands still."""
    with app.open(target, **options) as world:
        world.step(ticks)
    return target


class Viewer:
    def __init__(self, port):
        self.port = port
        self.address = f"http://127.0.0.1:{port}/"

    def request(self, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            response = connection.getresponse()
            return response, response.read().decode()

    def get(self, name, **asked):
        """Give what an answer says of the first world."""
        return _first(self.whole(name, **asked))

    def whole(self, name, **asked):
        return _answer(*self.request(f"/api/{name}?{urlencode(asked)}"))

    def sql(self, sql, **asked):
        return _first(_answer(*self.request("/api/sql", json.dumps({"sql": sql, **asked}))))


def _answer(response, text):
    answer = json.loads(text)
    assert response.status in (200, 400)
    assert response.status == 200 or list(answer) == ["error"]
    return answer


def _first(answer):
    return answer["worlds"][0] if "worlds" in answer else answer


@contextmanager
def viewing(target, game=None, against=None):
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(save, "IDLE_SECONDS", 0.3)  # or stopping would wait for that long
        targets = [target, against] if against else [target]
        saves = [stack.enter_context(closing(save.Save(one, game))) for one in targets]
        listener = stack.enter_context(listen(0))
        server, port = server_for(*saves), listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield Viewer(port)
        finally:
            server.should_exit = True
            thread.join()
