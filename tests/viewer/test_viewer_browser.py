"""The viewer's page, on a finished save and a running one."""

import re
import subprocess
import sys

from browsing import NAVY, RED, ask, color_at, expect, place, shows
from entitydb import App, Canvas, system
from viewing import HUGE, MARKUP, Position, Ship, viewing, voyage


def test_scrubbing_keys_marks_and_playing_move_through_history(page, game):
    page.goto(game)
    shows(page, 20)
    assert (color_at(page, 60, 50), color_at(page, 43, 50)) == (RED, NAVY)
    page.fill("#scrubber", "3")
    shows(page, 3)
    assert (color_at(page, 60, 50), color_at(page, 43, 50)) == (NAVY, RED)
    for key, tick in [("ArrowRight", 4), ("Shift+ArrowRight", 14), ("ArrowLeft", 13), ("Home", 0)]:
        page.keyboard.press(key)
        shows(page, tick)
    expect(page.locator("#marks .event")).to_have_count(4)
    expect(page.locator("#marks .input")).to_have_count(0)  # the set-up is part of tick 0
    page.locator("#marks .event").nth(2).dispatch_event("click")
    shows(page, 15)
    expect(page.locator("#news [data-name=signal]")).to_contain_text("to #1 strength 15")
    page.keyboard.press("Space")
    shows(page, 20)
    expect(page.locator("#follow")).to_have_attribute("aria-pressed", "true")


def test_picking_an_entity_shows_it_and_the_address_remembers(page, game):
    page.goto(f"{game}#tick=10")
    shows(page, 10)
    page.click("#canvas", position=place(page, 10, 20))
    details = page.locator("#entity-details")
    expect(details).to_contain_text("escort")
    details.get_by_role("link", name="#1").click()
    expect(details.locator("[data-name=position]")).to_contain_text("49 → 50")
    expect(details).to_contain_text(MARKUP)
    expect(details).to_contain_text(str(HUGE))
    expect(details.locator("img, b")).to_have_count(0)
    details.get_by_role("button", name="speed").click()
    expect(page.locator("#charted-name")).to_have_text("ship.speed")
    expect(page.locator("#field-chart path")).to_have_count(1)
    expect(page).to_have_url(re.compile(r"#tick=10&entity=1&chart=ship\.speed$"))
    page.reload()
    shows(page, 10)
    expect(details).to_contain_text("49 → 50")
    page.click("#canvas", position=place(page, 90, 90))
    expect(details).to_contain_text("Click an entity")


def test_picking_follows_pan_and_zoom(page, game):
    page.goto(f"{game}#tick=10")
    shows(page, 10)
    box, middle = page.locator("#canvas").bounding_box(), place(page, 50, 50)
    page.mouse.move(box["x"] + middle["x"], box["y"] + middle["y"])
    page.mouse.down()
    page.mouse.move(box["x"] + middle["x"] + 150, box["y"] + middle["y"])
    page.mouse.up()
    expect(page.locator("#entity")).to_have_value("")  # a drag is no click
    page.click("#zoom-in")
    page.click("#canvas", position={"x": middle["x"] + 225, "y": middle["y"]})
    expect(page.locator("#entity")).to_have_value("1")


def test_every_kind_of_shape_is_drawn_and_picked(page, sqlite_target):
    @system
    def shapes(pos: Position, ship: Ship, canvas: Canvas) -> None:
        canvas.extent(0, 0, 100, 100, color="navy")
        if ship.armed:
            canvas.rectangle(20, 20, 30, 4, color="red", rotation=0.785)
            canvas.polygon(70, 20, [(0, -5), (20, 0), (0, 5)], color="red", rotation=1.571)
        else:
            canvas.line(10, 60, 40, 90, color="red", width=3)
            canvas.text(70, 70, "Ahoy", color="red", size=10)

    with viewing(voyage(sqlite_target(), 1), App(systems=[shapes])) as viewer:
        page.goto(viewer.address)
        shows(page, 1)
        assert [color_at(page, *at) for at in [(28, 28), (70, 32), (25, 75)]] == [RED] * 3
        assert [color_at(page, *at) for at in [(32, 20), (82, 20)]] == [NAVY] * 2
        for x, y, entity in [(28, 28, "1"), (25, 75, "2"), (70, 32, "1"), (75, 70, "2")]:
            page.click("#canvas", position=place(page, x, y))
            expect(page.locator("#entity")).to_have_value(entity)


