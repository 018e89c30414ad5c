"""Each test meets an error, does what the message says, and must then succeed."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from commands import invoke, refused, rows, succeeds, write_game
from entitydb import InvalidValue, SQLError, sweep
from sweeping import measured, serial

EXTRA = ("@system\n", "@component\nclass Extra:\n    e: int = 0\n\n@system\n")
LISTED = ("setup=setup", "setup=setup, components=[Extra]")
WIDER = ("    n: int", "    n: int\n    m: int = 0")


@pytest.fixture(autouse=True)
def game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_game(tmp_path)


def imported(content, *options):
    Path("a.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return invoke("import", "a.db", "a.csv", "--game=game.py", *options)


@pytest.mark.parametrize("heading", ["My\nnotes", "it's $5", "a\\b\xa0c\u200e", "-x", "why " * 60])
def test_the_ignore_option_can_be_pasted_into_a_shell(heading):
    content = f'n,"{heading}"\n1,x\n'
    option = shlex.split(imported(content).stderr.partition("column, pass ")[2])
    assert imported(content, *option).exit_code == 0


@pytest.mark.parametrize(
    ("wrong", "advice", "mended", "options"),
    [
        ("n,\n1,x\n", "has no heading", "n,\n1,x\n", ["--ignore="]),
        ("n,parnt\n1,\n", "Did you mean child_of.parent?", "n,child_of.parent\n1,\n", []),
        ("n\n1.000\n", "--decimal comma", "n\n1.000\n", ["--decimal=comma"]),
        ("n\n1e3\n", "Write an int in full", "n\n1000\n", []),
        ("n,parent\n1\n", "Add empty ones", "n,parent\n1,\n", []),
        (
            "n,parent\n1,200,\n",
            "Put quotes around a number",
            'n,parent\n"1,200",\n',
            ["--decimal=point"],
        ),
        ("Units\nn\n1\n", "put an empty row below", "Units\n\nn\n1\n", []),
        ("n\n1\0\n", "Remove it", "n\n1\n", []),
        ("game_object_id,n\na,1\nSum,2\n", "move it up", "game_object_id,n\nSum,2\na,1\n", []),
        ("game_object_id,n\na,1\nSum,2\n", "Remove it", "game_object_id,n\nSum,2\n", []),
        ("game_object_id,parent\na,1\n", "write # and", "game_object_id,parent\na,#1\n", []),
        ("n,parent\n1,\n2,a\n", "label the rows", "game_object_id,parent\na,\nb,a\n", []),
    ],
)
def test_advice_on_a_sheet(wrong, advice, mended, options):
    assert advice in imported(wrong).stderr
    assert imported(mended, *options).exit_code == 0


@pytest.mark.parametrize(
    ("text", "encoding"), [("€ 3", "utf-8"), ("£5", "utf-8"), ("£5", "cp1252"), ("É", "cp1252")]
)
@pytest.mark.parametrize("plain_rows", [0, 70_000])
def test_a_lone_accent_is_read_rightly_wherever_it_stands(tmp_path, text, encoding, plain_rows):
    write_game(tmp_path, ("    n: int", "    n: int = 0\n    label: str = ''"))
    assert imported(f"label\n{' ' * plain_rows}\n{text}\n".encode(encoding)).exit_code == 0
    assert rows("a.db", "SELECT label FROM counter WHERE label > ''") == [(text,)]


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ('"format": 1', '"format": 0', "Write 1"),
        ('"kind": "list"', '"kind": "list", "default": []', 'in quotes, such as "[]"'),
        ('"resources": {', '"resources": {"\\ud800": {}, ', "lone surrogate"),
        ('"name": "n"', '"name": "n\\u0000"', "NUL character. Remove it"),
    ],
)
def test_advice_on_a_snapshot(old, new, advice):
    succeeds("run", "game.py", "a.db", "--ticks=0")
    succeeds("export", "a.db", "a.jsonl")
    text = Path("a.jsonl").read_text().replace(old, new)
    Path("a.jsonl").write_text(text)
    assert advice in refused("import", "b.db", "a.jsonl")
    text = text.replace("\\u0000", "")
    for mistake, mended in [('"format": 0', old), ('t": []', 't": "[]"'), ("\\ud800", "a")]:
        text = text.replace(mistake, mended)
    Path("a.jsonl").write_text(text)
    succeeds("import", "b.db", "a.jsonl")


def test_a_row_too_long_to_export_can_be_forked():
    succeeds("run", "game.py", "a.db", "--ticks=0", f"--set=Rules.title={'x' * 4_000_000}")
    assert "entitydb fork instead" in refused("export", "a.db", "a.jsonl")
    succeeds("fork", "a.db", "b.db", "--record-every=0")


def test_another_game_is_added_by_migrate(target):
    succeeds("run", "tanks", target, "--ticks=0")
    assert "entitydb migrate GAME SAVE" in refused("run", "game.py", target, "--ticks=1")
    succeeds("migrate", "game.py", target)
    succeeds("run", "game.py", target, "--ticks=1")


def test_a_plan_works_once_run_has_made_the_tables(tmp_path, target):
    succeeds("run", "game.py", target, "--ticks=0")
    write_game(tmp_path, EXTRA, ("counter: Counter,", "counter: Counter, extra: Extra,"))
    assert "run GAME SAVE --ticks 0" in refused("explain", "game.py", "--plan", target)
    succeeds("run", "game.py", target, "--ticks=0")
    succeeds("explain", "game.py", "--plan", target)


def test_an_upgraded_fork_can_be_verified(tmp_path):
    succeeds("run", "game.py", "a.db", "--ticks=2")
    write_game(tmp_path, WIDER)
    assert "run GAME FORK --ticks 0" in refused("verify", "game.py", "a.db")
    succeeds("fork", "a.db", "b.db")
    succeeds("run", "game.py", "b.db", "--ticks=0")
    succeeds("verify", "game.py", "b.db")


def test_a_revision_is_written_once_the_game_names_a_folder(tmp_path):
    succeeds("run", "game.py", "a.db", "--ticks=0")
    assert 'migrations="migrations"' in refused("revision", "game.py", "a.db", "-m", "x")
    write_game(tmp_path, ("setup=setup", 'setup=setup, migrations="migrations"'))
    succeeds("revision", "game.py", "a.db", "-m", "x")
    succeeds("migrate", "game.py", "a.db", "--dry-run")


@pytest.mark.parametrize(("every", "table"), [(1, "game_object_history"), (0, "table game_object")])
def test_a_missing_entity_points_to_a_table_that_the_save_has(every, table):
    succeeds("run", "game.py", "a.db", "--ticks=0", f"--record-every={every}")
    assert f"{table} lists" in refused("show", "a.db", 9)
    assert rows("a.db", f"SELECT game_object_id FROM {table.split()[-1]}") == [(1,)]


def test_a_stopped_run_offers_a_command_only_if_it_can_resume(tmp_path):
    stop = "import signal; signal.raise_signal(signal.SIGINT); counter.n += 1"
    write_game(tmp_path, ("@system", "@system(python=True)"), ("counter.n += rules.step", stop))
    assert "cannot be resumed" in invoke("run", "game.py", ":memory:", "--ticks=2").stderr
    command = invoke("run", "game.py", "my save.db", "--ticks=2").stderr.splitlines()[-1]
    assert "at tick 2" in succeeds(*shlex.split(command)[1:])


def test_advice_on_naming_a_game(tmp_path):
    write_game(tmp_path, ("app = App(", "one = App()\ntwo = App("), name="pair_of_games.py")
    assert "after a colon: one, two" in refused("explain", "pair_of_games.py")
    succeeds("explain", "pair_of_games.py:two")
    assert "module:app" in refused("explain", "pair_of_games")
    succeeds("explain", "pair_of_games:two")


def test_advice_on_settings(tmp_path):
    write_game(tmp_path, ("    step: int = 1", "    step: int"))
    run = ("run", "game.py", "a.db", "--ticks=1", "--set=Rules.rate=1")
    assert "Rules.step has no default. Set it too" in refused(*run)
    succeeds(*run, "--set=Rules.step=2")
    options = ("sweep", "game.py", "runs", "--ticks=0", "--workers=1", "--set=Rules.step=1")
    assert "Put double quotes" in refused(*options, "--set=Rules.title=a\nb")
    assert "Write -5--4" in refused(*options, "--seeds=-4--5")
    table = succeeds(*options, '--set=Rules.title="a\nb"', "--seeds=-5--4")
    assert table.count("a\\nb") == 2


def test_advice_on_sweeping_again(tmp_path, game):
    late = {"ticks": 0, "measures": "SELECT count(*) AS n FROM extra"}
    serial(write_game(tmp_path, EXTRA), "runs", ticks=2, record_every=2)
    with pytest.raises(InvalidValue, match="Omit it"):
        serial(game, "runs", ticks=2, record_every=1)
    with pytest.warns(RuntimeWarning, match="Ask for such a tick"):
        serial(game, "runs", ticks=1)
    assert measured(serial(game, "runs", ticks=0)) == [(0,)]
    with pytest.raises(SQLError, match=r"App\(components=...\).*earlier runs cannot be reused"):
        serial(game, "runs", **late)
    with pytest.raises(InvalidValue, match="delete the old runs"):
        serial(write_game(tmp_path, EXTRA, LISTED), "runs", **late)
    for file in Path("runs").iterdir():
        file.unlink()
    assert measured(serial(game, "runs", **late)) == [(0, 0)]


def test_a_game_that_sweeps_itself_works_below_a_guard(tmp_path):
    call = (
        "\nif __name__ == '__main__':\n    import entitydb; entitydb.sweep(__file__, 'x', ticks=1)"
    )
    game = write_game(tmp_path, ("setup=setup)", f"setup=setup){call}"))
    with ThreadPoolExecutor(1) as threads:
        assert measured(sweep(game, "runs", ticks=1, executor=threads)) == [(0,)]
