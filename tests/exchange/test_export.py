"""Snapshots: `entitydb export`, and `entitydb import` of what it wrote or a person then edited."""

import enum
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from commands import refused, rows, succeeds
from entitydb import App, Entity, SaveError, World, component, field, system
from timeline_game import APP, SYSTEMS, Health, Hit, Note, Pet, contents


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@component
class Everything:
    whole: int
    real: float
    flag: bool | None
    text: str
    blob: bytes | None
    colour: Colour | None
    items: list | None
    table: dict = field(default_factory=dict)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "world.jsonl"


def carried(save, file, target, *options):
    succeeds("export", save, file, *options)
    succeeds("import", target, file)
    return target


def play(save, **options):
    """Stop with undelivered events, pending marks, a draw made, and the highest id despawned."""
    with APP.open(save, seed=3, **options) as world:
        world.step(3, dt=0.25)
        world.rng.random()
        world.emit(Hit(2))
        world.despawn(world.spawn(Health(9)))
        world.add(1, Note("Zoë\u2028", True))
    return save


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("snapshot")
    succeeds("export", play(folder / "world.db"), folder / "world.jsonl")
    return (folder / "world.jsonl").read_text(encoding="utf-8")


def test_a_dog_keeps_its_owner_and_a_second_import_is_refused(new_target, file):
    save = new_target()
    with App().open(save) as world:
        owner = world.spawn(Note("Ann"))
        dog = world.spawn(Pet(owner))
        world.despawn(world.spawn())
    copy = carried(save, file, new_target())
    assert "already holds a world" in refused("import", copy, file)
    with App().open(copy) as world:
        assert (list(world), world.get(dog, Pet).owner) == ([owner, dog], owner)
        assert world.spawn() == 4
        world.despawn(owner)
        assert world.get(dog, Pet).owner is None


def test_an_imported_world_steps_on_as_the_original_does(sqlite_target, target, file):
    save = play(sqlite_target(), record_every=2)
    again = file.with_name("again.jsonl")
    succeeds("export", carried(save, file, target), again)
    assert again.read_bytes() == file.read_bytes()
    with APP.open(save) as original, APP.open(target, seed=3, record_every=2) as copy:
        for _ in range(4):
            assert (copy.checksum(), contents(copy)) == (original.checksum(), contents(original))
            assert copy.rng.random() == original.rng.random()
            original.step()
            copy.step()
        assert copy.verify() is None


def test_a_past_tick_is_exported_as_it_was_when_present(target, file, snapshot):
    with APP.open(play(target)) as world:
        world.step(2)
    assert "Exported tick 3" in succeeds("export", target, file, "--at", 3)
    assert file.read_text(encoding="utf-8") == snapshot
    assert "has not been reached" in refused("export", target, file, "--at", 9)


def test_a_new_handler_gets_the_events_sent_after_an_import(sqlite_target, file):
    save, app = sqlite_target(), App(SYSTEMS)
    with App().open(save, record_every=None) as world:
        world.spawn(Health(50))
        world.emit(Hit(1))
    app.open(save).close()  # its handler starts after that event
    with app.open(carried(save, file, sqlite_target())) as world:
        world.emit(Hit(10))
        world.step(2)
        assert world.get(1, Health).hp == 40


TEXT = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=8)
REAL = st.floats(allow_nan=False, allow_infinity=False)
JSON = st.recursive(st.none() | st.booleans() | st.integers() | REAL | TEXT, st.lists, max_leaves=4)
EVERYTHING = st.builds(
    Everything,
    st.integers(-(2**63), 2**63 - 1),
    REAL,
    st.none() | st.booleans(),
    TEXT,
    st.none() | st.binary(max_size=4),
    st.none() | st.sampled_from(Colour),
    st.none() | st.lists(JSON, max_size=2),
    st.dictionaries(TEXT, JSON, max_size=2),
)


@settings(max_examples=6)
@given(st.lists(st.tuples(EVERYTHING, st.integers(0, 9), st.booleans()), min_size=2, max_size=25))
def test_random_worlds_come_through_with_nothing_lost(new_target, file, entities):
    with App().open(save := new_target()) as world:
        for value, owner, _ in entities:
            world.spawn(value, Pet(owner if owner in world else None))
        for entity, (_, _, doomed) in enumerate(entities, 1):
            if doomed:
                world.despawn(entity)
        with App().open(carried(save, file, new_target())) as copy:
            assert copy.checksum() == world.checksum()
            both = [repr(list(w.query(Entity, Everything, Pet))) for w in (copy, world)]
            assert both[0] == both[1]
            assert copy.spawn() == len(entities) + 1


