"""Components, resources, fields and archetypes: what may be declared and what may be stored."""

import dataclasses
import enum
import math
from typing import Optional

import pytest

from entitydb import (
    App,
    Archetype,
    DeclarationError,
    Entity,
    InvalidValue,
    NotFound,
    component,
    field,
    resource,
    system,
)


class Mood(enum.Enum):
    CALM = 1
    ANGRY = 2


class Weather(enum.Enum):
    CALM = 1


@component
class Sample:
    whole: int = 0
    real: float = 0.0
    flag: bool = False
    text: str = ""
    blob: bytes = b""
    mood: Mood = Mood.CALM
    items: list = field(default_factory=list)
    table: dict = field(default_factory=dict)


@component
class Sparse:
    whole: int | None = None
    real: float | None = None
    flag: bool | None = None
    text: Optional[str] = None  # noqa: UP045
    blob: bytes | None = None
    mood: Mood | None = None
    other: Entity | None = None
    items: list[int] | None = None


@component
class Position:
    x: float = 0.0
    y: float = 0.0


@component
class Frozen:
    pass


@resource
class Wind:
    speed: float = 1.0


def declare(name, annotations, decorator=component, **defaults):
    return decorator(type(name, (), {"__annotations__": annotations, **defaults}))


def test_a_component_is_an_ordinary_dataclass():
    position = Position(1.0)
    position.y = 2.0
    assert dataclasses.asdict(position) == {"x": 1.0, "y": 2.0}
    assert repr(position) == "Position(x=1.0, y=2.0)"
    assert Sample().items is not Sample().items


def test_every_field_type_survives_a_restart(target):
    values = [
        Sample(),
        Sample(2**63 - 1, 8.253552, True, "é😀'\"%s :x \\ --", b"\x00\xff", Mood.ANGRY),
        Sample(-(2**63), 0.1 + 0.2, text="12", items=[1, 1.0, "a", None, [True], {"k": 1e-9}]),
        Sample(real=-1.5e300, table={"z": 2**62, "a": {"nested": [0.1, "\u2028"]}}),
        Sparse(),
        Sparse(0, 0.0, False, "", b"", Mood.CALM, Entity(1), []),
    ]
    with App().open(target) as world:
        ids = [world.spawn(value) for value in values]
        world.step()
    with App().open(target) as world:
        for moment in (world, world.at(0)):
            read = [moment.get(i, type(value)) for i, value in zip(ids, values, strict=True)]
            assert read == values
            assert [type(item) for item in read[2].items[:2]] == [int, float]
            assert read[1].flag is True and read[5].flag is False
            assert type(read[1].blob) is bytes and read[1].mood is Mood.ANGRY


def test_an_int_given_for_a_float_becomes_one(target):
    with App().open(target) as world:
        assert repr(world.get(world.spawn(Position(1, 2)), Position)) == "Position(x=1.0, y=2.0)"


BAD_VALUES = [
    (Sample, "whole", 1.5),
    (Sample, "whole", 2.0),
    (Sample, "whole", "1"),
    (Sample, "whole", None),
    (Sample, "whole", 2**63),
    (Sample, "whole", -(2**63) - 1),
    (Sample, "real", "1.0"),
    (Sample, "real", math.nan),
    (Sample, "real", math.inf),
    (Sample, "real", 10**400),
    (Sparse, "real", math.nan),
    (Sparse, "real", -math.inf),
    (Sparse, "other", "1"),
    (Sample, "flag", 2),
    (Sample, "flag", "yes"),
    (Sample, "text", 5),
    (Sample, "text", b"a"),
    (Sample, "text", "a\x00b"),
    (Sample, "text", "\ud800"),
    (Sample, "blob", "a"),
    (Sample, "mood", "SAD"),
    (Sample, "mood", Weather.CALM),
    (Sample, "items", {"a": 1}),
    (Sample, "items", [math.nan]),
    (Sample, "items", [object()]),
    (Sample, "table", [1]),
    (Sample, "table", {1: "JSON would turn this key into text"}),
]