def test_sql_answers_for_the_tick_shown_with_a_chart_or_an_error(page, game):
    page.goto(f"{game}#tick=6&tab=sql")
    expect(page.locator("#schema")).to_contain_text("position_history")
    page.click("#run")  # the example that the console starts with
    expect(page.locator("#query-rows")).to_contain_text("7 rows at tick 6")
    ask(page, "SELECT x, name FROM position JOIN ship USING (game_object_id) ORDER BY x DESC")
    cells = page.locator("#query-rows td")
    expect(cells).to_have_text(["46", MARKUP, "10", "escort"])
    expect(page.locator("#query-chart svg")).to_have_count(0)
    page.click("#forward")
    expect(cells.first).to_have_text("47")
    ask(page, "SELECT tick, game_object_id, x FROM position_history")
    expect(page.locator("#query-chart path")).to_have_count(2)
    expect(page.locator("#query-legend > *")).to_have_text(["#1 x", "#2 x"])
    ask(page, "SELECT nope FROM position")
    expect(page.locator("#query-rows .error")).to_contain_text("no such column: nope")
    expect(cells).to_have_count(0)


def test_the_page_follows_a_run_in_another_process(page, sqlite_target):
    save = sqlite_target()
    command = [sys.executable, "-m", "entitydb", "run", "tanks", save, "--ticks", "100000"]
    with subprocess.Popen([*command, "--rate", "20"], stdout=subprocess.PIPE) as run:
        try:
            run.stdout.readline()  # the save exists
            with viewing(save) as viewer:
                page.goto(viewer.address)
                canvas, last = page.locator("#canvas"), page.locator("#last")
                expect(canvas).to_have_attribute("data-tick", re.compile(r"^[1-9]"))
                expect(canvas).not_to_have_attribute("data-tick", canvas.get_attribute("data-tick"))
                page.keyboard.press("Home")
                shows(page, 0)
                expect(last).not_to_have_text(last.inner_text())
                shows(page, 0)
                page.click("#follow")
                run.terminate()
                run.wait()
                shows(page, viewer.get("outline")["last"])
        finally:
            run.kill()


def test_an_empty_world_says_so_and_fills_in_as_it_is_written(page, sqlite_target):
    save = sqlite_target()
    with App().open(save) as world, viewing(save) as viewer:
        page.goto(viewer.address)
        expect(page.locator("#table-rows")).to_contain_text("This world has no entities")
        world.spawn(Ship(2, MARKUP))
        expect(page.locator("#table-rows")).to_contain_text(MARKUP)
        expect(page.locator("#picture")).to_be_hidden()
        world.spawn(Position(1, 2), Ship(1, armed=True))
        expect(page.locator("#legend")).to_have_text("true")
        page.select_option("#color", "ship.speed")
        expect(page.locator("#legend .ramp")).to_be_visible()
        page.click("#canvas")  # a lone point is in the middle
        expect(page.locator("#entity")).to_have_value("2")
    expect(page.locator("#trouble")).to_contain_text("The viewer has stopped")


def test_a_narrow_window_needs_no_sideways_scrolling(page, game):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{game}#tick=5&entity=1&table=ship")
    expect(page.locator("#entity-details")).to_contain_text(MARKUP)
    for name in ("Tables", "SQL", "Picture"):
        page.get_by_role("button", name=name, exact=True).click()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
