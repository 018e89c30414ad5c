"""The example server, killed under 50 clients and started again."""

import asyncio
import json
import runpy
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import pytest
import sqlalchemy as sa

from entitydb import Entity, World

websockets = pytest.importorskip("websockets", reason="Install the server extra.")
connect = pytest.importorskip("websockets.asyncio.client").connect
SCRIPT = Path(__file__).parents[2] / "examples/live/server.py"
TYPES = {"Player": "player", "Position": "position", "Item": "item", "ChildOf": "child_of"}
CLIENTS, INPUTS = 50, 4


@contextmanager
def serving(target):
    """Start the server on a free port, and give the process and its address."""
    arguments = [f"sqlite:///{target}"]
    if "://" in target:  # the shop's table goes in the world's schema, which the fixture drops
        url = sa.make_url(target).set(drivername="postgresql+psycopg")
        schema = url.query["schema"]
        url = url.difference_update_query(["schema"])
        url = url.update_query_dict({"options": f"-c search_path={schema}"})
        arguments = [url.render_as_string(hide_password=False), "--schema", schema]
    command = [sys.executable, SCRIPT, *arguments, "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


class Client:
    """Moves and buys by turns, and keeps a copy of the world."""

    def __init__(self, name):
        self.name, self.acked, self.resets, self.cursor, self.copy = name, 0, 0, None, {}

    async def play(self, address):
        query = f"?cursor={self.cursor}" if self.cursor else ""
        with suppress(websockets.ConnectionClosed):
            async with connect(address + self.name + query, open_timeout=None) as socket:
                if self.cursor:
                    await self._send_next(socket)
                async for text in socket:
                    message, began = json.loads(text), self.cursor is not None
                    assert "error" not in message
                    self.acked = message.get("ack", self.acked)
                    if "cursor" in message:
                        self._apply(message)
                    if "ack" in message or not began:
                        await self._send_next(socket)

    async def _send_next(self, socket):
        if (n := self.acked + 1) <= INPUTS:
            await socket.send(
                json.dumps({"n": n} | ({"buy": "hat"} if n % 2 else {"move": [1, 0]}))
            )

    def _apply(self, message):
        if message["reset"]:
            self.copy, self.resets = {}, self.resets + 1
        for entity, kind, fields in message["changes"]:
            self.copy[entity, kind] = fields
        self.cursor = message["cursor"]


def contents(save):
    with save.transaction():
        rows = {kind: list(save.query(Entity, table)) for kind, table in TYPES.items()}
    return {(entity, kind): asdict(value) for kind in rows for entity, value in rows[kind]}


def assert_whole(save, clients):
    """Each input is saved whole or not at all, and every acknowledged one is saved."""
    ledger = save.sql(
        """SELECT name, last_input, coins,
               (SELECT count(*) FROM move WHERE game_object_id = p.game_object_id),
               (SELECT count(*) FROM orders WHERE buyer = name),
               (SELECT count(*) FROM child_of WHERE parent = p.game_object_id)
           FROM player AS p"""
    )
    saved = {name: figures for name, *figures in ledger}
    for client in clients:
        inputs, coins, moves, orders, items = saved[client.name]
        bought = (inputs + 1) // 2
        assert inputs >= client.acked
        assert (coins, moves, orders, items) == (100 - 7 * bought, inputs // 2, bought, bought)


async def play_until(address, clients, is_done, then):
    async with asyncio.timeout(240), asyncio.TaskGroup() as group:
        for client in clients:
            group.create_task(client.play(address))
        while not is_done():
            await asyncio.sleep(0.02)
        then()


def test_a_killed_server_loses_nothing_and_its_clients_resume(target, client):
    clients = [Client(f"p{n}") for n in range(CLIENTS)]
    if "://" in target:
        with client(target) as db:
            db.execute(f"CREATE SCHEMA {target.rpartition('=')[2]}")

    def under_way():
        return all(c.cursor for c in clients) and sum(c.acked for c in clients) >= CLIENTS

    with serving(target) as (process, address):
        asyncio.run(play_until(address, clients, under_way, process.kill))
        assert process.wait() == -signal.SIGKILL
    with World.open(target) as save:
        assert_whole(save, clients)

        def caught_up():
            if any(c.acked < INPUTS for c in clients):
                return False
            world = contents(save)
            walked = [row["x"] for (_, kind), row in world.items() if kind == "Position"]
            return walked == [INPUTS // 2] * CLIENTS and all(c.copy == world for c in clients)

        with serving(target) as (process, address):
            asyncio.run(play_until(address, clients, caught_up, process.kill))
        assert_whole(save, clients)
        assert [c.resets for c in clients] == [1] * CLIENTS


def test_bad_messages_are_answered_and_ctrl_c_stops_the_server(sqlite_target):
    async def reply(socket, message=None):
        if message is not None:
            await socket.send(message)
        while "changes" in (answer := json.loads(await socket.recv())):
            pass
        return answer

    async def misbehave(address):
        async with connect(f"{address}ann?cursor=nonsense") as socket:
            assert "is not a cursor" in (await reply(socket))["error"]
        with pytest.raises(websockets.InvalidHandshake):
            await connect(f"{address}ann", origin="https://example.org")
        async with connect(f"{address}ann") as socket:
            for bad in (
                [],
                {"n": 1, "buy": {}},
                {"n": 1, "move": [9, 0]},
                {"n": 2**70, "buy": "hat"},
            ):
                assert "error" in await reply(socket, json.dumps(bad))
            boots = [
                await reply(socket, json.dumps({"n": n, "buy": "boots"})) for n in range(1, 10)
            ]
            assert boots[7:] == [{"ack": 8}, {"ack": 9, "error": "You need 12 coins."}]
            assert "error" in await reply(socket, "{")

    with serving(sqlite_target()) as (process, address):
        asyncio.run(asyncio.wait_for(misbehave(address), 120))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(SystemExit, match="'server' extra"):
        runpy.run_path(str(SCRIPT))
