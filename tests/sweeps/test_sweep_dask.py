"""Sweeps on a real Dask scheduler, with two worker processes on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import distributed
import pytest
from dask import config

import sweeping
from commands import invoke, refused, terminal
from entitydb import NotFound, World, sweep
from sweeping import SERIES, measured, serial, wait_for, write_game, write_hook

game, schemas = sweeping.game, sweeping.schemas

WORKER = """
import asyncio, sys, distributed
async def main():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    async with distributed.Worker(sys.argv[1], nthreads=1, **options) as worker:
        await worker.finished()
asyncio.run(main())
"""


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A client. The workers start in an empty folder, and one test kills one of them."""
    folder = tmp_path_factory.mktemp("dask")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    private = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, scheduler_kwargs=private, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        command = [sys.executable, "-c", WORKER, cluster.scheduler_address]
        env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
        workers = [subprocess.Popen(command, cwd=folder, env=env) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=60)
            client.worker_processes = {worker.pid: worker for worker in workers}
            yield client
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_series_with_functions_is_as_on_threads_and_its_ticks_are_counted(
    dask, game, schemas, tmp_path, monkeypatch
):
    hook = write_hook(tmp_path, "import time; time.sleep(0.3 * (world.seed == 1))")
    options = {
        "ticks": 9,
        "seeds": [1, 2],
        "settings": [{"Rules.hook": hook}],
        "until": lambda world: world.tick == 4,
        "measures": [lambda world: {"size": len(world)}, "SELECT median(x) AS x FROM walker"],
        "every": 2,
    }
    screen = terminal(monkeypatch)
    table = sweep(game, schemas, executor=dask.get_executor(), **options)
    assert re.search(r"of 2 runs and [1-3]/9 ticks", screen.getvalue())
    write_hook(tmp_path, "")
    assert measured(table) == measured(serial(game, None, **options)) and table.rowcount == 6


def test_killing_a_worker_in_mid_run_changes_no_result(dask, game, schemas, tmp_path):
    pid = tmp_path / "pid"
    hook = write_hook(
        tmp_path,
        f"if (world.seed, tick) == (2, 4) and not os.path.exists({str(pid)!r}):\n"
        f"    open({str(pid)!r}, 'w').write(str(os.getpid())); import time; time.sleep(99)\n"
        f"assert not (world.seed == 2 and tick < 4 and os.path.exists({str(pid)!r})), 'redone'",
    )

    def kill():
        victim = dask.worker_processes[int(wait_for(lambda: pid.exists() and pid.read_text()))]
        game.unlink()  # the workers were sent its text
        victim.kill()
        return victim.wait()

    expected = serial(game, tmp_path / "plain", ticks=6, seeds=range(1, 5), measures=SERIES)
    with ThreadPoolExecutor(1) as killer:
        killed = killer.submit(kill)
        result = invoke(
            *("sweep", game, schemas, "--scheduler", dask.scheduler.address, "--seeds", "1-4"),
            *("--ticks", 6, "--set", f"Rules.hook={hook}", "--measure", SERIES, "--format", "json"),
        )
    assert (result.exit_code, killed.result()) == (0, -signal.SIGKILL), result.stderr
    rows = [(row["seed"], row["tick"], row["total"]) for row in json.loads(result.stdout)]
    assert rows == measured(expected) and len(rows) == 4 * 7


def test_ctrl_c_stops_a_run_that_a_worker_is_at(dask, game, tmp_path):
    hook = write_hook(tmp_path, f"if tick == 3: os.kill({os.getpid()}, {signal.SIGINT})")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt, match="run the same sweep again"):
            settings = {"Rules.hook": hook}
            sweep(game, tmp_path, ticks=10**9, settings=settings, executor=dask.get_executor())
    finally:
        signal.signal(signal.SIGINT, before)
    wait_for(lambda: not any(dask.run(lambda dask_worker: len(dask_worker.active_keys)).values()))
    with World.open(next(tmp_path.glob("*.db"))) as world:
        assert world.tick >= 3


def test_a_module_that_the_workers_lack_is_named_once(dask, tmp_path):
    """The workers here share the disk, so the module goes once the client has imported it."""
    (tmp_path / "fleeting_rules.py").write_text("import os; os.remove(__file__)")
    game = write_game(tmp_path, ("import enum, os", "import enum, os, fleeting_rules"))
    with pytest.raises(NotFound, match="No module named 'fleeting_rules'.*on every worker"):
        sweep(game, tmp_path, ticks=1, seeds=range(3), executor=dask.get_executor())


def test_an_unreachable_scheduler_is_one_clear_error(game, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
    arguments = "sweep", game, tmp_path, "--ticks", 1, "--scheduler", address
    with config.set({"distributed.comm.timeouts.connect": "100ms"}):
        assert f"No Dask scheduler answers at {address}" in refused(*arguments)
    for wrong in ("", "tcp://127.0.0.1:x", "postgresql://me:hunter2@127.0.0.1"):
        message = refused(*arguments[:-1], wrong)
        assert "No Dask scheduler" in message and "hunter2" not in message
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "comes with the 'dask' extra" in refused(*arguments)