def test_a_bad_value_is_refused_by_name_and_changes_nothing(target):
    with App(components=[Sample, Sparse, Position]).open(target) as world:
        holder = world.spawn(Sample(), Sparse())
        for kind, name, value in BAD_VALUES:
            named = rf"{kind.__name__}\.{name}"
            with pytest.raises(InvalidValue, match=named):
                world.spawn(Position(), kind(**{name: value}))
            with pytest.raises(InvalidValue, match=named):
                world.add(holder, Position(), kind(**{name: value}))
            with pytest.raises(InvalidValue, match=named):
                setattr(world[holder][kind], name, value)
        assert list(world.query(Entity, Sample, Sparse)) == [(holder, Sample(), Sparse())]
        assert world.query(Position).count() == 0
        assert world.spawn() == 2


@pytest.mark.parametrize(
    ("name", "table"),
    [("AIState", "ai_state"), ("HTTPServer2", "http_server2"), ("ChainSaw", "chain_saw")],
)
def test_tables_are_named_in_snake_case(name, table):
    kind = declare(name, {"value": int})
    with App().open() as world:
        world.spawn(kind(7))
        assert world.sql(f"SELECT value FROM {table}").scalar() == 7


def test_name_overrides_the_table_and_enums_are_stored_by_name(target):
    @component(name="temper")
    class Feeling:
        mood: Mood = field(default=Mood.ANGRY, index=True)

    with App().open(target) as world:
        world.spawn(Feeling())
        assert list(world.sql("SELECT * FROM temper")) == [(1, "ANGRY")]


def test_sql_keywords_and_mapping_methods_are_usable_names(target):
    @component
    class Order:
        select: int
        returning: int
        collation: str
        keys: int
        values: int
        items: int
        id: int
        name: str

    @system
    def bump(order: Order) -> None:
        order.select += order.keys + order.values + order.items + order.id

    with App(systems=[bump]).open(target) as world:
        entity = world.spawn(Order(1, 2, "c", 3, 4, 5, 6, "n"))
        world.step()
        assert world.get(entity, Order) == Order(19, 2, "c", 3, 4, 5, 6, "n")
        assert world.at(0).get(entity, Order).select == 1


def test_fields_may_share_names_with_the_librarys_bookkeeping(target):
    names = ["op", "kind", "seq", "deleted", "removed", "step", "stamp", "is_input", "new", "old"]
    kind = declare("Ledger", dict.fromkeys(names, int))
    with App().open(target) as world:
        entity = world.spawn(kind(*range(10)))
        world.step(2)
        assert world.at(1).get(entity, kind) == kind(*range(10))


def test_types_may_share_names_with_the_librarys_bookkeeping(target):
    names = ["Despawn", "New", "Old", "Excluded", "Clock", "Size", "Main", "Temp", "User"]
    kinds = [declare(name, {"value": Entity | None}) for name in names]
    with App().open(target) as world:
        first = world.spawn()
        second = world.spawn(*(kind(None) for kind in kinds))
        world.step()
        world.add(second, *(kind(first) for kind in kinds))
        world.step()
        world.despawn(first)
        assert [world.get(second, kind).value for kind in kinds] == [None] * len(kinds)
        world.despawn(second)
        assert [world.at(1).get(second, kind).value for kind in kinds] == [first] * len(kinds)


def test_a_tag_is_present_exactly_when_its_row_is(target):
    with App().open(target) as world:
        tagged, plain = world.spawn(Frozen()), world.spawn()
        world.add(tagged, Frozen())
        assert (world.has(tagged, Frozen), world.has(plain, Frozen)) == (True, False)
        assert list(world.sql("SELECT * FROM frozen")) == [(tagged,)]


def test_a_subclass_has_its_own_table(target):
    @component
    class Waypoint(Position):
        label: str = ""

    with App().open(target) as world:
        entity = world.spawn(Waypoint(1, 2, "home"))
        assert not world.has(entity, Position)
        assert list(world.sql("SELECT x, y, label FROM waypoint")) == [(1.0, 2.0, "home")]


def test_an_undecorated_subclass_is_not_stored_as_its_parent():
    @dataclasses.dataclass
    class Labelled(Position):
        label: str = "would be lost"

    with App().open() as world, pytest.raises((DeclarationError, InvalidValue), match="Labelled"):
        world.spawn(Labelled())


def test_annotations_may_be_strings():
    kind = declare("Quoted", {"x": "float", "mood": "Mood | None"}, __module__=__name__)
    with App().open() as world:
        assert world.get(world.spawn(kind(1, Mood.CALM)), kind) == kind(1.0, Mood.CALM)


