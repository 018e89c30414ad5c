"""Two worlds side by side."""

from browsing import NAVY, RED, ask, card, color_at, expect, place, shows
from entitydb import component
from entitydb.viewer import charts
from viewing import MARKUP, Position, Ship, app, viewing, voyage


@component
class Cargo:
    label: str


def test_a_fork_is_compared_with_its_parent(page, target, sqlite_target):
    parent = voyage(sqlite_target(), 20)
    with app.open(parent) as world, world.fork(target, at=8) as fork:
        fork.step(2)
        fork.add(1, Ship(3, MARKUP))
        fork.spawn(Position(80, 80), Cargo(MARKUP))
        fork.step(5)
    with viewing(parent, app, against=target) as viewer:
        page.goto(viewer.address)
        expect(page.locator("#when-b")).to_have_text("tick 15, its last")
        expect(page.locator("#lacks")).to_have_text("A has no cargo. B ends at tick 15.")
        expect(page.locator("#comparison")).to_contain_text("need not mean the same entity")
        page.get_by_role("button", name="First difference: tick 10").click()
        shows(page, 10)
        page.fill("#scrubber", "15")
        expect(page.locator("#when-b")).to_have_text("tick 15")
        assert [color_at(page, x, 50) for x in (55, 65)] == [RED, NAVY]
        assert [color_at(page, x, 50, "#canvas-b") for x in (55, 65)] == [NAVY, RED]

        page.click("#canvas-b", position=place(page, 65, 50))
        expect(card(page, "position").locator(".pair > *")).to_have_text(["55", "65", "50", "50"])
        expect(card(page, "position").locator("mark")).to_have_text(["55", "65"])
        expect(page.locator("#field-chart path")).to_have_count(2)
        expect(page.locator("#counts [data-name=position] .pair")).to_have_text("23")
        page.click("#highlight")
        legend = ["0 only in A", "1 only in B", "1 differ", "alike"]
        expect(page.locator("#legend > *")).to_have_text(legend)
        assert color_at(page, 80, 80, "#canvas-b") == [0x3A, 0xA6, 0x6A, 255]

        page.fill("#entity", "3")
        page.press("#entity", "Enter")
        expect(page.locator("#entity-details")).to_contain_text("In A, entity 3 has never existed")
        expect(card(page, "cargo")).to_contain_text(MARKUP)
        expect(page.locator("#entity-details img")).to_have_count(0)

        page.get_by_role("button", name="SQL").click()
        ask(page, "SELECT tick, x FROM position_history WHERE game_object_id = 1 AND tick >= :tick")
        expect(page.locator("#query-rows .status")).to_contain_text(["6 rows at", "1 row at"])
        expect(page.locator("#query-chart path")).to_have_count(2)
        ask(page, "SELECT label FROM cargo")
        expect(page.locator("#query-rows .error")).to_contain_text("no such table")
        expect(page.locator("#query-rows td")).to_have_text([MARKUP])
        page.click("#parting")
        expect(page.locator("#tick")).to_have_value("10")


def test_worlds_that_run_and_keep_different_ticks_are_compared_where_they_can_be(page, new_target):
    one, two = voyage(new_target(), 12, record_every=2), new_target()
    with app.open(two, record_every=3) as other, viewing(one, against=two) as viewer:
        other.step(6)
        page.goto(f"{viewer.address}#tick=3&entity=1&highlight=1")
        expect(page.locator("#verdict")).to_contain_text("They agree at every tick that both")
        expect(page.locator("#when")).to_have_text("tick 2, as 3 was not kept")
        expect(page.locator("#entity-tick")).to_have_text("A at tick 2, B at tick 3")
        expect(card(page, "position").locator(".pair > *")).to_have_text(["42", "43", "50", "50"])
        expect(page.locator("#entity-details mark")).to_have_count(0)
        expect(page.locator("#legend")).to_contain_text("Nothing is highlighted")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#when-b")).to_have_text("tick 3, as 4 was not kept")

        other.add(2, Position(1, 1))
        expect(page.locator("#verdict")).to_have_text("First difference: tick 6")
        other.add(2, Position(10, 20))
        other.step(6)
        expect(page.locator("#verdict")).to_contain_text("recorded, up to 12")

        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_both_worlds_are_sampled_at_the_same_ticks(sqlite_target, monkeypatch):
    monkeypatch.setattr(charts, "MOST_POINTS", 5)
    monkeypatch.setattr(charts, "MOST_COUNTS", 5)
    with viewing(voyage(sqlite_target(), 40), against=voyage(sqlite_target(), 27)) as viewer:
        for name in ("counts", "series"):
            worlds = viewer.whole(name, entity=1, table="position", field="x")["worlds"]
            assert [w["ticks"] for w in worlds] == [[0, 10, 20, 27, 30, 40], [0, 10, 20, 27]]
