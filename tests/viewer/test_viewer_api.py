"""The viewer's server, through HTTP, and the command that starts it."""

import base64
import json
import random
import signal
import subprocess
import sys
import threading
import time
from array import array
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from commands import refused
from entitydb import App, Canvas, Entity, World, system
from entitydb.viewer import charts, console, sampling
from entitydb.viewer.server import listen
from viewing import HUGE, MARKUP, Flagship, Position, Sea, Viewer, app, viewing, voyage

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def fields(answer, component):
    (found,) = [c for c in answer["components"] if c["name"] == component]
    return {field["name"]: field for field in found["fields"]}


def charted(answer):
    return answer["ticks"], answer["values"], answer["sampled"]


def coordinates(points):
    x, y = (array("d", base64.b64decode(points[axis])) for axis in "xy")
    return list(zip(points["ids"], x, y, strict=True))


def test_plots_and_counts_agree_with_the_past_as_entities_come_change_and_go(target):
    draw = random.Random(1)
    with app.open(target) as world, viewing(target) as viewer:
        world.spawn_many(Position(n, n) for n in range(12))
        for tick in range(30):
            world.spawn(Position(tick, 0.1))
            a, b, c = draw.sample(list(world), 3)
            world.despawn(a)
            world.remove(b, Position)
            world.add(c, Position(draw.random(), tick))
            world.step()
        for tick in range(31):
            held = [(n, p.x, p.y) for n, p in world.at(tick).query(Entity, Position)]
            assert coordinates(viewer.get("frame", tick=tick, plot="position")["dots"]) == held
            counts = viewer.get("overview", tick=tick)["counts"]
            assert (counts["position"], counts["game_object"]) == (len(held), len(world.at(tick)))


def test_a_frame_plots_any_tick_coloured_by_any_field(target):
    with viewing(voyage(target)) as viewer:
        outline = viewer.get("outline")
        assert (outline["first"], outline["last"], outline["renders"]) == (0, 20, False)
        assert [t["name"] for t in outline["tables"] if t["axes"]] == ["position"]
        for tick in (0, 7, 20):
            points = viewer.get("frame", tick=tick, plot="position")["dots"]
            assert coordinates(points) == [(1, 40 + tick, 50), (2, 10, 20)]
        colorings = {
            "mood.state": ["CALM", "ANGRY"],
            "ship.armed": [True, False],
            "flagship": ["flagship", None],
            "*": ["flagship", None],
        }
        for color, values in colorings.items():
            frame = viewer.get("frame", tick=3, plot="position", color=color)
            assert repr(frame["dots"]["values"]) == repr(values)


def test_render_systems_draw_a_past_tick_and_say_whose_each_shape_is(target):
    with viewing(voyage(target), app) as viewer:
        frame = viewer.get("drawing", tick=5)
    assert frame["extent"] == [0, 0, 100, 100, "#000080"]
    assert frame["shapes"] == [
        ["circle", 1, "#ff0000", 45, 50, 4],
        ["circle", 2, "#ff0000", 10, 20, 4],
    ]


def test_a_failing_render_system_is_named_and_earlier_shapes_still_show(sqlite_target):
    @system
    def fragile(pos: Position, canvas: Canvas) -> None:
        canvas.circle(pos.x, pos.y, 1 / (pos.x - 10))

    with viewing(voyage(sqlite_target()), App(systems=[fragile])) as viewer:
        frame = viewer.get("drawing")
    assert "test_viewer_api.py" in frame["error"]
    assert "in fragile: ZeroDivisionError" in frame["error"]
    assert len(frame["shapes"]) == 1


