"""`entitydb revision` and `entitydb migrate`, and what `run` says of a migration."""

import pytest

from commands import refused, rows, succeeds
from migrating import contents, revise

HEAD = "import enum\nfrom entitydb import *\n"
ONE = """
@component
class Unit:
    x: int = 0
    hp: int = 10
@system
def walk(unit: Unit):
    unit.x += 1
    unit.hp -= 1
app = App([walk], setup=lambda world: world.spawn(Unit()), migrations="changes")
"""
TWO = """
@component
class Unit:
    across: int = field(default=0, renamed_from="x")
    hp: int = 10
    armour: int = 2
    badge: bytes | None = b"b"
app = App(components=[Unit], migrations="changes")
"""
THREE = """
@component
class Unit:
    across: int = field(default=0, renamed_from="x")
    badge: bytes | None = b"b"
@component
class Health:
    hp: int = 10
    armour: int = 2
app = App(components=[Unit, Health], migrations="changes")
"""


@pytest.fixture
def game(tmp_path):
    def write(source):
        (tmp_path / "game.py").write_text(HEAD + source)
        return tmp_path / "game.py"

    return write


def unit(fields, first=""):
    body = "".join(f"    {line}\n" for line in fields.split("; "))
    return (
        f"{first}\n@component\nclass Unit:\n{body}"
        "app = App(components=[Unit], setup=lambda w: w.spawn(Unit()), migrations='changes')"
    )


def test_a_version_1_save_reaches_version_3_with_values_and_history(game, new_target):
    followed, left_behind = new_target(), new_target()
    for save in (followed, left_behind):
        succeeds("run", game(ONE), save, "--ticks", 2)
    said = succeeds("run", game(TWO), followed, "--ticks", 0)
    assert "rename unit.x to across" in said
    assert "add unit.armour" in said
    assert "unit.hp is saved but not" in refused("run", game(THREE), followed, "--ticks", 1)
    said = succeeds("revision", game(THREE), followed, "-m", 'Split "health" off')
    assert 'ops.move_fields("unit", "health", ["hp", "armour"]' in said
    assert "Generating" not in said
    assert "move hp, armour" in succeeds("migrate", game(THREE), followed)
    assert "move hp, armour" in succeeds("run", game(THREE), left_behind, "--ticks", 0)
    joined = "unit_history JOIN health_history USING (tick, game_object_id) ORDER BY tick"
    for save in (followed, left_behind):
        found = rows(save, f"SELECT across, hp, armour, badge FROM {joined}")
        assert found == [(n, 10 - n, 2, "\\x62") for n in range(3)]
        assert succeeds("migrate", game(THREE), save) == "The save already matches the code.\n"
    assert "newer code" in refused("run", game(ONE), followed, "--ticks", 1)


def test_a_dry_run_names_the_loss_and_the_sql_and_changes_nothing(game, target):
    succeeds("run", game(ONE), target, "--ticks", 2)
    before, new = contents(target), game(unit("x: int = 0"))
    assert "entitydb revision" in refused("migrate", new, target)  # the revision is the consent
    assert "loses its values" in succeeds("revision", new, target, "-m", "Drop hp")
    said = succeeds("migrate", new, target, "--dry-run")
    assert "unit.hp: 1 value now, and 3 in history" in said
    assert 'ALTER TABLE "unit" DROP COLUMN "hp";' in said
    assert contents(target) == before
    assert "Lost:\n  unit.hp" in succeeds("migrate", new, target)
    assert rows(target, "SELECT * FROM unit") == [(1, 2)]


def test_drafted_conversions_agree_on_both_databases(game, target):
    old = "a: float = 2.7; b: int = 3; c: int = 2; d: bool = True; e: int | None = None; "
    old += "f: T = T.OLD; g: str = 'NEW'; h: int = 1"
    succeeds("run", game(unit(old, "T = enum.Enum('T', 'OLD NEW')")), target, "--ticks", 1)
    new = "a: int = 0; b: str = ''; c: bool = False; d: int = 0; e: int = 8; f: T = T.NEW; "
    new = game(unit(new + "g: T = T.NEW; h: Entity | None = None", "T = enum.Enum('T', 'NEW')"))
    succeeds("revision", new, target, "-m", "Retype")
    succeeds("migrate", new, target)
    assert rows(target, "SELECT * FROM unit", "--at", 0) == [
        (1, 3, "3", True, 1, 8, "NEW", "NEW", 1)
    ]


