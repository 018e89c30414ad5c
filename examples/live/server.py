"""An authoritative game server, with a shop. It needs the `server` extra.

    python examples/live/server.py sqlite:///market.db --port 8000

A client connects to ws://127.0.0.1:8000/play/NAME, adding ?cursor=... to resume. It has no
password, so the server listens on loopback only. Messages are JSON:

    to the server    {"n": 1, "move": [1, 0]}    {"n": 2, "buy": "hat"}
    to the client    {"ack": 2}    {"ack": 3, "error": "..."}
                     {"cursor": "...", "reset": false, "changes": [[entity, type, fields], ...]}

`n` counts a player's inputs. An input is acknowledged once it is saved, and one that comes twice
counts once, so after a lost connection a client sends again all that has no `ack`.

Every call of a world blocks, so `Market` is plain code, and `Server` runs it in threads.
"""

import argparse
import asyncio
import json
import socket
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import urlsplit

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from entitydb import App, ChildOf, Entity, InvalidValue, component, event, system

try:
    import uvicorn
    import websockets  # noqa: F401  (uvicorn speaks the protocol through it)
    from starlette.applications import Starlette
    from starlette.routing import WebSocketRoute
    from starlette.websockets import WebSocket, WebSocketDisconnect
except ImportError:
    sys.exit("This needs Starlette. Install the 'server' extra: pip install '.[server]'")

TICK_SECONDS = 0.05
PRICES = {"hat": 7, "boots": 12}
STEPS = [[1, 0], [-1, 0], [0, 1], [0, -1]]


@component(unique="name")
class Player:
    name: str
    coins: int = 100
    last_input: int = 0


@component
class Position:
    x: int = 0
    y: int = 0


@component
class Item:
    kind: str
    order: int


@event
class Move:
    dx: int
    dy: int


@system
def walk(move: Move, pos: Position) -> None:
    pos.x += move.dx
    pos.y += move.dy


app = App(systems=[walk], components=[Player, Item, ChildOf])


class Base(DeclarativeBase):
    pass


class Order(Base):
    """A table of the host's own, which is no part of the world."""

    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    buyer: Mapped[str]
    item: Mapped[str]
    price: Mapped[int]


class Market:
    """The world and the shop. Any thread may call it, and each transaction is one turn."""

    def __init__(self, engine: sa.Engine, schema: str | None) -> None:
        Base.metadata.create_all(engine)
        self.world = app.open(engine, schema=schema)

    def join(self, name: str) -> Entity:
        with self.world.transaction():
            found = self.world.query(Entity).find(Player, name=name)
            return found[0] if found else self.world.spawn(Player(name), Position())

    def apply(self, me: Entity, message: dict[str, Any]) -> None:
        """Save an input together with its number, or raise and save neither."""
        with self.world.transaction() as connection:
            player = self.world[me][Player]
            if message["n"] <= player.last_input:
                return
            player.last_input = message["n"]
            if message.get("move") in STEPS:
                self.world.emit(Move(*message["move"]), to=me)
            elif message.get("buy") in list(PRICES):
                self.buy(me, message["buy"], connection)
            else:
                raise InvalidValue(f"Send a move of {STEPS}, or buy one of {list(PRICES)}.")

    def buy(self, me: Entity, item: str, connection: sa.Connection) -> None:
        player = self.world[me][Player]
        if player.coins < PRICES[item]:
            raise InvalidValue(f"You need {PRICES[item]} coins.")
        with Session(connection) as session:
            order = Order(buyer=player.name, item=item, price=PRICES[item])
            session.add(order)
            session.flush()
            player.coins -= order.price
            self.world.spawn(Item(item, order.id), ChildOf(me))

    def news(self, cursors: set[str | None]) -> tuple[str, dict[str | None, str]]:
        """Give the present cursor, and a message for each of these that has anything to learn."""
        messages = {}
        with self.world.transaction():  # so all end at one cursor, and share the next batch
            for cursor in cursors:
                batch = self.world.changes(Player, Position, Item, ChildOf, since=cursor)
                rows = [(e, kind.__name__, value and asdict(value)) for e, kind, value in batch]
                if rows or batch.reset:
                    message = {"cursor": batch.cursor, "reset": batch.reset, "changes": rows}
                    messages[cursor] = json.dumps(message)
        return batch.cursor, messages