def test_a_large_world_is_sampled_alike_at_every_tick(target, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ENTITIES", 100)
    with app.open(target) as world:
        world.spawn_many(Position(n, n) for n in range(998))
        world.step(2)
    with viewing(target, app) as viewer:
        early, late = (viewer.get("frame", tick=t, plot="position", color="*") for t in (1, 2))
        drawn = viewer.get("drawing")
    ids = early["dots"]["ids"]
    assert 90 < len(ids) < 110 and max(ids) > 950
    assert ids == late["dots"]["ids"] == [shape[1] for shape in drawn["shapes"]]
    assert early["note"] == f"Showing a sample of {len(ids)} of 1,000 entities."
    assert "sample" in drawn["note"]


def test_a_tick_that_was_not_kept_gives_way_to_the_nearest(target):
    with app.open(voyage(target, 22, record_every=5)) as world:
        world.forget(before=5)
    with viewing(target) as viewer:
        assert [viewer.get("frame", tick=t)["tick"] for t in (0, 9, 21, 99)] == [5, 5, 20, 22]
        assert [viewer.get("frame", tick=t, on=1)["tick"] for t in (6, 21)] == [10, 22]
        assert fields(viewer.get("entity", entity=1, tick=15), "position")["x"]["before"] == 50
        chart = viewer.get("series", entity=1, table="position", field="x")
        assert [viewer.get("frame", tick=21, back=n)["tick"] for n in (1, 2, 9)] == [20, 15, 5]
    assert charted(chart) == ([5, 10, 15, 20, 22], [45, 50, 55, 60, 62], False)


def test_a_save_with_no_history_shows_its_present(target):
    with viewing(voyage(target, 3, record_every=None)) as viewer:
        assert viewer.get("outline")["first"] == viewer.get("frame", tick=1)["tick"] == 3
        assert viewer.get("series", entity=1, table="position", field="x")["values"] == [43]
        assert viewer.get("counts")["series"]["ship"] == [2]
        assert viewer.get("entity", entity=1)["since"] is None
        assert viewer.get("marks")["inputs"] == []


def test_an_entity_shows_its_changes_references_and_events(target):
    with app.open(voyage(target, 10)) as world:
        world.remove(1, Flagship)
        world.add(2, Flagship())
        world.step()
    with viewing(target) as viewer:
        first, second = (viewer.get("entity", entity=n, tick=10) for n in (1, 2))
        nobody = viewer.get("entity", entity=HUGE)
    assert fields(first, "position") == {
        "x": {"name": "x", "column": "x", "kind": "float", "value": 50, "before": 49},
        "y": {"name": "y", "column": "y", "kind": "float", "value": 50},
    }
    ship = {name: field["value"] for name, field in fields(first, "ship").items()}
    assert (ship["name"], ship["serial"]) == (MARKUP, str(HUGE)) and ship["armed"] is True
    assert [answer["components"][0]["change"] for answer in (first, second)] == ["removed", "added"]
    assert first["referrers"] == [{"name": "ship.escorts", "ids": [2], "more": False}]
    assert [(e["name"], e["count"], e["rows"]) for e in first["events"]] == [
        ("signal", 1, [[10, 1, 10]])
    ]
    assert second["events"] == []
    assert (nobody["id"], nobody["absence"]["why"], nobody["components"]) == (
        str(HUGE),
        "never",
        [],
    )


def test_marks_charts_and_counts_cover_history(target, monkeypatch):
    with app.open(voyage(target, 12)) as world:
        brief = world.spawn(Position(7, 7))
        world.step(3)
        world.despawn(brief)
        world.step(25)
        world.set_resource(Sea(4))
    with viewing(target) as viewer:
        marks = viewer.get("marks")
        assert marks["inputs"] == [12, 15, 40]
        assert marks["events"] == {"signal": list(range(5, 41, 5))}
        counts = viewer.get("counts")
        by_tick = dict(zip(counts["ticks"], counts["series"]["position"], strict=True))
        assert by_tick == {tick: 2 + (12 <= tick < 15) for tick in by_tick}
        assert set(counts["series"]["mood.ANGRY"]) == {1}
        assert viewer.get("overview", tick=13)["counts"]["game_object"] == 3

        monkeypatch.setattr(charts, "MOST_POINTS", 5)
        monkeypatch.setattr(charts, "COUNTING_SECONDS", 0)
        chart = viewer.get("series", entity=1, table="position", field="x")
        assert (chart["ticks"], chart["values"]) == ([0, 10, 20, 30, 40], [40, 50, 60, 70, 80])
        assert chart["sampled"]
        short = viewer.get("series", entity=brief, table="position", field="x")
        assert charted(short) == ([12, 13, 14], [7, 7, 7], False)
        assert viewer.get("series", entity=99, table="position", field="x")["ticks"] == []
        assert viewer.get("series", table="sea", field="waves")["values"] == [0, 0, 0, 0, 4]
        hurried = viewer.get("counts")
        assert hurried["sampled"] and hurried["ticks"] == [0, 32, 40]


def test_the_viewer_sees_steps_inputs_new_tables_and_rewinds(target):
    with App().open(target) as world, viewing(target) as viewer:
        empty = viewer.get("outline")
        assert [table["name"] for table in empty["tables"]] == ["game_object"]
        world.spawn_many(Position(n, 0) for n in range(101))
        assert viewer.get("outline")["cursor"] != empty["cursor"]
        pages = [viewer.get("rows", table="position", offset=n) for n in (0, 100)]
        assert [(len(page["rows"]), page["more"]) for page in pages] == [(100, True), (1, False)]
        assert pages[1]["rows"] == [[101, 100, 0]]
        world.step(5)
        assert viewer.get("outline")["last"] == 5
        world.rewind(2)
        assert viewer.get("frame", tick=5)["tick"] == 2


def test_no_transaction_outlasts_a_request(sqlite_target, client):
    target = voyage(sqlite_target())
    with viewing(target, app) as viewer, app.open(target) as world, client(target) as db:
        world.step()
        for name in ("outline", "drawing", "frame", "counts"):
            viewer.get(name)
        viewer.sql(f"{ENDLESS} SELECT i FROM n")
        world.step()
        assert db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall() == [(0, 0, 0)]


def test_sql_reads_the_tick_shown(target):
    with viewing(voyage(target)) as viewer:
        sql = "SELECT x, :tick AS t FROM position WHERE game_object_id = :entity; -- done"
        answer = viewer.sql(sql, tick=4, entity="1")
        assert (answer["columns"], answer["rows"], answer["tick"]) == (["x", "t"], [[44, 4]], 4)
        assert viewer.sql("SELECT count(*) FROM signal", tick=12)["rows"] == [[2]]
        assert viewer.sql("SELECT avg(tick) FROM position_history")["rows"] == [[10]]
        sql = "SELECT serial, ':x a%', NULL AS a, 1 AS a FROM ship ORDER BY serial DESC"
        assert viewer.sql(sql)["rows"] == [[str(HUGE), ":x a%", None, 1], [0, ":x a%", None, 1]]
        assert viewer.sql("SELECT * FROM json_each('{\"a\": 1}')")["rows"][0][0] == "a"


def test_sql_is_bounded_in_rows_cells_and_time(target, monkeypatch):
    with viewing(voyage(target, 1)) as viewer:
        answer = viewer.sql(f"{ENDLESS} SELECT i FROM n")
        assert answer["more"] and len(answer["rows"]) == console.MOST_ROWS
        long = f"'{'a' * 3000}'"
        assert viewer.sql(f"SELECT {long}")["rows"] == [["a" * 2000 + "…"]]
        wide = viewer.sql(f"{ENDLESS} SELECT {long}, {long} FROM n")
        assert wide["more"] and len(wide["rows"]) == 1000
        assert "at most 20,000" in viewer.sql("SELECT 1" + " " * 20_000)["error"]
        monkeypatch.setattr(console, "SECONDS", 0.1)
        assert "stopped after 0.1 s" in viewer.sql(f"{ENDLESS} SELECT max(i) FROM n")["error"]


def test_sql_cannot_write(target, tmp_path):
    attempts = [
        "DELETE FROM position",
        "WITH gone AS (DELETE FROM position RETURNING x) SELECT * FROM gone",
        "WITH a AS (SELECT 1) UPDATE position SET x = 0",
        "SELECT 1; DELETE FROM position",
        "COMMIT; BEGIN READ WRITE; DELETE FROM position; COMMIT",
        "SELECT * INTO stolen FROM position",
        "SELECT * FROM position FOR UPDATE",
        "PRAGMA query_only = 0",
        "EXPLAIN PRAGMA query_only = 0",
        "SELECT load_extension('nothing')",
        f"VACUUM INTO '{tmp_path / 'copy.db'}'",
        f"ATTACH '{tmp_path / 'copy.db'}' AS other",
    ]
    with World.open(voyage(target, 2)) as world, viewing(target) as viewer:
        before = world.checksum()
        assert [sql for sql in attempts if "error" not in viewer.sql(sql)] == []
        assert "only reads" in viewer.sql(attempts[0])["error"]
        assert world.checksum() == before
    assert not (tmp_path / "copy.db").exists()


def test_a_query_leaves_no_lock_on_postgresql(postgres_target, client):
    target = voyage(postgres_target(), 1)
    with viewing(target) as viewer, client(target) as db:
        assert "error" not in viewer.sql("SELECT pg_advisory_lock(8765123)")
        db.execute("SET lock_timeout = '5s'")
        assert len(db.execute("SELECT pg_advisory_lock(8765123)").fetchall()) == 1


def test_bad_requests_get_a_message(target):
    with viewing(voyage(target, 2)) as viewer:
        answers = {
            "nope": viewer.sql("SELECT nope FROM position"),
            "is empty": viewer.sql(" "),
            "It knows :tick and :entity": viewer.sql("SELECT :who"),
            "needs sql": viewer.sql(None),
            "tick must be a whole number": viewer.get("frame", tick="1 OR 1"),
            "entity must be a whole number": viewer.get("entity", entity=HUGE + 1),
            "no component named": viewer.get("frame", plot='position"--'),
            "cannot be plotted": viewer.get("frame", plot="ship"),
            "is not a cursor": viewer.get("wait", cursor="soon"),
            "no table named": viewer.get("rows", table="entitydb_clock"),
            "not a number": viewer.get("series", entity=1, table="ship", field="name"),
        }
        assert {words: a for words, a in answers.items() if words not in a["error"]} == {}
        assert "Send a JSON object" in viewer.request("/api/sql", "[")[1]
        assert viewer.get("frame", tick=HUGE)["tick"] == 2
        assert viewer.sql("SELECT :tick", tick=9)["rows"] == [[2]]
        assert (
            "no field named 'z'" in viewer.get("frame", plot="position", color="position.z")["note"]
        )
        assert "connection" not in viewer.sql("SELECT $1")["error"]


def test_only_the_viewers_own_page_is_answered(sqlite_target):
    with viewing(voyage(sqlite_target(), 1)) as viewer:

        def statuses(**headers):
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            calls = [("/api/outline", None), ("/api/sql", '{"sql": "SELECT 1"}')]
            return {viewer.request(path, body, headers)[0].status for path, body in calls}

        own = f"localhost:{viewer.port}"
        assert statuses() == statuses(Host=own, Origin=f"http://{own}") == {200}
        for host in ("example.test", "localhost.example.test", "127.0.0.1@example.test"):
            assert statuses(Host=host, Origin=f"http://{host}") == {403}
        for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
            assert statuses(Origin=origin) == {403}
        assert statuses(Sec_Fetch_Site="cross-site") == {403}
        page, _ = viewer.request("/")
        assert "default-src 'self'" in page.getheader("Content-Security-Policy")
        assert viewer.request("/../server.py")[0].status == 404


def test_the_command_serves_until_ctrl_c_and_leaves_the_save_as_it_was(sqlite_target):
    save = Path(voyage(sqlite_target(), 3))
    before = save.read_bytes()
    options = ["--game", "tanks", "--port", "0", "--no-browser"]
    command = [sys.executable, "-m", "entitydb", "view", str(save), *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith(f"Showing {save} at http://127.0.0.1:")
            outline = Viewer(int(line.rpartition(":")[2].strip("/\n"))).get("outline")
            assert (outline["last"], outline["renders"]) == (3, False)
            assert "The game does not match" in outline["misfit"]
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[1] == ""
            assert process.returncode == 0
        finally:
            process.kill()
    assert save.read_bytes() == before
    assert list(save.parent.iterdir()) == [save]


def test_the_command_explains_what_is_wrong(sqlite_target, monkeypatch):
    monkeypatch.setattr("entitydb.cli.viewing.WAIT_SECONDS", 0.2)
    missing, save = sqlite_target(), voyage(sqlite_target(), 1)
    assert "There is no save at" in refused("view", missing)
    assert not Path(missing).exists()
    assert "There is no game at" in refused("view", save, "--game", "nothing.py")
    with listen(0) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refused("view", save, "--port", port)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "'viewer' extra" in refused("view", save)


def test_the_command_waits_for_a_save_that_a_run_has_yet_to_make(sqlite_target):
    save, other = voyage(sqlite_target(), 1), sqlite_target()
    options = ["--against", other, "--port", "0", "--no-browser"]
    command = [sys.executable, "-m", "entitydb", "view", save, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            assert process.stderr.readline().startswith("Waiting up to 10 s")
            voyage(other, 2)
            assert process.stdout.readline().startswith(f"Showing {save} against {other} at")
        finally:
            process.kill()


def test_waiting_ends_with_news_or_after_a_while(target):
    with app.open(voyage(target, 1)) as world, viewing(target) as viewer:
        before = viewer.get("outline")
        assert viewer.get("wait", cursor=before["cursor"]) == {"news": False}
        world.step()
        assert viewer.get("wait", cursor=before["cursor"]) == {"news": True}
        assert viewer.get("frame")["line"] == before["line"]
        world.rewind(1)
        world.step()
        lines = {viewer.get(name)["line"] for name in ("outline", "frame", "counts", "marks")}
        assert len(lines - {before["line"]}) == len(lines) == 1


def test_a_query_stops_when_the_page_hangs_up(target, monkeypatch):
    started, ended, run = threading.Event(), threading.Event(), console._collect

    def collect(stream):
        started.set()
        try:
            return run(stream)
        finally:
            ended.set()

    monkeypatch.setattr(console, "SECONDS", 600)
    monkeypatch.setattr(console, "_collect", collect)
    sql = f"{ENDLESS} SELECT i FROM n WHERE i < 3"
    with viewing(voyage(target, 1)) as viewer:
        with closing(HTTPConnection("127.0.0.1", viewer.port)) as connection:
            connection.request("POST", "/api/sql", json.dumps({"sql": sql}))
            assert started.wait(60)
            time.sleep(0.2)
        assert ended.wait(60)
