"""History is what happened, also beside a user's own triggers, indexes, keys and views."""

import pytest

from entitydb import (
    App,
    Commands,
    Entity,
    InvalidValue,
    NotFound,
    Removed,
    ReplayError,
    SQLError,
    Tick,
    TickError,
    World,
    component,
    event,
    resource,
    sql_system,
    system,
)
from migrating import declare, revise, rows
from own_sql import add_trigger, is_postgres, schema_of, trigger


@component
class Pos:
    x: int = 0


@component
class Name:
    text: str


@resource
class Score:
    points: int = 0
    lost: str = ""


@event
class Ping:
    pass


@system
def move(pos: Pos) -> None:
    pos.x += 1


@system
def cull(me: Entity, pos: Pos, cmd: Commands) -> None:
    if pos.x > 6:
        cmd.despawn(me)


@system
def mourn(loss: Removed[Name], score: Score) -> None:
    score.lost += loss.value.text


APP = App(systems=[move, cull, mourn], components=[Ping])
COUNT = "UPDATE score SET points = points + 1"


def points(world):
    return [n for _, n in rows(world, "SELECT tick, points FROM score_history ORDER BY tick")]


def test_a_trigger_on_a_busy_table_is_recorded(target):
    with APP.open(target) as world:
        world.spawn_many([(Pos(),)] * 6000)
        counting = trigger(target, "mine", "AFTER UPDATE ON pos", COUNT)
        once = "FOR EACH ROW WHEN (NEW.game_object_id = 1)"
        for statement in counting:
            world.execute(statement.replace("FOR EACH ROW", once))
        world.step(6)
        assert points(world) == list(range(7))


def test_a_trigger_during_a_bulk_spawn_is_recorded(target):
    with APP.open(target) as world:
        first = world.spawn(Name("a"))
        world.step()
        rename = "UPDATE name SET text = 'b' WHERE game_object_id = 1 AND NEW.text = 'last'"
        add_trigger(world, target, "mine", "AFTER INSERT ON name", rename)
        world.spawn_many([(Name("other"),)] * 4000 + [(Name("last"),)])
        world.step()
        assert world.at(1).get(first, Name) == world.get(first, Name) == Name("b")


def test_rewind_and_forget_run_no_trigger_and_keep_them_all(target):
    with APP.open(target) as world:
        world.spawn_many([(Pos(x),) for x in range(5)])
        world.execute("CREATE TABLE audit (what text)")
        add_trigger(world, target, "kills", "AFTER DELETE ON pos", COUNT)
        for name, when in ("born", "INSERT ON pos"), ("dropped", "DELETE ON ping"):
            add_trigger(world, target, name, f"AFTER {when}", "INSERT INTO audit VALUES ('ran')")
        for _ in range(5):
            world.step()
            world.emit(Ping())
        then, end = world.at(2).checksum(), world.resource(Score)
        world.rewind(2)
        world.forget(before=2)
        assert (world.checksum(), rows(world, "SELECT * FROM audit")) == (then, [])
        world.step(3)
        assert world.resource(Score) == end == Score(3)


def test_rewind_leaves_the_rows_that_refer_to_what_stays(postgres_target):
    with APP.open(postgres_target()) as world:
        world.spawn(Pos())
        world.step(2)
        world.spawn(Pos())
        world.execute("CREATE TABLE account (owner bigint REFERENCES pos ON DELETE CASCADE)")
        world.execute("INSERT INTO account VALUES (1), (2)")
        world.rewind(1)
        assert rows(world, "SELECT * FROM account") == [(1,)]
        assert rows(world, "SELECT * FROM pos") == [(1, 1)]


def test_rewind_to_rows_that_break_a_later_index_is_refused(target):
    with APP.open(target) as world:
        world.spawn_many([(Name("a"),)] * 2)
        world.step()
        world.despawn(2)
        world.execute("CREATE UNIQUE INDEX mine ON name (text)")
        with pytest.raises(InvalidValue, match="nothing was rewound. Drop that"):
            world.rewind(0)
        assert world.tick == 1
        world.execute("DROP INDEX mine")
        world.rewind(0)
        assert len(world) == 2


