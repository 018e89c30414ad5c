"""`entitydb import` of a file of nodes and a file of edges that names them."""

import pytest

from commands import refused, rows, succeeds
from entitydb import World

GAME = """
from entitydb import App, Link, component

@component(unique="name")
class Person:
    name: str

@component(symmetric=True)
class Knows(Link):
    trust: float = 1.0

app = App(components=[Person, Knows])
"""
NODES = "game_object_id,name\n7,Ann\nb,Bob\nc,Cy\n"
EDGES = "Source;Target;Trust\n7.0;b;0,5\nc;b;\n"
PAIRS = """SELECT a.name AS a, b.name AS b, trust FROM knows
JOIN person a ON a.game_object_id = source JOIN person b ON b.game_object_id = target
ORDER BY 1, 2"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    """`files(edges="...")` writes edges.csv, and gives the arguments that import it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "game.py").write_text(GAME)

    def write(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.csv").write_text(text)
        return [*(f"{name}.csv" for name in texts), "--game", "game.py"]

    return write


def test_files_share_their_labels_in_any_order(target, files):
    report = succeeds("import", target, *files(edges=EDGES, none="source,target\n", nodes=NODES))
    assert report.splitlines()[1:] == [
        "edges.csv: Spawned 2 entities at tick 0, with ids 1 to 2.",
        "  knows  2",
        "none.csv: No rows.",
        "nodes.csv: Spawned 3 entities at tick 0, with ids 3 to 5.",
        "  person  3",
    ]
    with World.open(target) as world:
        before = world.checksum()
    again = files(nodes="game_object_id,name\nd,Di\n", edges="source,target\nd,#3\n#4,#3\n")
    assert "edges.csv, row 3: Its knows has the same source and target as entity 1 of the save" in (
        refused("import", target, *again)
    )
    with World.open(target) as world:
        assert world.checksum() == before
    succeeds("import", target, *files(edges="source,target\n3,5\n"))
    assert rows(target, PAIRS) == [("Ann", "Bob", 0.5), ("Ann", "Cy", 1.0), ("Cy", "Bob", 1.0)]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("source,target\n\nb,x\n", "more.csv, row 3, column B (target): No row has the"),
        ("source,target\nb,\n", "more.csv, row 2, column B (target): Knows.target needs a value"),
        ("source,target\nb,c\n", "more.csv, row 2: Its knows has the same source and target as "
         "row 3 of edges.csv."),
        ("source,target\n7,c\n\nc,7\n", "more.csv, row 4: Its knows has the same source and "
         "target as row 2."),
        ("name\nDi\nBob\n", "more.csv, row 3: Its person has the same name as row 3 of nodes.csv."),
        ("game_object_id\nb\n", "more.csv, row 2, column A (game_object_id): An earlier row"),
        ('{"entitydb_snapshot": {}}\n', "more.csv is a snapshot, a whole world. Import it alone."),
    ],
)  # fmt: skip
def test_a_bad_row_is_named_and_no_file_is_imported(files, more, message):
    succeeds("run", "game.py", "save.db", "--ticks", "0")
    assert message in refused("import", "save.db", *files(nodes=NODES, edges=EDGES, more=more))
    assert rows("save.db", "SELECT count(*) FROM game_object") == [(0,)]
