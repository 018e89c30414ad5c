"""Bad input gets one message and changes nothing; the user's own exceptions keep a traceback."""

import pytest

from cluster import free_port
from commands import invoke, refused, rows, succeeds, write_game

READERS = [("info",), ("show", 1), ("sql", "SELECT 1")]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("option", "hint"),
    [
        ("--set=Rules.step=1.5", "Rules.step"),
        ("--set=Rules.step=None", "Rules.step"),
        (f"--set=Rules.step={2**63}", "Rules.step"),
        ("--set=Rules.rate=nan", "Rules.rate"),
        ("--set=Rules.rate=1e999", "Rules.rate"),
        ("--set=Rules.loud=maybe", "true or false"),
        ("--set=Rules.mode=ANGRY", "CALM, WILD"),
        ("--set=Rules.levels={}", "Rules.levels"),
        ("--set=Rules.levels=[NaN]", "Rules.levels"),
        ("--set=Rules.stp=1", "step"),
        ("--set=Rule.step=1", "Rules"),
        ("--set=step=1", "Resource.field=value"),
        ("--set=Rules.step", "Resource.field=value"),
        ("--ticks=-1", "--ticks"),
        ("--rate=0", "--rate"),
        ("--rate=nan", "--rate"),
        ("--record-every=-1", "--record-every"),
        (f"--record-every={2**70}", "record"),
        (f"--seed={2**70}", "seed"),
    ],
)
def test_a_bad_option_creates_no_save(tmp_path, option, hint):
    assert hint in refused("run", write_game(tmp_path), "a.db", "--ticks=1", option)
    assert [path.name for path in tmp_path.iterdir()] == ["game.py"]


def test_one_bad_setting_keeps_the_others_from_a_resumed_save(tmp_path, target):
    game = write_game(tmp_path)
    succeeds("run", game, target, "--ticks=1")
    refused("run", game, target, "--ticks=1", "--set=Rules.step=5", "--set=Rules.rate=nan")
    assert rows(target, "SELECT n, step FROM counter, rules") == [(1, 1)]


@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        ("    n: int", "    n: int\n    tick: int = 0", "reserved"),
        ("Counter", "Counter" + "x" * 70, "long"),
        ("    n: int", "    n: set[int]", "Counter.n"),
        ("counter.n += rules.step", "del counter.n", "python=True"),
        ("world.resource(Rules).start", "1.5", "Counter.n"),
        ("world.spawn(", "world.add(7, ", "7"),
        ("app = App(", "app = dict(", "App"),
    ],
)
def test_a_mistake_in_the_game_is_reported_with_its_place(tmp_path, old, new, hint):
    message = refused("run", write_game(tmp_path, (old, new)), "a.db", "--ticks=1")
    assert hint in message and message.count("game.py") == 1
    assert not (tmp_path / "a.db").exists()


def test_an_unknown_game_is_refused(tmp_path):
    assert "tanks" in refused("run", "tank", "a.db", "--ticks=1")
    assert "nope.py" in refused("run", "nope.py", "a.db", "--ticks=1")
    assert "no_such" in refused("run", "no_such.module:app", "a.db", "--ticks=1")
    assert "'sim'" in refused("run", f"{write_game(tmp_path)}:sim", "a.db", "--ticks=1")
    assert not (tmp_path / "a.db").exists()


def test_swapped_arguments_are_named_as_such():
    succeeds("run", "tanks", "a.db", "--ticks=0")
    assert "GAME SAVE" in refused("run", "a.db", "tanks", "--ticks=1")
    message = refused("run", "postgresql://me:secret@127.0.0.1/db", "tanks", "--ticks=1")
    assert "GAME SAVE" in message and "secret" not in message


def test_reading_a_mistyped_path_creates_nothing(tmp_path):
    for command, *rest in READERS:
        assert "typo.db" in refused(command, "typo.db", *rest)
    assert "folder" in refused("run", "tanks", "no/such/folder/a.db", "--ticks=1")
    assert list(tmp_path.iterdir()) == []


def test_reading_a_mistyped_schema_creates_nothing(postgres_target, client):
    target = postgres_target()
    schema = target.rpartition("=")[2]
    for command, *rest in READERS:
        assert schema in refused(command, target, *rest)
    with client(target) as db:
        assert db.execute("SELECT to_regnamespace(%s)", [schema]).fetchone() == (None,)


def test_a_file_that_is_no_save_is_left_alone(tmp_path, client):
    (tmp_path / "notes.txt").write_text("Buy milk.\n" * 100)
    with client(tmp_path / "other.db") as db:
        db.execute("CREATE TABLE recipes (name text)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for command, *rest in READERS:
        for save in ["notes.txt", "other.db", str(tmp_path)]:
            assert save in refused(command, save, *rest)
    assert "notes.txt" in refused("run", "tanks", "notes.txt", "--ticks=1")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_unreachable_server_is_reported_without_the_password():
    url = f"postgres://me:secret@127.0.0.1:{free_port()}/games"
    for message in [refused("info", url), refused("run", "tanks", url, "--ticks=1")]:
        assert "127.0.0.1" in message and "secret" not in message


def test_a_save_whose_schema_differs_from_the_code_is_left_alone(tmp_path, target):
    succeeds("run", write_game(tmp_path), target, "--ticks=2")
    changed = write_game(tmp_path, ("    n: int", "    n: int\n    owner: str"))
    assert "owner" in refused("run", changed, target, "--ticks=1")
    assert rows(target, "SELECT * FROM counter") == [(1, 2)]


def test_a_failed_tick_keeps_earlier_ticks_and_has_a_traceback_only_in_python(tmp_path, target):
    game = write_game(tmp_path, ("+= rules.step", "+= 1 + 0 // (2 - counter.n)"))
    result = invoke("run", game, target, "--ticks=5")
    assert result.exit_code == 1
    [message] = result.stderr.splitlines()
    assert "'count'" in message and "tick 3" in message and "zero" in message
    result = invoke("run", game, target, "--ticks=5", "--python")
    assert result.exit_code == 1
    assert "0 // (2 - counter.n)" in result.stderr and "ZeroDivisionError" in result.stderr
    assert rows(target, "SELECT n FROM counter") == [(2,)]


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("import enum", "import enum, no_such_module", "ModuleNotFoundError"),
        ("class Counter:", "class Counter", "SyntaxError"),
        ("world.resource(Rules).start", "{}['start']", "KeyError"),
    ],
)
def test_an_exception_in_the_game_keeps_its_traceback(tmp_path, old, new, error):
    result = invoke("run", write_game(tmp_path, (old, new)), "a.db", "--ticks=1")
    assert result.exit_code == 1
    assert new in result.stderr and f"\n{error}: " in result.stderr
    assert result.stderr.count('  File "') == 1  # the user's line, and none of ours
    assert not (tmp_path / "a.db").exists()
