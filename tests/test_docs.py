"""The code in the manual runs, its transcripts are true, and it covers the command line."""

import doctest
import re
import runpy
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from entitydb.cli import main

ROOT = Path(__file__).parent.parent
PAGES = {
    str(page.relative_to(ROOT)): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def blocks(text, language):
    return list(re.finditer(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL))


def program(text):
    """Join a page's Python blocks, each on the line numbers that it has in the page."""
    source = ""
    for block in blocks(text, "python"):
        source += "\n" * (text.count("\n", 0, block.start(1)) - source.count("\n")) + block[1]
    return source


def run_transcripts(page):
    """In a transcript `game.py` is the page's Python so far, and `...` stands for any text."""
    for block in blocks(PAGES[page], "console"):
        Path("game.py").write_text(program(PAGES[page][: block.start()]), encoding="utf-8")
        for step in re.split(r"^\$ ", block[1].replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, shown = step.split("\n", 1)
            name, *arguments = shlex.split(command)
            assert name == "entitydb", "other programs belong in a sh block"
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            matches = doctest.OutputChecker().check_output(shown, result.output, doctest.ELLIPSIS)
            assert matches, f"$ {command}\n{result.output}"


def anchors(page):
    """Give the names by which a link can reach each heading, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?s)```.*?```", "", PAGES[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(PAGES[page], "python")])
def test_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = program(PAGES[page])
    if "App(" not in source:  # a page with no game reads the saves that its commands make
        run_transcripts(page)
    script = tmp_path / f"{Path(page).stem}_page.py"
    script.write_text(source, encoding="utf-8")
    runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", [page for page in PAGES if "\n$ entitydb " in PAGES[page]])
def test_console_blocks_show_what_the_commands_print(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_transcripts(page)


@pytest.mark.parametrize("name", main.commands)
def test_every_command_and_option_is_documented(name):
    section = re.search(rf"^## {name}\n(.*?)(?=^## |\Z)", PAGES["docs/cli.md"], re.M | re.S)
    assert section, f"docs/cli.md needs a section '## {name}'"
    options = [p for p in main.commands[name].params if isinstance(p, click.Option)]
    documented = set(re.findall(r"--[\w-]+", section[1]))
    assert {max(option.opts, key=len) for option in options} <= documented
    assert all(option.help for option in options)


@pytest.mark.parametrize("page", PAGES)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page], flags=re.DOTALL)
    for link, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", prose):
        target = ((ROOT / page).parent / link if link else ROOT / page).resolve()
        assert target.exists(), link
        assert not anchor or anchor in anchors(str(target.relative_to(ROOT.resolve()))), anchor


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"]({page})" not in PAGES["README.md"]] == ["README.md"]
