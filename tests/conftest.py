"""Fixtures that give each test fresh saves on real SQLite and real PostgreSQL."""

import contextlib
import gc
import itertools
import os
import sqlite3
import uuid
from urllib.parse import parse_qsl, urlencode, urlsplit

import psycopg
import pytest
from hypothesis import HealthCheck, settings

from cluster import Cluster, find_binaries
from released_saves import copy_on_postgresql, copy_on_sqlite

settings.register_profile(
    "entitydb",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("entitydb")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """A spare worker uses the time in which others wait. Each has a server, so eight at most."""
    return min((os.cpu_count() or 1) + 1, 8)


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk through all the tests and their imports
    gc.set_threshold(20_000)


@pytest.fixture(scope="module", autouse=True)
def _freeze_survivors():
    """The statements that entitydb caches add up, and would slow every later collection."""
    yield
    gc.collect()
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skip_under_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skip_under_ci((yield))


def _fail_skip_under_ci(report):
    """CI installs everything, so a skip there means that part of the suite silently did not run."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI is set, so no test may be skipped. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _subprocesses_share_bytecode():
    """With bytecode turned off, each of the tests' many processes would compile entitydb anew."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="session")
def postgres_url():
    """The URL of ENTITYDB_TEST_POSTGRES, or of a cluster that lasts as long as this worker."""
    if url := os.environ.get("ENTITYDB_TEST_POSTGRES"):
        yield url
    elif find_binaries():
        with Cluster() as cluster:
            yield cluster.url
    else:
        pytest.skip("No PostgreSQL: install its server, or set ENTITYDB_TEST_POSTGRES to a URL.")


@pytest.fixture(scope="session")
def _postgres_admin(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def sqlite_target(tmp_path):
    """A function that returns the path of a SQLite save that does not exist yet."""
    numbers = itertools.count(1)
    return lambda: str(tmp_path / f"world{next(numbers)}.db")


@pytest.fixture
def postgres_target(postgres_url, _postgres_admin):
    """A function that returns the URL of a PostgreSQL schema that does not exist yet."""
    schemas = []

    def new():
        schemas.append(f"test_{uuid.uuid4().hex[:12]}")
        return f"{postgres_url}{'&' if '?' in postgres_url else '?'}schema={schemas[-1]}"

    yield new
    for schema in schemas:
        _drop_schema(_postgres_admin, schema)


def _drop_schema(admin, schema):
    # A failed test can leave a transaction open, whose locks would block the DROP for ever.
    admin.execute(
        """SELECT pg_terminate_backend(pid) FROM pg_locks
           WHERE pid <> pg_backend_pid() AND relation IN
             (SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace(%s))""",
        [schema],
    )
    admin.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


@pytest.fixture(params=["sqlite", "postgresql"])
def new_target(request):
    """A function that returns fresh save locations. The test runs once for each database."""
    fixture = {"sqlite": "sqlite_target", "postgresql": "postgres_target"}[request.param]
    return request.getfixturevalue(fixture)


@pytest.fixture
def target(new_target):
    """A fresh save location, as text. The test runs once for each database."""
    return new_target()


@pytest.fixture(params=["sqlite", "postgresql"])
def format1_save(request, tmp_path):
    """A copy of the save that the first release made of format1_game.py, once for each database."""
    yield from _released_save("format1", request, tmp_path)


@pytest.fixture(params=["sqlite", "postgresql"])
def format2_save(request, tmp_path):
    """A copy of the save that was made of format2_game.py, once for each database."""
    yield from _released_save("format2", request, tmp_path)


def _released_save(name, request, folder):
    if request.param == "sqlite":
        yield copy_on_sqlite(name, folder)
    else:
        with copy_on_postgresql(name, request.getfixturevalue("postgres_url")) as url:
            yield url


@pytest.fixture(params=[False, True], ids=["compiled", "python"])
def python(request):
    """The value for `app.open(python=)`. The test runs once for each executor."""
    return request.param


@pytest.fixture(scope="session")
def client():
    """`with client(target) as db` connects as any other SQL client would, in autocommit mode."""
    return _connect


def _connect(target):
    url = urlsplit(str(target))
    if not url.scheme.startswith("postgres"):
        return contextlib.closing(sqlite3.connect(target, isolation_level=None))
    parameters = dict(parse_qsl(url.query))
    schema = parameters.pop("schema", "public")
    address = f"postgresql://{url.netloc}{url.path}?{urlencode(parameters)}"
    connection = psycopg.connect(address, autocommit=True, options=f"-c search_path={schema}")
    return contextlib.closing(connection)


@pytest.fixture(scope="module", params=["sqlite", "postgresql", "python"])
def engine(request, tmp_path_factory, client):
    """A save and the value for `python=`. Cases share the save, which is slow to create."""
    if request.param != "postgresql":
        yield tmp_path_factory.mktemp("traps") / "world.db", request.param == "python"
        return
    url, schema = request.getfixturevalue("postgres_url"), f"test_{uuid.uuid4().hex[:12]}"
    yield f"{url}{'&' if '?' in url else '?'}schema={schema}", False
    with client(url) as db:
        db.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