def test_a_migration_runs_no_trigger_and_keeps_them_all(target, tmp_path):
    with App(components=[Pos, Score]).open(target) as world:
        world.spawn(Pos(1))
        add_trigger(world, target, "mine", "AFTER UPDATE ON pos", COUNT)
    folder = revise(tmp_path / "m", 'ops.convert_field("pos", "x", int, using="x * 2")')
    with App(components=[declare("Pos", x=(int, 0))], migrations=folder).open(target) as world:
        assert points(world) == [0]
        world.execute("UPDATE pos SET x = 9")
        assert points(world) == [1]


@pytest.mark.parametrize("record_every", [1, 2])
def test_a_replay_runs_triggers_from_when_they_were_made(target, record_every):
    schema = f"{schema_of(target)}." if is_postgres(target) else ""
    with APP.open(target, record_every=record_every) as world:
        world.spawn_many([(Pos(x),) for x in range(5)])
        world.execute("CREATE TABLE audit (x bigint)")
        world.execute("CREATE VIEW crowd AS SELECT count(*) AS size FROM pos")
        world.step(2)
        add_trigger(world, target, "kills", "AFTER DELETE ON pos", COUNT)
        world.step(2)
        note = f"INSERT INTO {schema}audit VALUES (NEW.x)"
        add = f"UPDATE {schema}score SET points = points + (SELECT size FROM crowd)"
        add_trigger(world, target, "moves", "AFTER UPDATE ON pos", note, add)
        world.execute("UPDATE pos SET x = 0 WHERE game_object_id = 1")
        live = []
        for _ in range(2):
            world.step()
            live.append(world.resource(Score).points)
        before = world.checksum(), rows(world, "SELECT * FROM audit")
        assert [frame.resource(Score).points for frame in world.replay()][-2:] == live
        assert (world.checksum(), rows(world, "SELECT * FROM audit")) == before
        world.execute("DROP TRIGGER kills ON pos" if schema else "DROP TRIGGER kills")
        with pytest.raises(ReplayError, match="of your own that has changed: .*moves"):
            list(world.replay())


def test_a_replay_writes_to_no_real_table(postgres_target, client):
    target, other = postgres_target(), schema_of(postgres_target())
    own = schema_of(target)
    app = App(
        systems=[sql_system("move", f"UPDATE {own}.pos SET x = x + 1")], components=[Pos, Score]
    )
    with app.open(target) as world:
        world.spawn(Pos())
        world.step(2)
        assert (world.verify(), world.get(1, Pos)) == (None, Pos(2))
        world.execute(f"CREATE SCHEMA {other} CREATE TABLE audit (x bigint)")
        note = f"INSERT INTO {other}.audit VALUES (1)"
        add_trigger(world, target, "mine", "AFTER UPDATE ON pos", COUNT, note)
        world.step()
        with pytest.raises(SQLError, match="Move that table into the world's schema"):
            world.verify()
        world.execute(f"ALTER TABLE {other}.audit SET SCHEMA {own}")
        world.execute(trigger(target, "mine", "", COUNT, note.replace(other, own))[0])
        assert (world.verify(), rows(world, "SELECT * FROM audit")) == (None, [(1,)])


INDEXES = {
    "column": "name (text)",
    "collation": "name (text COLLATE NOCASE DESC)",
    "expression": "name (substr(lower(text), 1, 1) ASC, length(text)) WHERE name.text <> ')'",
}


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("writer", ["world", "client", "recursive client", "unannounced client"])
def test_a_row_that_replace_displaces_leaves_history(sqlite_target, client, index, writer):
    target = sqlite_target()
    with APP.open(target) as world, client(target) as db:
        world.spawn_many([(Name("a"),), (Name("b"),), (Name("c"),), (Pos(),)])
        world.step()
        db.execute(f"PRAGMA recursive_triggers = {writer == 'recursive client'}")
        creator = db if writer in ("world", "unannounced client") else world
        creator.execute(f"CREATE UNIQUE INDEX mine ON {INDEXES[index]}")
        run = world.execute if writer == "world" else db.execute
        run("INSERT OR IGNORE INTO name VALUES (4, 'c')")
        run("INSERT OR REPLACE INTO name VALUES (4, 'a')")
        run("UPDATE OR REPLACE name SET text = 'b' WHERE game_object_id = 3")
        left = [(3, "b"), (4, "a")]
        assert world.verify() is None
        with world.fork(sqlite_target()) as fork:
            fork.step()
            assert rows(fork.at(1), "SELECT * FROM name ORDER BY 1") == left
        world.step(2)
        assert rows(world.at(1), "SELECT * FROM name ORDER BY 1") == left
        assert (world.resource(Score).lost, world.verify()) == ("ab", None)