def test_what_cannot_be_guessed_is_refused_until_it_is_filled_in(game, target, tmp_path):
    succeeds("run", game(ONE), target, "--ticks", 1)
    new = game(unit("most: int; x: int = 0; hp: int = 10"))
    assert "Replace each `using=...`" in succeeds("revision", new, target, "-m", "Add most")
    assert "unit.most needs its values" in refused("migrate", new, target)
    [script] = (tmp_path / "changes").glob("*.py")
    script.write_text(script.read_text().replace("using=...", 'using="hp + x"'))
    succeeds("migrate", new, target)
    assert rows(target, "SELECT most FROM unit_history") == [(10,), (10,)]


def test_stamp_skips_a_revision_whose_changes_a_save_was_born_with(game, sqlite_target):
    old, young = sqlite_target(), sqlite_target()
    succeeds("run", game(ONE), old, "--ticks", 1)
    succeeds("run", game(THREE), young, "--ticks", 1)
    succeeds("revision", game(THREE), old, "-m", "Split")
    assert "--stamp" in refused("migrate", game(THREE), young)
    assert "as done" in succeeds("migrate", game(THREE), young, "--stamp")
    assert "already matches" in succeeds("migrate", game(THREE), young)
    assert "unit.hp is saved but not" in refused("migrate", game(THREE), old, "--stamp")


def test_a_revision_joins_those_of_two_branches(game, sqlite_target, tmp_path):
    save, folder = sqlite_target(), tmp_path / "changes"
    succeeds("run", game(ONE), save, "--ticks", 1)
    revise(folder, 'ops.convert_field("unit", "x", int, using="x * 5")')
    other = (folder / "r1.py").read_text().replace("r1", "other").replace("x", "hp")
    (folder / "other.py").write_text(other)
    assert "no operations" in succeeds("revision", game(ONE), save, "-m", "Join")
    assert succeeds("migrate", game(ONE), save).count("run revision") == 3
    assert rows(save, "SELECT x, hp FROM unit") == [(5, 45)]


def test_bad_arguments_are_refused_and_create_nothing(game, sqlite_target, tmp_path):
    save = sqlite_target()
    assert save in refused("migrate", game(ONE), save)
    assert save in refused("revision", game(ONE), save, "-m", "Nothing")
    assert "--message" in refused("revision", game(ONE), save, "-m", " ")
    assert "migrations=" in refused("revision", "tanks", save, "-m", "Nothing")
    assert [path.name for path in tmp_path.iterdir()] == ["game.py"]


def test_a_drafted_drop_never_discards_what_the_code_says_was_renamed(game, target, tmp_path):
    succeeds("run", game(unit("strength: int = 8")), target, "--ticks", 1)
    said = succeeds("revision", game(unit("might: int = 3")), target, "-m", "Oops")
    assert "if it is now might, use renamed_from instead" in said
    renamed = game(unit("might: int = field(default=3, renamed_from='strength')"))
    assert "Delete that drop_field" in refused("migrate", renamed, target)
    (revision,) = (tmp_path / "changes").glob("*.py")
    revision.write_text(revision.read_text().replace("ops.drop_field", "# ops.drop_field"))
    succeeds("migrate", renamed, target)
    assert rows(target, "SELECT might FROM unit_history") == [(8,), (8,)]


def test_renamed_from_still_works_after_a_run_without_it(game, target):
    succeeds("run", game(unit("hp: int = 8")), target, "--ticks", 1)
    forgetful = unit("hp: int = 1").replace("Unit", "Actor")
    assert "belongs to another" in refused("run", game(forgetful), target, "--ticks", 1)
    succeeds("migrate", game(forgetful), target)
    mended = forgetful.replace("@component", "@component(renamed_from='Unit')")
    assert "rename unit to actor" in succeeds("run", game(mended), target, "--ticks", 1)
    assert rows(target, "SELECT hp FROM actor_history") == [(8,)] * 3
