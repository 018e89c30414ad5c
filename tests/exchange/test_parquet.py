"""Parquet files hold what `world.sql` gives, in pandas, Polars and DuckDB alike."""

import datetime as dt
import enum
import sys
import uuid
from typing import Literal

import pyarrow.parquet as pq

from commands import refused, succeeds
from entitydb import App, Commands, Entity, Vec2, World, component, event, resource, system
from entitydb.exchange import parquet
from parquet_readers import READERS, same_rows


class Mood(enum.Enum):
    CALM = 1
    WILD = 2


class Can(enum.Flag):
    SWIM = 1
    FLY = 2


@component
class Thing:
    n: int
    x: float = 0.1
    big: int | None = None
    on: bool = False
    maybe: bool | None = None
    name: str = "=é\n"
    raw: bytes = b"\0\xff"
    mood: Mood = Mood.WILD
    friend: Entity | None = None
    items: list[int] | None = None
    at: Vec2 = Vec2(1, 2.5)
    can: Can = Can.SWIM | Can.FLY
    size: Literal["s", "m"] = "m"
    day: dt.date | None = None
    when: dt.datetime = dt.datetime(2031, 2, 3, 4, 5, 6, 7)
    key: uuid.UUID | None = None


@component
class Unused:
    n: int


@resource
class Rules:
    step: int = 1


@event
class Ping:
    n: int


@system
def count(me: Entity, thing: Thing, rules: Rules, cmd: Commands) -> None:
    thing.n += rules.step
    cmd.emit(Ping(thing.n), to=me)


def setup(world: World) -> None:
    first = world.spawn(Thing(0))
    filled = {"day": dt.date(1999, 12, 31), "key": uuid.UUID(int=2**127 + 5), "items": [1]}
    world.spawn(Thing(-5, 1e-300, 2**63 - 1, True, False, friend=first, **filled))


app = App([count], components=[Unused], setup=setup)
TABLES = ["game_object", "ping", "rules", "thing", "unused"]


def test_each_reader_gets_the_values_of_sql(target, tmp_path):
    folder = tmp_path / "new" / "out"

    def check(view, suffix, *options, where=""):
        said = succeeds("export", target, folder, "--format", "parquet", *options)
        assert sorted(path.name for path in folder.iterdir()) == [f"{t}.parquet" for t in TABLES]
        for table in TABLES:
            name = table if table == "ping" else table + suffix
            for read in READERS:
                same_rows(
                    read, folder / f"{table}.parquet", view.sql(f"SELECT * FROM {name}{where}")
                )
        return said

    with app.open(target) as world:
        world.step(3)
        world.spawn(Thing(9))
        assert check(world, "") == f"Exported tick 3, with 13 rows in 5 tables, to {folder}.\n"
        check(world.at(1), "", "--at", 1)
        assert "Exported ticks 0 to 3," in check(world, "_history", "--history")
        check(world, "_history", "--history", "--at", 2, where=" WHERE tick <= 2")
    types = {field.name: str(field.type) for field in pq.read_schema(folder / "thing.parquet")}
    assert [types[name] for name in ("big", "on", "at_x", "can", "day", "when")] == [
        *("int64", "bool", "double", "int64"),
        *("date32[day]", "timestamp[us]"),
    ]
    assert "key (UUID)" in str(pq.ParquetFile(folder / "thing.parquet").schema)
    assert str(pq.read_schema(folder / "unused.parquet").field("n").type) == "int64"


def test_rows_are_written_a_group_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 2000)
    with App().open(tmp_path / "a.db") as world:
        world.spawn_many(Unused(n) for n in range(4500))
    assert "9,000 rows" in succeeds("export", tmp_path / "a.db", tmp_path, "--format", "parquet")
    file = pq.ParquetFile(tmp_path / "unused.parquet")
    assert file.num_row_groups == 3 and file.read()["n"].to_pylist() == list(range(4500))


def test_a_save_of_format_1_is_exported_as_it_is(format1_save, tmp_path):
    succeeds("export", format1_save, tmp_path, "--format", "parquet", "--history")
    with World.open(format1_save) as world:
        same_rows(READERS[0], tmp_path / "pack.parquet", world.sql("SELECT * FROM pack_history"))


def test_what_cannot_be_exported_is_refused_and_spoils_nothing(tmp_path, monkeypatch):
    app.open(save := tmp_path / "a.db", record_every=None).close()
    export = "export", save, tmp_path / "out", "--format", "parquet"
    assert "add --format parquet" in refused("export", save, tmp_path / "a.jsonl", "--history")
    assert "keeps no history" in refused(*export, "--history")
    assert "SAVE FOLDER" in refused("export", save, save, "--format", "parquet")
    assert "Cannot write" in refused("export", save, save / "in", "--format", "parquet")
    assert "hunter2" not in refused("export", save, "postgresql://a:hunter2@b", "--format=parquet")
    assert not (tmp_path / "out").exists()
    (tmp_path / "out").mkdir()
    (mine := tmp_path / "out" / "thing.parquet").write_text("mine")
    assert "not an earlier export" in refused(*export)
    assert [*mine.parent.iterdir()] == [mine] and mine.read_text() == "mine"
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "the 'parquet' extra" in refused(*export)
