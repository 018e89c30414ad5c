"""A throwaway PostgreSQL cluster, run from the server binaries installed on this machine."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

# Debian, Red Hat and Homebrew keep the server's programs off PATH, one folder per version.
VERSIONED_FOLDERS = [
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
]

# The C locale sorts by code point, as SQLite and Python do, and so would hide collation faults.
LOCALES = [
    ["--locale-provider=icu", "--icu-locale=en-US", "--locale=C"],
    ["--locale=en_US.UTF-8"],  # PostgreSQL before 15, or built without ICU
]


def find_binaries():
    """Return the folder that holds initdb and pg_ctl, or None if no server is installed."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    found = [p.parent for pattern in VERSIONED_FOLDERS for p in Path("/").glob(f"{pattern}/initdb")]
    return max(found, key=lambda p: [int(n) for n in re.findall(r"\d+", str(p))], default=None)


def free_port():
    """Return a loopback port on which nothing listens."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _unprivileged():
    """Return the subprocess arguments that drop root, as which PostgreSQL refuses to run."""
    if os.name != "posix" or os.geteuid() != 0:
        return {}
    import pwd  # which Windows lacks

    account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


class Cluster:
    """A server on a free loopback port. `with Cluster() as c` starts it, and deletes it after.

    `stop`, `start` and `restart` keep the data and the `url`. `settings` go to postgresql.conf.
    """

    def __init__(self, **settings):
        self.binaries = find_binaries()
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._account = _unprivileged()
        self._settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "fsync": "off",
            "full_page_writes": "off",
            **settings,
        }

    def __enter__(self):
        # Not pytest's tmp_path: only its owner may enter that, and the server may run as another.
        self.folder = Path(tempfile.mkdtemp(prefix="entitydb-postgres-"))
        try:
            if self._account:
                os.chown(self.folder, self._account["user"], self._account["group"])
            self._initialise()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        try:
            if (self.folder / "data" / "postmaster.pid").exists():
                self.stop("immediate")
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        """Start the server and wait until it accepts connections."""
        self._run("pg_ctl", "start", "--wait", "--log=server.log")

    def stop(self, mode="fast"):
        """Stop the server. The mode "immediate" is a crash: the next start has to recover."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def _initialise(self):
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        try:
            self._run("initdb", *options, *LOCALES[0])
        except RuntimeError:
            self._run("initdb", *options, *LOCALES[1])
        with (self.folder / "data" / "postgresql.conf").open("a") as conf:
            conf.writelines(f"{name} = '{value}'\n" for name, value in self._settings.items())

    def _run(self, program, *arguments):
        # Not a pipe: on Windows the server would inherit it, and so it would never close.
        with (self.folder / "commands.log").open("a") as output:
            command = [self.binaries / program, "--pgdata=data", *arguments]
            done = subprocess.run(
                command, cwd=self.folder, stdout=output, stderr=output, **self._account
            )
        if done.returncode:
            details = "".join(log.read_text(errors="replace") for log in self.folder.glob("*.log"))
            raise RuntimeError(f"{program} {arguments[0]} failed:\n{details}")
