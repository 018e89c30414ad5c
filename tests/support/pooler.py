"""A throwaway PgBouncer on loopback, in front of the tests' PostgreSQL server."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from cluster import free_port


@contextmanager
def pgbouncer(server_url):
    """Start one, and give a function from a pool's name to its URL.

    The pools `transaction` and `session` have three server connections, handed out in turn, and
    `single` is in transaction mode with one. Nothing is reset between clients.
    """
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        pytest.skip("No PgBouncer: install it, for example with `apt-get install pgbouncer`.")
    with psycopg.connect(server_url) as direct:
        info, port = direct.info, free_port()
        user, server = info.user, f"host={info.host} port={info.port} dbname={info.dbname}"
        server += f" user={user}" + (f" password='{info.password}'" if info.password else "")

    def url(pool):
        return f"postgresql://{quote(user)}@127.0.0.1:{port}/{pool}"

    with tempfile.TemporaryDirectory(prefix="entitydb-pgbouncer-") as folder:
        settings, log = Path(folder, "pgbouncer.ini"), Path(folder, "log")
        settings.write_text(_SETTINGS.format(server=server, port=port))
        account = {}
        if os.geteuid() == 0:  # as which it refuses to run
            account = {"user": "nobody", "extra_groups": []}
            shutil.chown(folder, "nobody")
        with log.open("w") as output:
            process = subprocess.Popen([program, settings], stderr=output, cwd=folder, **account)
        try:
            _wait_until_up(url("single"), process, log)
            yield url
        finally:
            process.kill()
            process.wait()


def _wait_until_up(url, process, log):
    deadline = time.monotonic() + 30
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            time.sleep(0.02)
    raise RuntimeError(f"PgBouncer did not start:\n{log.read_text()}")


_SETTINGS = """
[databases]
transaction = {server} pool_mode=transaction pool_size=3
session = {server} pool_mode=session pool_size=3
single = {server} pool_mode=transaction pool_size=1

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
server_round_robin = 1
server_reset_query =
query_wait_timeout = 20
"""