HALT = "TRIGGER mine AFTER {} BEGIN " + COUNT + "; SELECT RAISE(IGNORE); END"


@pytest.mark.parametrize(
    "when", ["INSERT ON pos", "UPDATE ON pos", "DELETE ON name", "DELETE ON game_object"]
)
def test_a_trigger_that_skips_the_rest_hides_no_write(sqlite_target, client, when):
    target, seen = sqlite_target(), {}
    with APP.open(target) as world, client(target) as db:
        world.spawn(Pos(4), Name("a"))
        world.execute(f"CREATE {HALT.format(when)}")
        for _ in range(4):
            world.step()
            world.spawn(Pos())
            db.execute("UPDATE pos SET x = x + 1 WHERE game_object_id = 2")
            seen[world.tick] = world.checksum()
        world.step()
        assert {tick: world.at(tick).checksum() for tick in seen} == seen
        assert world.resource(Score).points > 0
        assert (world.resource(Score).lost, world.verify()) == ("a", None)


def test_a_write_that_a_trigger_fails_and_keeps_is_recorded(sqlite_target, client):
    target = sqlite_target()
    with APP.open(target) as world, client(target) as db:
        world.spawn(Name("a"))
        db.execute("CREATE TRIGGER mine AFTER UPDATE ON name BEGIN SELECT RAISE(FAIL, 'no'); END")
        world.step()
        with pytest.raises(db.IntegrityError):
            db.execute("UPDATE name SET text = 'b'")
        world.step()
        assert world.at(1).get(1, Name) == world.get(1, Name) == Name("b")


def test_a_temporary_trigger_that_skips_the_rest_is_refused(sqlite_target):
    with APP.open(sqlite_target()) as world:
        world.spawn(Pos())
        with pytest.raises(SQLError, match="without TEMP"):
            world.execute(f"CREATE TEMP {HALT.format('UPDATE ON pos')}")
        world.execute(f"CREATE {HALT.format('UPDATE ON pos')}")
        world.step(2)
        assert (world.at(1).get(1, Pos), points(world)) == (Pos(1), [0, 1, 2])


def test_a_system_that_replaces_through_an_index_verifies(sqlite_target):
    usurp = sql_system("usurp", "REPLACE INTO name SELECT :tick + 1, 'king'")
    with App(systems=[usurp, mourn]).open(sqlite_target()) as world:
        world.spawn_many([(Name("king"),), (), (), ()])
        world.execute("CREATE UNIQUE INDEX mine ON name (text)")
        world.step(3)
        assert rows(world, "SELECT tick, game_object_id FROM name_history") == [
            (tick, tick + 1) for tick in range(4)
        ]
        assert (world.resource(Score).lost, world.verify()) == ("king" * 3, None)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE name SET rowid = 999",
        "UPDATE name SET _rowid_ = 999",
        "UPDATE game_object SET oid = 999",
        "UPDATE ping SET rowid = rowid + 1",
        "UPDATE ping SET tick = 1",
        "REPLACE INTO ping (game_object_id) VALUES (1)",
    ],
)
def test_sqlite_lets_no_row_move_or_event_vanish(sqlite_target, statement):
    with APP.open(sqlite_target()) as world:
        world.emit(Ping(), to=world.spawn(Name("a")))
        world.step()
        world.execute("CREATE UNIQUE INDEX mine ON ping (game_object_id)")
        with pytest.raises(InvalidValue, match="cannot be changed|only grows"):
            world.execute(statement)


LAG = "UPDATE score SET points = coalesce((SELECT sum(x) FROM {} WHERE tick = :tick - 3), -1)"