@pytest.mark.parametrize(
    ("name", "annotations", "culprit"),
    [
        ("GameObject", {}, "game_object"),
        ("TickHistory", {}, "tick_history"),
        ("PositionHistory", {}, "position_history"),
        ("EntitydbClock", {}, "entitydb_"),
        ("SqliteThing", {}, "sqlite_"),
        ("PgClass", {}, "pg_"),
        ("L" + "o" * 60, {}, "long"),
        ("É" + "é" * 35, {}, "long"),
        ("Fine", {"tick": int}, "tick"),
        ("Fine", {"game_object_id": int}, "game_object_id"),
        ("Fine", {"entitydb_op": int}, "entitydb_op"),
        ("Fine", {"xmin": float}, "xmin"),
        ("Fine", {"f" * 64: int}, "long"),
        ("Fine", {"hp": int, "HP": int}, "HP"),
        ("Fine", {"where": tuple[int, ...]}, "where"),
        ("Fine", {"nested": Position}, "nested"),
        ("Fine", {"either": int | str}, "either"),
        ("Fine", {"unknown": "Nowhere"}, "Nowhere"),
        ("Fine", {"owner": Entity}, "on_despawn"),
    ],
)
def test_a_bad_declaration_names_its_fault(name, annotations, culprit):
    with pytest.raises(DeclarationError, match=culprit):
        App(components=[declare(name, annotations)])


@pytest.mark.parametrize(("kind", "rule"), [(int, "cascade"), (Entity, "explode")])
def test_on_despawn_needs_a_reference_and_a_known_rule(kind, rule):
    with pytest.raises(DeclarationError, match="on_despawn"):
        App(components=[declare("Link", {"to": kind}, to=field(on_despawn=rule))])


def test_the_longest_names_allowed_work_on_both_databases(target):
    fields = {"f" * 54 + end: Entity | None for end in "ab"}
    first, second = (declare("T" + "t" * 53 + end, fields) for end in "ab")
    with App(components=[first, second]).open(target) as world:
        other = world.spawn()
        entity = world.spawn(first(other, None), second(None, other))
        world.step()
        world.despawn(other)
        assert world.get(entity, second) == second(None, None)
        assert world.at(0).get(entity, first) == first(other, None)


def test_two_types_cannot_share_a_table():
    with pytest.raises(DeclarationError, match="position"):
        App(components=[Position, declare("Position", {"z": int})])


def test_a_resource_is_one_saved_and_recorded_value(target):
    with App(resources=[Wind()]).open(target) as world:
        world.step()
        world.set_resource(Wind(2))
        world.set_resource(Wind(3))
        assert list(world.sql("SELECT speed FROM wind")) == [(3.0,)]
    with App(resources=[Wind()]).open(target) as world:
        assert (world.at(0).resource(Wind), world.resource(Wind)) == (Wind(1.0), Wind(3.0))
        assert len(world) == 0


def test_a_resource_that_was_never_set_is_not_found(target):
    with App().open(target) as world:
        with pytest.raises(NotFound, match="Wind"):
            world.resource(Wind)
        world.set_resource(Wind(4))
        assert world.resource(Wind) == Wind(4.0)


def test_components_and_resources_are_not_interchangeable():
    with App(resources=[Wind()]).open() as world:
        for call in (
            lambda: world.spawn(Wind()),
            lambda: world.set_resource(Position()),
            lambda: world.resource(Position),
            lambda: world.query(Wind).count(),
        ):
            with pytest.raises((DeclarationError, InvalidValue), match="resource"):
                call()


def test_archetypes_nest_and_later_components_win():
    unit = Archetype(Position(1, 1), Sample(items=[1]))
    statue = Archetype(unit, Frozen(), Position(2, 2))
    with App().open() as world:
        plain, moved = world.spawn(statue), world.spawn(statue, Position(3, 3))
        overridden = world.spawn(Position(4, 4), unit)
        positions = [world.get(entity, Position).x for entity in (plain, moved, overridden)]
        assert positions == [2, 3, 1]
        assert world.has(plain, Frozen) and world.get(moved, Sample).items == [1]


def test_an_archetype_takes_only_components():
    with pytest.raises((DeclarationError, InvalidValue), match="Position"):
        Archetype(Position)
