"""Networks, grids, vectors and delayed events, shown with no game code."""

import enum
from datetime import date

from browsing import card, expect, shows
from entitydb import App, Link, Vec2, component, event
from test_viewer_api import coordinates
from viewing import viewing


class Trait(enum.Flag):
    BOLD = enum.auto()
    SHY = enum.auto()
    QUICK = enum.auto()


@component(space=("x", "y"), unique=("x", "y"))
class Tile:
    x: int
    y: int
    height: int


@component
class Ant:
    at: Vec2
    traits: Trait = Trait(0)
    born: date = date(2030, 1, 2)
    aim: Vec2 | None = None


@component
class Person:
    sick: bool = False


@component(symmetric=True)
class Knows(Link):
    pass


@event
class Recover:
    dose: int


def pixel(page, x, y):
    """Find a point of the world on the canvas, when the camera is at "2,2,80"."""
    box = page.locator("#canvas").bounding_box()
    return {"x": box["width"] / 2 + (x - 2) * 80, "y": box["height"] / 2 + (y - 2) * 80}


def color_at(page, x, y):
    read = "(canvas, at) => [...canvas.getContext('2d').getImageData(at.x, at.y, 1, 1).data]"
    return page.locator("#canvas").evaluate(read, pixel(page, x, y))


def test_a_grid_lies_under_links_and_entities_placed_by_a_vector(page, target):
    with App().open(target) as world:
        a = world.spawn(Ant(Vec2(0, 1), Trait.BOLD | Trait.QUICK))
        b = world.spawn(Ant(Vec2(4, 1)))
        link = world.link(Knows(a, b))
        tiles = world.spawn_many(Tile(x, y, x) for y in range(5) for x in range(5))
        world.step()
        world.emit(Recover(5), to=a, delay=3)
        world.emit(Recover(6), to=b, delay=2)
        world.discard(Recover, to=b)
        world.step(4)
    with viewing(target) as viewer:
        page.goto(f"{viewer.address}#tick=2&camera=2,2,80")
        shows(page, 2)
        expect(page.locator("#cell_color")).to_have_value("tile.height")
        assert color_at(page, 0.4, 3.4) == color_at(page, -0.4, 1.4) == [84, 62, 158, 255]
        assert len({tuple(color_at(page, x, 3)) for x in range(5)}) == 5
        for x, y, entity in [(2.2, 1, link), (2.3, 3.3, tiles[17]), (0, 1, a)]:
            page.click("#canvas", position=pixel(page, x, y))
            expect(page.locator("#entity")).to_have_value(str(entity))
        lines = ["at.x0", "at.y1", "traitsBOLD | QUICK", "born2030-01-02", "aimNULL"]
        expect(card(page, "ant").locator(".field")).to_have_text(lines)
        expect(page.locator("#news")).to_contain_text("still waiting")
        expect(card(page, "recover")).to_have_text("recoverdelayed eventtick 4, to #1 dose 5")
        waiting = [len(viewer.get("overview", tick=tick)["waiting"]) for tick in range(6)]
        assert waiting == [0, 1, 1, 1, 0, 0]


def test_a_network_with_no_coordinates_keeps_its_layout(page, target):
    with App().open(target) as world:
        ring = world.spawn_many(Person(n == 0) for n in range(13))
        world.spawn_many(Knows(ring[n], ring[(n + 1) % 12]) for n in range(12))
        world.step()
        world.unlink(Knows, ring[0], ring[1])
        world.step()

    def places(viewer, tick):
        return {
            n: (x, y)
            for n, x, y in coordinates(viewer.get("frame", tick=tick, plot="knows")["dots"])
        }

    with viewing(target) as viewer, viewing(target) as again:
        early = places(viewer, 0)
        assert early == places(viewer, 2) == places(again, 2)
        assert sorted(early) == list(ring) and len({*early.values()}) == 13
        assert abs(complex(*early[3]) - complex(*early[4])) < abs(
            complex(*early[3]) - complex(*early[8])
        )
        links = [viewer.get("frame", tick=tick, plot="knows")["links"][0] for tick in (0, 2)]
        assert [len(found["ids"]) for found in links] == [12, 11]
        page.goto(viewer.address)
        expect(page.locator("#plot")).to_have_value("knows")
        expect(page.locator("#legend > *")).to_have_text(["false", "true"])
