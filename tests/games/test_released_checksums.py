"""Every bundled example plays exactly as it did when it was released, so its saves verify."""

import json

import pytest

from entitydb.games import examples
from released_figures import FILE, TRIGONOMETRIC, play

RELEASED = json.loads(FILE.read_text("utf-8"))


@pytest.mark.parametrize("name", examples())
def test_an_example_keeps_its_checksums(name, target, python):
    database = "postgresql" if target.startswith("postgres") else "sqlite"
    released = RELEASED[f"{name} {database} {'python' if python else 'compiled'}"]
    played = play(name, target, python)
    assert played["totals"] == pytest.approx(released["totals"], rel=1e-9)
    if name not in TRIGONOMETRIC or played["maths"] == released["maths"]:
        assert played["checksums"] == released["checksums"]
