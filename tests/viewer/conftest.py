"""The Chromium on the PATH, for the tests of the viewer's page."""

import shutil

import pytest

from viewing import app, viewing, voyage

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-gpu",
    "--disable-software-rasterizer",
]


@pytest.fixture(scope="module")
def tab():
    from browsing import playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("No Chromium: put chromium on the PATH (apt-get install chromium).")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_page(viewport={"width": 1000, "height": 700})
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error.stack))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or page.faults.append(r.url))
        yield page
        browser.close()


@pytest.fixture
def page(tab):
    """A page that must raise no error, and ask nothing of anyone but the viewer."""
    tab.faults.clear()
    tab.set_viewport_size({"width": 1000, "height": 700})
    yield tab
    tab.goto("about:blank")
    assert tab.faults == []


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    with viewing(voyage(str(tmp_path_factory.mktemp("viewer") / "voyage.db")), app) as viewer:
        yield viewer.address
