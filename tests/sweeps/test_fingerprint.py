"""A sweep notices a change in whatever its game reads, or says that it cannot tell."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from commands import invoke
from entitydb import InvalidValue, sweep
from entitydb.games import load_game
from entitydb.sweeps.fingerprint import fingerprint
from sweeping import measured, serial

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

COUNT = "SELECT count(*) AS n FROM game_object"
GAME = """
import array, collections, datetime, functools, itertools, logging, operator, random, re
import sqlite3, textwrap, threading, types, typing
{libraries}
from entitydb import App, component

{definitions}

def setup(world):
    for _ in range({count}):
        world.spawn()

app = App(setup=setup)
"""
LIBRARIES = [("nx", "networkx"), ("np", "numpy"), ("pd", "pandas"), ("pl", "polars")]
LIBRARIES += [("sa", "sqlalchemy")]
OWN_CLASS = "class C({}):\n    {}\n"
# Module-level code in which N stands for 3 or 9, and how `setup` gets that number from it.
READS = {
    "pandas frame": ("X = pd.DataFrame({'name': ['a'] * N})", "len(X)"),
    "pandas cell": ("X = pd.DataFrame({'a': range(999)})\nX.loc[500, 'a'] = N", "X.a[500]"),
    "pandas index": ("X = pd.Series([0], pd.Categorical([N]))", "X.index[0]"),
    "polars frame": ("X = pl.DataFrame({'a': [N], 'b': ['x']})", "X['a'][0]"),
    "graph": ("X = nx.path_graph(N)", "len(X.nodes)"),
    "edge weight": ("X = nx.DiGraph([(0, 1, {'w': N})])", "X.edges[0, 1]['w']"),
    "array": ("X = np.array([[N]])", "X[0, 0]"),
    "empty array": ("X = np.zeros((0, N))", "X.shape[1]"),
    "masked array": ("X = np.ma.array([N])", "X[0]"),
    "array of dates": ("X = np.array([datetime.date(2000, 1, N)])", "X[0].day"),
    "namespace": ("X = {'a': types.SimpleNamespace(n=N, names={'x', 'y', 'z'})}", "X['a'].n"),
    "statement": ("X = sa.select(sa.literal(N))", "world.sql(X).scalar()"),
    "deque": ("X = collections.deque([N])", "X[0]"),
    "bytes": ("X = bytearray(N), array.array('i')", "len(X[0])"),
    "pattern": ("X = re.compile('a{N}')", "X.match('a' * 9).end()"),
    "default": ("X = collections.defaultdict(lambda: N)", "X.default_factory()"),
    "bound method": ("X = {'n': N}.get", "X('n')"),
    "item getter": ("X = operator.itemgetter(N)", "X(range(10))"),
    "attribute": ("def X(): pass\nX.n = N", "X.n"),
    "classmethod": (OWN_CLASS.format("", "n = classmethod(lambda cls: N)"), "C.n()"),
    "cached": (OWN_CLASS.format("", "n = functools.cached_property(lambda c: N)"), "C().n"),
    "named tuple": (
        OWN_CLASS.format("typing.NamedTuple", "def n(c): return N") + "X = C()",
        "X.n()",
    ),
    "subclass": (OWN_CLASS.format("collections.deque", "pass") + "X = C([N])", "X[0]"),
    "inherited slot": (
        "class B:\n    __slots__ = ('n',)\nclass C(B):\n    __slots__ = ()\nX = C()\nX.n = N",
        "X.n",
    ),
    "dispatch": (
        "@functools.singledispatch\ndef X(a): pass\nX.register(int, lambda a: N)",
        "X(0)",
    ),
    "hook": (
        "@component\nclass C:\n    n: int\n"
        "    def __setattr__(self, name, value): super().__setattr__(name, N)",
        "C(0).n",
    ),
    "module": ("X = types.ModuleType('options')\nX.n = N", "getattr(X, 'n')"),
}


def write(folder, definitions, count, n=3):
    libraries = [
        f"import {name} as {short}" for short, name in LIBRARIES if short + "." in definitions
    ]
    text = GAME.format(
        libraries="\n".join(libraries),
        definitions=re.sub(r"\bN\b", str(n), definitions),
        count=count,
    )
    (folder / "game.py").write_text(text)
    return folder / "game.py"


def counted(game, **options):
    ((_, count),) = measured(serial(game, game.parent / "runs", ticks=0, measures=COUNT, **options))
    return count


@pytest.mark.parametrize("kind", READS)
def test_a_changed_value_is_refused_and_an_unchanged_one_is_reused(kind, tmp_path):
    assert counted(write(tmp_path, *READS[kind])) == 3
    assert counted(write(tmp_path, *READS[kind])) == 3
    with pytest.raises(InvalidValue, match="The game has changed .*, in setup"):
        counted(write(tmp_path, *READS[kind], n=9))


def test_each_kind_of_value_has_one_fingerprint_in_every_process(tmp_path):
    games = []
    for number, reads in enumerate(READS.values()):
        (tmp_path / str(number)).mkdir()
        games.append(str(write(tmp_path / str(number), *reads)))
    program = (
        "import sys; from entitydb.games import load_game\n"
        "from entitydb.sweeps.fingerprint import fingerprint\n"
        "for game in sys.argv[1:]: print(fingerprint(load_game(game)).to_json())"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program, *games], env=os.environ | {"PYTHONHASHSEED": "1"}, text=True
    )
    assert printed.splitlines() == [fingerprint(load_game(game)).to_json() for game in games]


@pytest.mark.parametrize("kind", ["pandas frame", "graph", "edge weight"])
def test_using_a_frame_or_a_graph_does_not_change_it(kind, tmp_path):
    app = load_game(str(write(tmp_path, *READS[kind])))
    before = fingerprint(app)
    app.open().close()
    assert fingerprint(app) == before


def test_a_game_that_defines_a_class_in_a_function_may_be_renamed(tmp_path):
    game = write(tmp_path, "def size():\n    class C:\n        n = 3\n    return C.n", "size()")
    assert counted(game) == counted(game.rename(tmp_path / "renamed.py")) == 3


def test_a_module_that_setup_imports_counts_for_the_names_that_it_takes(tmp_path, monkeypatch):
    def count(text):
        (tmp_path / "census.py").write_text(text)
        sys.modules.pop("census", None)
        return counted(game)

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    game = write(tmp_path, "def size():\n    from census import SIZE\n    return SIZE", "size()")
    assert count("SIZE = 3") == count("SIZE = 3\nOTHER = 1") == 3
    with pytest.raises(InvalidValue, match="The game has changed"):
        count("SIZE = 9")


@pytest.mark.parametrize(
    ("definitions", "count", "doubt"),
    [
        (
            "X = sqlite3.connect('', check_same_thread=False)",
            "X.execute('SELECT 3').fetchone()[0]",
            "the sqlite3.Connection",
        ),
        ("X = random.Random()", "X.randint(3, 3)", "the random.Random"),
        ("X = np.random.default_rng()", "X.integers(3, 4)", "the numpy.Generator"),
        ("X = itertools.repeat(3)", "next(X)", "the itertools.repeat"),
        ("X = 3", "globals()['X']", r"what setup reads through globals\(\)"),
        ("X = [3]\nfor _ in range(2000): X = [3, X]", "X[0]", "setup, whose objects are nested"),
    ],
)
def test_what_cannot_be_compared_is_reused_with_a_warning(definitions, count, doubt, tmp_path):
    game = write(tmp_path, definitions, count)
    assert counted(game) == 3
    with pytest.warns(RuntimeWarning, match=f"were reused, but a change in {doubt}"):
        assert counted(game) == 3


def test_another_librarys_object_causes_a_warning_only_if_its_state_differs(tmp_path):
    reads = "X = textwrap.TextWrapper(N)", "X.width"
    assert counted(write(tmp_path, *reads)) == counted(write(tmp_path, *reads)) == 3
    game = write(tmp_path, *reads, n=9)
    result = invoke("sweep", game, tmp_path / "runs", "--ticks=0")
    assert result.exit_code == 0 and "Warning: Earlier runs" in result.stderr
    assert "a change in the textwrap.TextWrapper object cannot be ruled out" in result.stderr
    assert measured(serial(game, tmp_path / "other", ticks=0, measures=COUNT)) == [(0, 9)]


def test_logs_locks_and_library_functions_cause_no_warning(tmp_path):
    tools = (
        "X = [logging.getLogger(__name__), threading.Lock(), random.choice, random.random, "
        "np.random.rand, np.sqrt, np.mean, list[int], typing.Optional[int], str.upper, np.int64]"
    )
    game = write(tmp_path, tools, "len(X)")
    assert counted(game) == counted(game) == 11


def test_a_value_changed_after_import_reaches_only_threads(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    game = write(tmp_path, "X = collections.deque('abc')", "len(X)")
    game.rename(tmp_path / "imported_game.py")
    module = __import__("imported_game")
    module.X.append("d")
    with pytest.raises(InvalidValue, match="another version of the game.*ThreadPoolExecutor"):
        sweep(module.app, tmp_path / "runs", ticks=0, workers=1)
    assert measured(serial(module.app, tmp_path / "runs", ticks=0, measures=COUNT)) == [(0, 4)]


HERE = Path(__file__).parent
PINNED = json.loads((HERE / "fingerprints.json").read_text(encoding="utf-8"))


def pinned_game(name):
    return str(HERE / name) if name.endswith(".py") else name


@pytest.mark.parametrize("name", PINNED["released"])
def test_outlines_are_the_first_releases_on_every_python(name):
    assert fingerprint(load_game(pinned_game(name))).outlines == PINNED["released"][name]


def test_contents_are_the_same_on_every_python():
    found = fingerprint(load_game(pinned_game("varied_game.py")))
    assert (found.contents, found.opaque) == (PINNED["contents"], [])


def as_released(save, name, client):
    with client(save) as db:
        db.execute("UPDATE entitydb_sweep SET game = ?", [json.dumps(PINNED["released"][name])])


def test_runs_of_the_first_release_resume(tmp_path, client):
    (row,) = serial("tanks", tmp_path, ticks=1)
    as_released(row.save, "tanks", client)
    assert measured(serial("tanks", tmp_path, ticks=2, measures="SELECT 1 AS n")) == [(0, 1)]
    as_released(row.save, "flocking", client)
    with pytest.raises(InvalidValue, match="The game has changed"):
        serial("tanks", tmp_path, ticks=2)


def test_runs_of_the_first_release_warn_of_the_objects_that_it_did_not_note(tmp_path, client):
    game = pinned_game("varied_game.py")
    (row,) = serial(game, tmp_path, ticks=0)
    as_released(row.save, "varied_game.py", client)
    with pytest.warns(RuntimeWarning, match="a change in the objects that .* reads"):
        assert [row.error for row in serial(game, tmp_path, ticks=1)] == [None]
