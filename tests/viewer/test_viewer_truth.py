"""What the page says is what the save holds, whatever happens to the save meanwhile."""

import os
import re
import shutil
from urllib.parse import parse_qs, urlsplit

from browsing import NAVY, RED, ask, card, color_at, expect, shows
from entitydb import App, Entity, World, component, system
from viewing import HUGE, Position, Sea, Ship, app, viewing, voyage

# Notes each moment at which the labels of the picture disagree.
WATCH_LABELS = """() => {
    const [tick, last, canvas] = ["tick", "last", "canvas"].map(document.getElementById, document);
    window.lies = [];
    setInterval(() => {
        const total = Number(last.textContent.replace(/\\D/g, ""));
        if (tick.value !== canvas.dataset.tick || Number(tick.value) > total)
            lies.push([tick.value, canvas.dataset.tick, total]);
    }, 2);
}"""
PRESS_AT_ONCE = """(keys) => keys.forEach((key) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })))"""


def delete(target, client):
    if "://" not in target:
        os.remove(target)
        return
    with client(target) as db:
        db.execute(f"DROP SCHEMA {parse_qs(urlsplit(target).query)['schema'][0]} CASCADE")


def test_a_rewound_deleted_or_remade_save_is_not_shown_as_it_was(page, target, client):
    with viewing(voyage(target), app) as viewer:
        page.goto(f"{viewer.address}#tick=15&entity=1&tab=picture")
        expect(card(page, "position")).to_contain_text("54 → 55")
        with app.open(target) as world, world.transaction():
            world.rewind(10)
            world.add(1, Ship(-4))
            world.set_resource(Sea(7))
            world.step(12)
        expect(card(page, "position")).to_contain_text("34 → 30")
        expect(page.locator("#news [data-name=sea]")).to_contain_text("7")
        shows(page, 15)
        assert (color_at(page, 30, 50), color_at(page, 55, 50)) == (RED, NAVY)

        delete(target, client)
        expect(page.locator("#trouble")).to_contain_text(re.compile("no save|not an entitydb save"))
        expect(page.locator("#canvas")).to_be_hidden()
        expect(card(page, "position")).to_have_count(0)

        voyage(target, 8)
        expect(card(page, "position")).to_contain_text("47 → 48")
        expect(page.locator("#excuse")).to_have_text(
            "Tick 15 has not been reached, so this is tick 8."
        )
        expect(page.locator("#trouble")).to_be_hidden()


def test_a_save_that_is_replaced_by_one_as_long_is_noticed(page, sqlite_target):
    save, other = voyage(sqlite_target(), 5), voyage(sqlite_target(), 0)
    with app.open(other) as world, viewing(save) as viewer:
        world.add(1, Ship(2))
        world.step(5)
        page.goto(f"{viewer.address}#tick=3&entity=1")
        expect(card(page, "position")).to_contain_text("42 → 43")
        world.fork(save, overwrite=True).close()
        expect(card(page, "position")).to_contain_text("44 → 46")


def test_a_backup_that_is_put_back_and_has_run_further_is_noticed(page, sqlite_target):
    save, backup = voyage(sqlite_target(), 1), sqlite_target()
    shutil.copy(save, backup)
    with app.open(backup) as world:
        world.add(1, Ship(2))
        world.step(9)
    with viewing(voyage(save, 5)) as viewer:
        page.goto(f"{viewer.address}#tick=3&entity=1")
        expect(card(page, "position")).to_contain_text("42 → 43")
        os.replace(backup, save)
        expect(card(page, "position")).to_contain_text("43 → 45")


def test_thin_history_is_labelled_with_the_ticks_that_it_has(page, target):
    with app.open(voyage(target, 100, record_every=10)) as world:
        world.forget(before=20)
    with viewing(target) as viewer:
        page.goto(f"{viewer.address}#tick=3&entity=1")
        expect(page.locator("#excuse")).to_have_text(
            "Tick 3 is no longer kept, so this is tick 20."
        )
        page.evaluate(WATCH_LABELS)
        page.fill("#tick", "47")
        page.press("#tick", "Enter")
        expect(page.locator("#excuse")).to_have_text("Tick 47 was not kept, so this is tick 40.")
        page.evaluate("lies.length = 0")  # what is being typed is no label
        page.select_option("#speed", "10")
        page.click("#play")
        page.wait_for_timeout(350)
        page.click("#play")
        tick = int(page.input_value("#tick"))
        expect(card(page, "position")).to_contain_text(f"→ {40 + tick}")
        expect(page.locator("#entity-tick")).to_have_text(f"at tick {tick}")
        assert (tick % 10, page.evaluate("lies")) == (0, [])

        page.keyboard.press("Home")
        shows(page, 20)
        page.evaluate(PRESS_AT_ONCE, ["ArrowRight"] * 3 + ["ArrowLeft"] + ["ArrowRight"] * 2)
        shows(page, 60)


