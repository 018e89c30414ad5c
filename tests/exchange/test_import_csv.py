"""`entitydb import` of CSV files, as people and spreadsheets save them."""

import re
import shlex
from pathlib import Path

import pytest

from commands import invoke, refused, rows, succeeds
from entitydb import SaveError, World
from entitydb.games import load_game

GAME = """
import enum
from entitydb import App, Entity, component, enum_component, field, system

@component
class Name:
    text: str

@component
class Position:
    x: float = 0.0
    y: float = 7.0

@component
class Health:
    max_hp: int
    armored: bool = False

@component
class Flying:
    pass

@enum_component
class Stance(enum.Enum):
    IDLE = 1
    ON_GUARD = 2

@component
class Pet:
    owner: Entity | None

@component
class Bag:
    y: int | None = 5
    key: bytes = b"k"
    items: list = field(default_factory=lambda: ["map"])

@system(added=[Position])
def greet(pos: Position) -> None:
    pos.y += 100

def setup(world):
    world.spawn(Name("first"))

app = App([greet], components=[Name, Health, Flying, Stance, Pet, Bag], setup=setup)
"""
CLEAN = "name,position.x,max_hp,armored,flying,stance\nZoë,1234.5,1200,true,,IDLE\n"
CLEAN += '"two\nlines",-0.25,,,true,ON_GUARD\n'
UNITS = [
    (2, "Zoë", 1234.5, 7.0, 1200, True, None, "IDLE"),
    (3, "two\nlines", -0.25, 7.0, None, None, 3, "ON_GUARD"),
]


