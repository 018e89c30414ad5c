"""Drive the viewer's page, and read what it shows."""

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="Install the dev extra.")
expect = playwright.expect
expect.set_options(timeout=20_000)

RED, NAVY = [255, 0, 0, 255], [0, 0, 128, 255]


def shows(page, tick):
    expect(page.locator("#canvas")).to_have_attribute("data-tick", str(tick))


def place(page, x, y):
    """Find a point of the 100 by 100 sea on the canvas, which fits it with a margin of 14."""
    box = page.locator("#canvas").bounding_box()
    scale = (min(box["width"], box["height"]) - 28) / 100
    return {"x": box["width"] / 2 + (x - 50) * scale, "y": box["height"] / 2 + (y - 50) * scale}


def color_at(page, x, y, canvas="#canvas"):
    read = "(canvas, at) => [...canvas.getContext('2d').getImageData(at.x, at.y, 1, 1).data]"
    return page.locator(canvas).evaluate(read, place(page, x, y))


def ask(page, sql):
    page.fill("#query", sql)
    page.press("#query", "Control+Enter")


def card(page, name):
    return page.locator(f"#entity-details [data-name={name}]")