def test_following_never_runs_ahead_of_its_labels_and_can_be_paused(page, target):
    with app.open(target) as world, viewing(target) as viewer:
        page.goto(viewer.address)
        shows(page, 0)
        page.evaluate(WATCH_LABELS)
        for _ in range(25):
            world.step()
            page.wait_for_timeout(10)
        shows(page, 25)
        for pause in (lambda: page.keyboard.press("Space"), lambda: page.focus("#tick")):
            held = world.tick
            pause()
            world.step(3)
            expect(page.locator("#last")).to_have_text(f"of {world.tick}")
            shows(page, held)
            page.click("#follow")
            shows(page, world.tick)
        assert page.evaluate("lies") == []


@component
class Player:
    team: int
    score: int
    price: float


@system
def score(player: Player) -> None:
    player.score += 1 + player.team
    player.price += 0.001


def test_queries_are_charted_with_a_line_for_each_group_and_column(page, target):
    with App(systems=[score]).open(target) as world:
        world.spawn_many(Player(n % 2, 1_000_000 + 10 * n, 1234.5) for n in range(5))
        world.step(10)
    with viewing(target) as viewer:
        page.goto(f"{viewer.address}#tick=4&tab=sql&entity=1&chart=player.score")
        expect(card(page, "player")).to_contain_text("1234.503 → 1234.504")
        expect(page.locator("#field-chart text").nth(1)).to_have_text("1,000,005")
        cases = {
            "avg(score), avg(price) FROM player_history GROUP BY tick": [
                re.compile(r"avg\(score\)|avg \(column 2\)"),
                re.compile(r"avg\(price\)|avg \(column 3\)"),
            ],
            "count(*) AS n, team FROM player_history GROUP BY tick, 3 ORDER BY team": [
                "team=0 n",
                "team=1 n",
            ],
            "team, score FROM player_history WHERE game_object_id < 3 ORDER BY team": [
                "team=0 score",
                "team=1 score",
            ],
            f"{HUGE} - tick * {2**50} AS big FROM tick_history": ["big"],
        }
        for rest, names in cases.items():
            ask(page, f"SELECT tick, {rest}")
            expect(page.locator("#query-legend > *")).to_have_text(names)
            paths = page.locator("#query-chart path").all()
            assert [path.get_attribute("d").count("L") for path in paths] == [10] * len(names)
        expect(page.locator("#query-rows td.number").nth(1)).to_have_text(str(HUGE))
        ask(page, "SELECT tick, price FROM player_history")
        expect(page.locator("#query-legend")).to_contain_text("Drawn as points")
        assert "L" not in page.get_attribute("#query-chart path", "d")


def test_a_page_past_a_tables_end_and_ids_of_no_entity_are_explained(page, target):
    with App().open(target) as world:
        world.spawn_many(Position(n, 0) for n in range(150))
        world.step(2)
        with world.transaction():
            for entity in range(101, 151):
                world.despawn(entity)
        world.step(2)
        world.spawn(Position(0, 0))
    with viewing(target) as viewer:
        page.goto(f"{viewer.address}#tick=1&tab=tables&entity=7")
        status, details = page.locator("#table-rows .status"), page.locator("#entity-details")
        expect(status).to_have_text("position at tick 1, rows 1 to 100")
        page.click("#page-on")
        expect(status).to_have_text("position at tick 1, rows 101 to 150")
        page.fill("#scrubber", "3")
        expect(status).to_have_text("position at tick 3, rows 1 to 100")
        for entity, words in [
            ("9" * 19, "must be a whole number"),
            ("120", "Entity 120 has been despawned. It is last seen at tick 1."),
            ("151", "Entity 151 has not been spawned yet. It is first seen at tick 4."),
            ("152", "Entity 152 has never existed."),
        ]:
            page.fill("#entity", entity)
            page.press("#entity", "Enter")
            expect(details).to_contain_text(words)
            expect(details.locator(".card")).to_have_count(0)
    with World.open(target) as world:
        assert len(list(world.at(3).query(Entity, Position))) == 100