def test_a_changed_row_changes_one_line(sqlite_target, file, snapshot):
    with APP.open(save := play(sqlite_target())) as world:
        world.add(1, Note("other"))
    succeeds("export", save, file)
    pairs = zip(file.read_text(encoding="utf-8").split("\n"), snapshot.split("\n"), strict=True)
    assert [json.loads(new) for new, old in pairs if new != old] == [
        {"note": {"game_object_id": 1, "text": "other", "urgent": False}}
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rows_may_be_reordered_and_saved_by_any_editor(encoding, sqlite_target, file, snapshot):
    lines = snapshot.split("\n")
    body = [line for line in lines if line and not line.startswith('{"entitydb_')]
    edited = [line for line in lines[:-2] if line not in body] + body[::-1] + lines[-2:]
    file.write_bytes("\r\n\r\n".join(edited).encode(encoding))
    succeeds("import", save := sqlite_target(), file)
    succeeds("export", save, file)
    assert file.read_text(encoding="utf-8") == snapshot


NOTE = '{"note": {"game_object_id": 1,'
ENTITY = '{"game_object": {"game_object_id": 2}}'
EDITS = [
    ('"format": 1', '"format": 2', "Upgrade entitydb"),
    ('"seed": 3, "next', '"sead": 3, "next', "'seed' is missing"),
    ('"time": 0.75', '"time": NaN', "time must be finite"),
    ('"cursors": {', '"cursors": {"x": 1, ', "The cursor 'x'"),
    ('"revisions": []', '"revisions": [1]', "must list names"),
    ('"name": "note"', '"name": "note; --"', "must be lower-case"),
    ('"name": "note"', '"name": "entitydb_clock"', "is reserved"),
    ('"name": "note"', '"name": "hit"', "described twice"),
    ('"name": "note"', '"name": "note", "cls": 1', "'cls' is no key"),
    ('"name": "urgent"', '"name": "tick"', "is reserved"),
    ('"kind": "str"', '"kind": "money"', "has the kind 'money'"),
    ('"default": false', '"default": "no"', "default of note.urgent must be bool"),
    ('"entity", "optional": true', '"entity"', "when its target despawns"),
    ('"system": "notice"', '"system": "other"', "does not fit its source"),
    (NOTE, '{"notes": {"game_object_id": 1,', "No type 'notes'"),
    (NOTE, '{"note": {"game_object_id": 0,', "at least 1 and below next_id"),
    (NOTE, NOTE + '"text": "",', "'text' appears twice"),
    (NOTE, NOTE + '"more": 1,', "has no field 'more'"),
    (', "urgent": true', "", "needs a value for 'urgent'"),
    ('"urgent": true', '"urgent": 1', "note.urgent must be bool"),
    ('"urgent": true', '"urgent": True', "not JSON"),
    ('"urgent": true', '"urgent": ' + "[" * 100_000, "nested over 100 levels"),
    ('"urgent": true', '"urgent": ' + "1" * 5000, "too many digits"),
    ('"urgent": true', '"urgent": ' + " " * 4_000_000, "limit of 4,000,000 characters"),
    ('"owner": 1', '"owner": 99', "pet.owner is 99, but no game_object"),
    (ENTITY, ENTITY.replace("2", "1"), "already has a row with game_object_id 1"),
    (ENTITY, "[]", "must have the form"),
    ('{"entitydb_end": {}}', '{"totals": {"lost": 1, "time": 0}}\n{"entitydb_end": {}}', "one row"),
    ('"amount": 2, "entitydb_order": ', '"amount": 2, "entitydb_order": 9', "sent by tick 3"),
]


@pytest.mark.parametrize(("old", "new", "cause"), EDITS, ids=[cause for _, _, cause in EDITS])
def test_a_bad_edit_is_refused_by_its_line(old, new, cause, sqlite_target, file, snapshot):
    file.write_text(snapshot.replace(old, new, 1), encoding="utf-8")
    line = snapshot.count("\n", 0, snapshot.index(old)) + 1
    message = refused("import", save := sqlite_target(), file)
    assert cause in message
    assert f"world.jsonl, line {line}" in message
    assert not Path(save).exists()


def test_a_cut_or_doubled_file_leaves_no_world(target, file, snapshot):
    for text, cause in [
        (snapshot[: snapshot.index('{"entitydb_end')], "cut short"),
        (snapshot[:-40], "cut short"),
        (snapshot * 2, "Nothing may follow"),
        (snapshot.replace(ENTITY + "\n", ""), "no game_object line"),
        ('{"x": 1}\n', "not a snapshot"),
        ("", "is empty"),
    ]:
        file.write_text(text, encoding="utf-8")
        assert cause in refused("import", target, file)
        with pytest.raises(SaveError):
            World.open(target)


def test_a_duplicate_is_found_far_from_its_twin(target, sqlite_target, file):
    with App().open(save := sqlite_target()) as world:
        world.spawn_many(Note("x" * 50_000) for _ in range(30))
    succeeds("export", save, file)
    text = file.read_text()
    file.write_text(text.replace('{"note": {"game_object_id": 30,', NOTE))
    assert "line 62: note already has a row" in refused("import", target, file)
    file.write_text(text)
    succeeds("import", target, file)
    assert rows(target, "SELECT count(*) FROM note") == [(30,)]


def test_export_replaces_only_a_snapshot_and_only_whole(sqlite_target, file, tmp_path):
    save = play(sqlite_target())
    odd = shutil.copy(save, tmp_path / "save.jsonl")
    assert "must end in .jsonl" in refused("export", save, save)
    assert "is not a snapshot" in refused("export", odd, odd)
    assert "Cannot write" in refused("export", save, tmp_path / "nowhere" / "world.jsonl")
    succeeds("export", odd, file)
    before = file.read_bytes(), set(tmp_path.iterdir())
    with APP.open(save) as world:
        world.add(2, Note("x" * 4_000_000))
    assert "note row of entity 2" in refused("export", save, file)
    assert (file.read_bytes(), set(tmp_path.iterdir())) == before
    assert "order SAVE FILE" in refused("import", file, save)


def test_a_snapshot_of_a_renamed_type_keeps_its_marks(sqlite_target, file):
    def game(kind):
        @system(changed=[kind])
        def look(me: Entity) -> None:
            pass

        return App([look])

    @component(renamed_from="Health")
    class Life:
        hp: int

    with game(Health).open(save := sqlite_target()) as world:
        world.spawn(Health(1))
    game(Life).open(save).close()
    copy = carried(save, file, sqlite_target())
    marks = next(line for line in file.read_text().split("\n") if '{"entitydb_changed' in line[:20])
    (table,) = json.loads(marks)
    assert rows(copy, f"SELECT * FROM {table}") == [(1,)]