@system
def lag_in_python(world: World, tick: Tick, score: Score) -> None:
    if tick.number > 3:
        score.points = world.at(tick.number - 3).get(1, Pos).x


def lagging(lag, target, mover=move, record_every=1):
    if isinstance(lag, str):
        lag = sql_system("lag", LAG.format(lag))
    return App(systems=[mover, lag], components=[Score]).open(target, record_every=record_every)


@pytest.mark.parametrize(
    ("database", "lag"),
    [
        ("sqlite", "POS_HISTORY"),
        ("sqlite", "track"),
        ("sqlite", lag_in_python),
        ("postgres", "TRACK"),
    ],
    ids=["sql", "view", "python", "postgresql"],
)
def test_a_system_that_looks_back_verifies_before_and_after_forget(request, database, lag, caplog):
    with lagging(lag, request.getfixturevalue(f"{database}_target")()) as world:
        world.spawn(Pos())
        world.execute("CREATE VIEW track AS SELECT * FROM pos_history")
        world.step(8)
        assert (world.resource(Score).points, world.verify(), caplog.messages) == (5, None, [])
        world.forget(before=4)
        assert world.verify() is None
        assert [message.split()[1] for message in caplog.messages] == ["5", "6"]
        assert [frame.resource(Score).points for frame in world.replay()] == [1, 2, 3, 4, 5]


def test_forgetting_hides_no_change_of_the_rules(sqlite_target):
    @system
    def stumble(pos: Pos) -> None:
        pos.x += 2 if pos.x == 7 else 1

    target = sqlite_target()
    with lagging("pos_history", target) as world:
        world.spawn(Pos())
        world.step(9)
        world.forget(before=4)
    with lagging("pos_history", target, stumble) as world:
        with pytest.raises(NotFound, match=r"at tick 8, .* replay\(start=9\)"):
            world.verify()
        world.step(2)
        assert [frame.tick for frame in world.replay(start=9)] == [9, 10, 11]
        world.forget(before=10)
        with pytest.raises(NotFound, match="cannot check the ticks up to 11"):
            world.verify()


def test_a_renamed_schema_records_its_own_world(postgres_target, client):
    target, renamed = postgres_target(), postgres_target()
    with APP.open(target) as world:
        world.spawn(Pos())
        world.step()
    with client(target) as db:
        db.execute(f"ALTER SCHEMA {schema_of(target)} RENAME TO {schema_of(renamed)}")
    with APP.open(target) as newer, APP.open(renamed) as world, client(target) as db:
        old = schema_of(renamed)
        db.execute("CREATE TEMP TABLE game_object (game_object_id bigint)")
        db.execute(f"INSERT INTO {old}.game_object DEFAULT VALUES")
        db.execute(f"INSERT INTO {old}.pos VALUES (2, 3)")
        db.execute(f"INSERT INTO {old}.ping DEFAULT VALUES")
        world.step(2)
        assert rows(world.at(2), "SELECT * FROM pos ORDER BY 1") == [(1, 2), (2, 4)]
        assert rows(world, "SELECT tick FROM ping") == [(1,)]
        newer.step()
        assert (world.verify(), newer.verify(), len(newer), newer.spawn()) == (None, None, 0, 1)


def test_a_trigger_that_despawns_leaves_no_components_behind(target, client):
    with APP.open(target) as world:
        world.spawn_many([(Pos(6), Name("captain")), (Pos(),), (Pos(), Name("mate")), (Pos(),)])
        sink = "DELETE FROM game_object WHERE game_object_id = OLD.game_object_id + 1"
        add_trigger(world, target, "sink", "AFTER DELETE ON name", sink)
        before = world.checksum()
        with pytest.raises(InvalidValue, match="on_despawn='cascade'"):
            world.despawn(1)
        with pytest.raises(TickError, match="during a despawn"):
            world.step()
        with client(target) as db, pytest.raises(Exception, match="during a despawn"):
            db.execute("DELETE FROM game_object WHERE game_object_id = 1")
        assert world.checksum() == before
        world.remove(3, Name)  # which is no despawn
        assert rows(world, "SELECT game_object_id FROM pos ORDER BY 1") == [(1,), (2,), (3,)]
