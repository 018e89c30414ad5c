"""The lower bounds are declared, and the oldest SQLite is the same wherever it is named."""

import tomllib
from pathlib import Path

from entitydb.databases.sqlite.connection import OLDEST

ROOT = Path(__file__).parents[2]


def test_all_that_a_user_installs_has_a_lower_bound_for_ci_to_try():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
    wanted = [need for needs in (project["dependencies"], *extras) for need in needs]
    others = [need for need in wanted if not need.startswith("entitydb[")]
    assert [need for need in others if ">=" not in need.partition(";")[0]] == []


def test_the_oldest_sqlite_that_opens_is_the_one_that_is_promised_and_tried():
    version = ".".join(map(str, OLDEST))
    assert f"SQLite at {version} or later" in (ROOT / "README.md").read_text("utf-8")
    assert f"OLDEST_SQLITE={version}\n" in (ROOT / ".ci" / "run").read_text("utf-8")
