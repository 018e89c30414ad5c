"""The page does not get in the way: its address, the keyboard, the console and crowded pictures."""

import re

from browsing import ask, card, expect, shows
from entitydb import App
from entitydb.games import load_game
from entitydb.viewer import console
from viewing import Position, Ship, viewing, voyage

# The sizes of the blots of one colour on the canvas, from left to right along its middle row.
DOT_WIDTHS = """(canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, canvas.height >> 1, canvas.width, 1);
    const blue = (x) => data[4 * x] < 99 && data[4 * x + 2] > 200;
    const row = Array.from({ length: canvas.width }, (_, x) => (blue(x) ? "#" : " "));
    return row.join("").trim().split(/ +/).map(({ length }) => length);
}"""


def test_back_undoes_a_link_and_a_link_holds_the_tick(page, game):
    page.goto(f"{game}#tick=10&entity=2")
    link = page.locator("#entity-details").get_by_role("link", name="#1")
    expect(link).to_have_attribute("href", re.compile(r"^#tick=10&entity=1"))
    link.click()
    expect(card(page, "position")).to_contain_text("49 → 50")
    page.go_back()
    expect(card(page, "ship")).to_contain_text("escort")
    shows(page, 10)


def test_the_address_holds_the_zoom_and_the_colour_scale(page, game):
    page.goto(f"{game}#tick=20&plot=position&color=position.x")
    expect(page.locator("#legend")).to_have_text("1060")
    page.fill("#scrubber", "5")
    shows(page, 5)
    page.click("#zoom-out")
    expect(page).to_have_url(re.compile("tick=5.*scale=10%2C60&camera="))
    before = page.locator("#canvas").evaluate("canvas => canvas.toDataURL()")
    page.reload()
    shows(page, 5)
    expect(page.locator("#legend")).to_have_text("1060")
    assert page.locator("#canvas").evaluate("canvas => canvas.toDataURL()") == before


def test_the_keyboard_keeps_its_place_from_frame_to_frame(page, game):
    page.goto(f"{game}#tick=10&entity=1")
    speed = page.locator("#entity-details").get_by_role("button", name="speed")
    speed.focus()
    page.keyboard.press("ArrowRight")
    expect(card(page, "position")).to_contain_text("50 → 51")
    expect(speed).to_be_focused()


def test_a_query_outlives_an_error_and_a_reload_and_can_be_cancelled(page, target, monkeypatch):
    monkeypatch.setattr(console, "SECONDS", 600)
    with viewing(voyage(target, 5)) as viewer:
        page.goto(f"{viewer.address}#tick=2&tab=sql")
        cells, error = page.locator("#query-rows td"), page.locator("#query-rows .error")
        sql = "SELECT :tick, abs(-9223372036854775807 - CAST(x = 43 AS integer)) FROM position"
        ask(page, sql)
        expect(cells.first).to_have_text("2")
        page.click("#forward")
        expect(error).to_contain_text("At tick 3")
        page.click("#forward")
        expect(cells.first).to_have_text("4")
        expect(error).to_have_count(0)
        expect(page).to_have_url(re.compile("tick=4.*sql="))
        page.reload()
        expect(page.locator("#query")).to_have_value(sql)
        expect(cells.first).to_have_text("4")

        ask(
            page,
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n",
        )
        page.click("#cancel")
        expect(page.locator("#query-status")).to_have_text("Cancelled.")

        page.goto("about:blank")
        page.goto(
            f"{viewer.address}#tick=1&tab=sql&sql=SELECT+77"
        )  # a stranger's link runs nothing
        expect(page.locator("#query")).to_have_value("SELECT 77")
        expect(page.locator("#counts-tick")).to_have_text("at tick 1")
        expect(cells).to_have_count(0)


def test_entities_on_one_row_or_one_cell_can_be_seen_and_picked(page, sqlite_target):
    save = sqlite_target()
    with App().open(save) as world:
        world.spawn_many(Position(x, 0) for x in (0, 1, 3, 4))
        world.spawn_many([Position(2, 0), Ship(1, "words " * 300)] for _ in range(3))
    with viewing(save) as viewer:
        page.goto(f"{viewer.address}#color=")
        shows(page, 0)
        widths = page.locator("#canvas").evaluate(DOT_WIDTHS)
        assert min(widths[:2] + widths[-2:]) >= 9
        picked = set()
        for _ in range(3):
            page.click("#canvas")
            picked.add(page.input_value("#entity"))
        assert picked == {"5", "6", "7"}
        expect(page.locator("[data-name='Also clicked'] a")).to_have_count(2)
        assert card(page, "ship").bounding_box()["height"] < 170
        page.click("#entity-details .more")
        assert card(page, "ship").bounding_box()["height"] > 400


def test_a_game_that_does_not_match_is_named_and_the_save_is_plotted(page, sqlite_target):
    with viewing(voyage(sqlite_target(), 2), load_game("tanks")) as viewer:
        page.goto(viewer.address)
        expect(page.locator("#misfit")).to_contain_text("The game does not match")
        expect(page.locator("#plot")).to_have_value("position")
        shows(page, 2)
        expect(page.locator("#note")).to_be_hidden()