@dataclass(eq=False)
class Client:
    socket: WebSocket
    cursor: str | None
    sending: asyncio.Task[None] | None = None

    async def send(self, text: str) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # it has left, as `play` will find
            await self.socket.send_text(text)


class Server:
    def __init__(self, market: Market) -> None:
        self.market, self.world = market, market.world
        self.clients: set[Client] = set()

    async def tick(self) -> None:
        while True:
            await asyncio.gather(asyncio.to_thread(self.world.step), asyncio.sleep(TICK_SECONDS))

    async def broadcast(self) -> None:
        """One waiter serves all. A slow client misses its turn, and later gets a larger batch."""
        cursor: str | None = None
        while True:
            ready = [c for c in self.clients if c.sending is None or c.sending.done()]
            cursors = {cursor, *(client.cursor for client in ready)}
            cursor, messages = await asyncio.to_thread(self.market.news, cursors)
            for client in ready:
                if client.cursor in messages:
                    client.sending = asyncio.create_task(client.send(messages[client.cursor]))
                client.cursor = cursor
            await asyncio.to_thread(self.world.wait, cursor, TICK_SECONDS)

    async def play(self, socket: WebSocket) -> None:
        origin = urlsplit(socket.headers.get("origin", "//localhost")).hostname
        if origin not in ("localhost", "127.0.0.1"):  # any page in a browser can reach loopback
            return await socket.close()
        await socket.accept()
        client = Client(socket, socket.query_params.get("cursor"))
        try:
            if client.cursor is not None:
                await asyncio.to_thread(self.world.wait, client.cursor, 0)  # refuses a bad one
            me = await asyncio.to_thread(self.market.join, socket.path_params["name"])
            self.clients.add(client)
            async for message in socket.iter_json():
                await client.send(json.dumps(await self.answer(me, message)))
        except (ValueError, KeyError) as error:  # or a message that is not JSON text
            await client.send(json.dumps({"error": str(error)}))
            await socket.close()
        finally:
            self.clients.discard(client)

    async def answer(self, me: Entity, message: Any) -> dict[str, Any]:
        if not isinstance(message, dict) or type(message.get("n")) is not int:
            return {"error": "Send an object that has a whole number as n."}
        try:
            await asyncio.to_thread(self.market.apply, me, message)
        except InvalidValue as refusal:
            return {"ack": message["n"], "error": str(refusal)}
        return {"ack": message["n"]}

    async def run(self, listener: socket.socket) -> None:
        site = Starlette(routes=[WebSocketRoute("/play/{name}", self.play)])
        web = uvicorn.Server(uvicorn.Config(site, log_level="warning", ws_max_size=4096))
        async with asyncio.TaskGroup() as group:  # if one fails, all stop
            loops = [group.create_task(self.tick()), group.create_task(self.broadcast())]
            await web.serve([listener])
            for loop in loops:
                loop.cancel()


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the game server.")
    parser.add_argument("database", help="a SQLAlchemy URL, such as sqlite:///market.db")
    parser.add_argument("--schema", help="the world's schema, on PostgreSQL")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any that is free")
    options = parser.parse_args()
    market = Market(sa.create_engine(options.database), options.schema)
    with market.world, socket.create_server(("127.0.0.1", options.port), backlog=512) as listener:
        print(f"ws://127.0.0.1:{listener.getsockname()[1]}/play/", flush=True)
        with suppress(KeyboardInterrupt):
            asyncio.run(Server(market).run(listener))


if __name__ == "__main__":
    main()