@pytest.fixture
def game(tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    return tmp_path / "game.py"


@pytest.fixture
def sheet(tmp_path):
    def write(content):
        path = tmp_path / "units.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="module")
def _started(tmp_path_factory):
    folder = tmp_path_factory.mktemp("started")
    (folder / "game.py").write_text(GAME)
    succeeds("run", folder / "game.py", folder / "world.db", "--ticks", 0)
    return (folder / "world.db").read_bytes()


@pytest.fixture
def save(_started, tmp_path):
    """A SQLite save of the game, with its one entity."""
    (tmp_path / "started.db").write_bytes(_started)
    return tmp_path / "started.db"


def units(save):
    joins = "".join(
        f" LEFT JOIN {table} USING (game_object_id)" for table in ("health", "flying", "stance")
    )
    return rows(
        save,
        "SELECT game_object_id, text, x, y, max_hp, armored, flying.game_object_id, state "
        f"FROM name JOIN position USING (game_object_id){joins} ORDER BY 1",
    )


def test_a_game_creates_the_save_and_rows_follow_its_setup(game, target, sheet):
    assert "pass --game" in refused("import", target, sheet(CLEAN))
    assert "ids 2 to 3" in succeeds("import", target, sheet(CLEAN), "--game", game)
    assert units(target) == UNITS


def test_rows_are_an_input_that_systems_and_replay_see(game, target, sheet):
    succeeds("run", game, target, "--ticks", 2)
    succeeds("import", target, sheet(CLEAN))
    with load_game(str(game)).open(target) as world:
        world.step(2)
        assert [len(world.at(tick)) for tick in (1, 2)] == [1, 3]
        assert world.get(2, "position").y == 107
        assert world.verify() is None


def test_a_bad_last_row_undoes_the_rows_the_new_save_and_the_migration(game, target, sheet):
    bad = sheet("name,x\n" + f"{'n' * 50_000},1\n" * 30 + "last,oops\n")
    assert "row 32, column B (x)" in refused("import", target, bad, "--game", game)
    with pytest.raises(SaveError):
        World.open(target)
    succeeds("run", game, target, "--ticks", 1)
    game.write_text(GAME.replace("y: float = 7.0", "y: float = 7.0\n    z: float = 0.0"))
    refused("import", target, bad, "--game", game)
    assert "No component has this field" in refused("import", target, sheet("x,z\n1,1\n"))
    assert "id 2" in succeeds("import", target, sheet("z\n4\n"), "--game", game)
    assert rows(target, "SELECT * FROM position") == [(2, 0.0, 7.0, 4.0)]


SEMICOLONS = CLEAN.replace(",", ";")
HEADER, BODY = CLEAN.split("\n", 1)
SAVED_AS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "decimal commas": SEMICOLONS.replace("1234.5;1200", "1.234,5;1.200").replace("0.25", "0,25"),
    "thousands": CLEAN.replace("1234.5,1200", '"1,234.50","1,200"'),
    "typeset": CLEAN.replace("1200", "1\xa0200.0").replace("-", "\u2212"),
    "headings": " Name ,Position X,Max HP,HEALTH.Armored,Flying,Stance.state\n" + BODY,
    "words": CLEAN.replace("0,true,", "0,YES,no").replace("true,ON_GUARD", "1,On guard"),
    "empty rows": f"\n{HEADER},,\n,,,\n{BODY}\n , ,\n",
    "titles": 'Health\nDraft "B"; x,,\n\n' + CLEAN,
    "quoted title": '"Units" of the north\n' + CLEAN,
    "padded": CLEAN.replace(",", ", "),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them_give_the_same_world(form, save, sheet):
    succeeds("import", save, sheet(SAVED_AS[form]))
    assert units(save) == UNITS


WRONG = [
    ('x\n"1,234"\n', "row 2, column A (x): '1,234' is ambiguous"),
    ("name;x\na;1.234\n", "row 2, column B (x): '1.234' is ambiguous"),
    ("max_hp\n1.000\n", "'1.000' is ambiguous"),
    ("name;x\na;1,5\nb;2.5\n", "'2.5' in row 3, column B (x), with decimal commas"),
    ("name,x\na,1,5\n", "row 2, column C: '5' has no heading"),
    ("x,position.y\n1,5,\n", "row 2: It has more cells"),
    ("name,x\na\n", "row 2: It has 1 of the header's 2 cells"),
    ("x\n12%\n", "'12%' is not a number"),
    ("x\nNaN\n", "'NaN' is not a number"),
    ("x\n1e999\n", "must be finite"),
    ("max_hp\n2.5\n", "not a whole number"),
    ("max_hp\n1.23457E+15\n", "may have been rounded"),
    ("max_hp\n9223372036854775808\n", "64 bits"),
    ("max_hp,armored\n,yes\n", "row 2, column A (max_hp): health.max_hp needs a value"),
    ("flying\nmaybe\n", "neither yes nor no"),
    ("position,x\nno,1\n", "says no, but fields of position are filled"),
    ("stance\nasleep\n", "one of IDLE, ON_GUARD"),
    ("key,items\n00,{}\n", "must be list"),
    ("key,items\n00," + "[" * 101 + "]" * 101, "nested over 100"),
    ("name,y\na,1\n", "row 1, column B (y): This heading is ambiguous"),
    ("name,max_hq\na,1\n", "Did you mean health.max_hp?"),
    ("x,Position.X\n1,1\n", "earlier column is position.x too"),
    ("a,1\nname,x\nb,2\n", "row 1: This is as wide as the header"),
    ("name,x\na,1\nname,x\n", "row 3: This repeats the header"),
    ("name,x\na,1\nTotal,1\n", "row 3, column A (name): This looks like a row of totals"),
    ('name\n"open\nb\n', "row 2: A quoted cell"),
    ("name\n" + "a" * 4_000_001, "limit of 4,000,000 characters"),
    ('name\n"' + ("a" * 9999 + "\n") * 401, "Is a quote left open?"),
    ("owner\n2\n", "The save has no entity '2'"),
    ("game_object_id,owner\na,1\n", "No row has the game_object_id '1'"),
    ("game_object_id\na\na\n", "row 3, column A (game_object_id): An earlier row"),
    ("name\nЖанна\n".encode("cp1251"), "line 2: the byte 0xc6 is not utf-8"),
    ("name\nZoë\n".encode() + b"Ren\xe9e\n", "line 3: the byte 0xe9"),
    (b"PK\3\4", "Save the sheet as CSV"),
    ("a,b\n1,2\n", "has no header"),
    ("name\n", "no rows below"),
    ("", "is empty"),
]


@pytest.mark.parametrize(("content", "cause"), WRONG, ids=[cause for _, cause in WRONG])
def test_what_is_wrong_or_ambiguous_is_named(content, cause, save, sheet):
    assert cause in refused("import", save, sheet(content))
    assert rows(save, "SELECT count(*) FROM game_object") == [(1,)]


@pytest.mark.parametrize(("mark", "value"), [("point", 1234.0), ("comma", 1.234)])
def test_options_settle_what_the_file_leaves_open(mark, value, save, sheet):
    file = sheet("name;x;My notes\nЖанна;1,234;later\n".encode("cp1251"))
    succeeds("import", save, file, "--decimal", mark, "--encoding=cp1251", "--ignore=my notes")
    assert [unit[1:3] for unit in units(save)] == [("Жанна", value)]


def test_what_was_assumed_or_skipped_is_said(save, sheet):
    notes = invoke("import", save, sheet(("Units\n" + CLEAN).encode("cp1252"))).stderr
    assert "Skipped row 1" in notes
    assert "Windows-1252" in notes


def test_entity_cells_name_rows_of_the_file_or_entities_of_the_save(game, target, sheet):
    labelled = "game_object_id,owner,parent\n1,7.0,\n7,#1,1\n,None,\n"
    succeeds("import", target, sheet(labelled), "--game", game)
    succeeds("import", target, sheet("owner\n3\n"))
    assert rows(target, "SELECT * FROM pet ORDER BY 1") == [(2, 3), (3, 1), (4, None), (5, 3)]
    assert rows(target, "SELECT * FROM child_of") == [(3, 2)]


def test_only_the_game_knows_the_defaults_that_are_code(game, save, sheet):
    assert "pass --game" in refused("import", save, sheet("bag\nyes\n"))
    succeeds("import", save, sheet("bag\nyes\n"), "--game", game)
    succeeds("import", save, sheet('bag.y,key,items\n,\\x00ff,"[1, {}]"\n'))
    assert rows(save, "SELECT * FROM bag") == [
        (2, 5, "\\x6b", '["map"]'),
        (3, None, "\\x00ff", "[1,{}]"),
    ]


def test_the_csv_that_sql_prints_comes_back_as_the_same_text(game, target, sheet):
    texts = ["=1+1", " @x", "\tx", "\uff0bx", "'quoted'", "None", "007", " a ", "a'); --", "1,5"]
    cells = "".join(f'"{text}"\n' for text in texts)
    succeeds("import", target, sheet("name\n" + cells), "--game", game)
    query = "SELECT text FROM name WHERE game_object_id > 1 ORDER BY game_object_id"
    printed = succeeds("sql", target, query, "--format", "csv")
    assert "'=1+1" in printed
    succeeds("import", target, sheet(printed))
    assert rows(target, query) == [(text,) for text in texts * 2]


def test_the_manuals_sheet_imports_as_shown(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "exchange.md").read_text(encoding="utf-8")
    found = re.findall(r"^```(\w+)\n(.*?)^```$", page, re.M | re.S)
    blocks = dict(reversed(found))  # the first in each language
    monkeypatch.chdir(tmp_path)
    Path("game.py").write_text(blocks["python"])
    Path("units.csv").write_text(blocks["csv"])
    command, *shown = blocks["text"].splitlines()
    assert succeeds(*shlex.split(command.removeprefix("> entitydb"))).splitlines() == shown
    Path("dog.jsonl").write_text(blocks["json"])
    succeeds("import", "dog.db", "dog.jsonl")
    succeeds("export", "dog.db", "dog.jsonl")
    assert Path("dog.jsonl").read_text() == blocks["json"]
