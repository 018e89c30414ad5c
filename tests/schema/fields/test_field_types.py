"""Fields that hold flags, literals, dates, datetimes and UUIDs."""

import sqlite3
from dataclasses import make_dataclass
from datetime import UTC, date, datetime
from enum import Flag, IntFlag, StrEnum
from itertools import product
from typing import Literal
from uuid import UUID

import pandas
import psycopg
import pytest
import sqlalchemy as sa
from typing_extensions import TypeAliasType
from voyage import Papers, Rig, Sea, app

from entitydb import (
    App,
    Commands,
    CompileError,
    DeclarationError,
    Entity,
    InvalidValue,
    TickError,
    Vec2,
    World,
    component,
    enum_component,
    system,
)

NOON = datetime(2000, 1, 1, 12)
SERIAL = UUID("0a000000-0000-0000-0000-00000000000f")


class Level(IntFlag):
    LOW = 1
    HIGH = 8


@component
class Pair:
    days: tuple[date, date | None]
    times: tuple[datetime, datetime]
    ids: tuple[UUID, UUID]
    rigs: tuple[Rig, Rig | None]
    level: Level


@component
class Answers:
    tests: tuple[(bool,) * 22]
    day: date
    time: datetime
    serial: UUID
    rig: Rig
    level: Level
    number: int
    name: str | None


def answers(p):
    (a, b), (s, t), (u, v), (f, g) = p.days, p.times, p.ids, p.rigs
    tests = (
        *(a == b, a != b, b is not None and a < b, bool(b), a >= date(1000, 1, 1), a == s),
        *(s < t, s == t, s <= NOON, s in (NOON, t), u < v, u == v, u > SERIAL, u == a),
        *(f == g, f is Rig.SAIL, bool(g), Rig.MANUAL in f, f in (Rig.OARS, Rig.SAIL | Rig.STEAM)),
        *(g is not None and g in f, p.level > 1, p.level == f),
    )
    rig = ~f ^ g if g is not None else Rig(f.value // 2) | Rig.STEAM
    number = f.value + p.level
    return Answers(
        tests, b or a, max(s, t, NOON), min(u, v), rig, ~p.level & Level(9), number, f.name
    )


@system
def compare(me: Entity, pair: Pair, cmd: Commands):
    cmd.add(me, answers(pair))


def test_they_compare_in_systems_as_in_python(target):
    days = [date.min, date(999, 12, 31), date(2024, 2, 29), date.max]
    times = [datetime.min, NOON, NOON.replace(microsecond=100000), datetime.max]
    ids = [UUID(int=0), UUID(int=9 << 120), SERIAL, UUID(int=2**128 - 1)]
    rigs = [Rig(0), Rig.MANUAL, Rig(5), Rig.SAIL]
    pairs = [
        Pair(
            (days[i], [*days, None][j]),
            (times[i], times[j % 4]),
            (ids[i], ids[j % 4]),
            (rigs[i], [*rigs, None][j]),
            Level((0, 1, 8, 9)[i]),
        )
        for i, j in product(range(4), range(5))
    ]
    with App([compare]).open(target) as world:
        world.spawn_many(pairs)
        world.step()
        assert list(world.query(Pair, Answers)) == [(pair, answers(pair)) for pair in pairs]
        ordered = world.query(Pair).order_by(lambda p: (p.ids[1], p.times[0]))
        assert [p for (p,) in ordered] == sorted(pairs, key=lambda p: (p.ids[1], p.times[0]))


def test_a_client_sees_its_databases_usual_form(target, client):
    with app.open(target) as world:
        world.add(1, Papers(SERIAL, date(850, 3, 1), NOON, Rig(5), "tea", 2))
    with client(target) as db:
        row = db.execute("SELECT * FROM papers WHERE game_object_id = 1").fetchone()[1:]
        textual = (SERIAL, date(850, 3, 1), NOON)
        if isinstance(db, sqlite3.Connection):
            textual = str(SERIAL), "0850-03-01", "2000-01-01 12:00:00"
        assert row == (*textual, 5, "tea", 2)


def test_no_client_can_break_their_rules(target, client):
    app.open(target).close()
    bad = {
        "serial": ["'a'", f"'{SERIAL}0'"],
        "built": ["'2023-02-29'", "'0000-01-01'", "'10000-01-01'", "'infinity'"],
        "seen": ["'2023-01-01 25:00:00'", "'-infinity'", "'noon'"],
        "rig": ["8", "-1"],
        "trade": ["'Tea'"],
        "masts": ["4"],
    }
    with client(target) as db:
        if isinstance(db, sqlite3.Connection):  # a second spelling would not compare as equal
            bad["serial"] += [f"'{SERIAL.hex}'", f"upper('{SERIAL}')"]
            bad["built"] += ["'2023-01-01 00:00:00'", "'now'", "2460000"]
            bad["seen"] += [f"'2000-01-01{rest}'" for rest in ("", "T12:00:00", " 24:00:00")]
            bad["seen"] += [f"'{NOON}{rest}'" for rest in (".000000", ".5", "Z", ".123456 ")]
        for name, value in ((key, item) for key in bad for item in bad[key]):
            with pytest.raises((sqlite3.Error, psycopg.Error)):
                db.execute(f"UPDATE papers SET {name} = {value}")
                pytest.fail(f"{name} took {value}")
        db.execute("UPDATE papers SET built = CURRENT_DATE, seen = '2000-01-01 12:00:00.000001'")
    with World.open(target) as world:
        assert world.get(1, "papers").seen == NOON.replace(microsecond=1)


def test_sql_takes_and_gives_pythons_values(target):
    papers = Papers(SERIAL, date(850, 3, 1), NOON, Rig(5))
    with app.open(target) as world:
        world.add(1, papers)
        wanted = [(SERIAL, papers.built, NOON)]
        test = "serial = :u AND built = :d AND seen = :t AND rig = :r"
        text = f"SELECT serial, built, seen FROM papers WHERE {test}"
        assert list(world.sql(text, u=SERIAL, d=papers.built, t=NOON, r=Rig(5))) == wanted
        c = world.table(Papers).c
        core = sa.select(c.serial, c.built, c.seen).where(c.serial == SERIAL, c.rig == Rig(5))
        assert list(world.sql(core.where(c.seen == NOON, c.built < date(851, 1, 1)))) == wanted


def test_a_python_system_writes_back_only_what_it_changed(target):
    @system(python=True)
    def stamp(sea: Sea, world: World):
        world.set_resource(Sea(today=date.max))

    with App([stamp]).open(target) as world:
        world.step()
        assert world.resource(Sea).today == date.max


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("serial", str(SERIAL), "must be UUID"),
        ("built", NOON, "must be date"),
        ("seen", date.min, "must be datetime"),
        ("seen", NOON.replace(tzinfo=UTC), r"astimezone\(UTC\).replace\(tzinfo=None\)"),
        ("seen", pandas.Timestamp(1), "has nanoseconds"),
        ("rig", 1, "must be a member of Rig"),
        ("rig", Level.LOW, "must be a member of Rig"),
        ("trade", "coal", "must be one of fish, tea, =wool"),
        ("masts", 4, "must be one of 1, 2, 3"),
    ],
)
def test_a_bad_value_is_named(name, value, message):
    with App().open(":memory:") as world, pytest.raises(InvalidValue, match=f"{name}.*{message}"):
        world.spawn_many([Papers(**{"serial": SERIAL, name: value})])


def assign(papers: Papers):
    papers.masts = 1 + papers.rig.value


def overwritten(me: Entity, papers: Papers, cmd: Commands):
    cmd.add(me, Papers(SERIAL, trade=papers.trade + "y"))
    cmd.add(me, papers)


@pytest.mark.parametrize("rule", [assign, overwritten])
def test_a_system_cannot_store_what_a_literal_lacks(rule, python):
    with App([system(rule)]).open(":memory:", python=python) as world:
        world.spawn(Papers(SERIAL, rig=Rig(7)))
        with pytest.raises(TickError, match="must be one of"):
            world.step()


def test_a_failure_shows_them_even_where_one_is_none(target):
    @system
    def check(papers: Papers):
        if papers.masts:
            raise ValueError(f"{papers.built} {papers.serial} {papers.seen}")

    with App([check]).open(target) as world:
        world.spawn(Papers(SERIAL))
        with pytest.raises(TickError, match=f"1850-03-01 {SERIAL} None"):
            world.step()


def test_arithmetic_on_dates_is_refused_and_runs_as_python():
    def age(papers: Papers):
        papers.built += papers.built - date(1850, 2, 28)

    with pytest.raises(CompileError, match=r"only be copied and compared.*python=True"):
        App([system(age)])
    with App([system(python=True)(age)]).open(":memory:") as world:
        world.spawn(Papers(SERIAL))
        world.step()
        assert world.get(1, Papers).built == date(1850, 3, 2)


def test_aliases_stand_for_these_types():
    tone, point = TypeAliasType("tone", Literal["a", "b"]), TypeAliasType("point", Vec2)
    fields = {"tone": Literal[tone, "c", None], "ends": tuple[point, point | None]}
    mark = component(make_dataclass("Mark", fields.items()))
    with App().open(":memory:") as world:
        world.spawn_many(
            [mark(StrEnum("Tone", ["B"]).B, ((1, 2), None)), mark(None, ((1, 2), (3, 4)))]
        )
        assert [(m.tone, m.ends[1]) for (m,) in world.query(mark)] == [("b", None), (None, (3, 4))]


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (Literal["a", 1], "only printable text, or only 64-bit ints"),
        (Literal[True], "only printable text"),
        (Flag("Wide", {"A": 1, "B": 6}), "a member for each bit"),
        (Flag("Huge", {"A": 2**63}), r"from 1 to 2\*\*62"),
    ],
)
def test_a_type_with_no_column_is_refused(annotation, message):
    with pytest.raises(DeclarationError, match=message):
        component(make_dataclass("Bad", [("v", annotation)]))


def test_a_flag_is_no_state_machine():
    with pytest.raises(DeclarationError, match="Make it a field"):
        enum_component(Flag("Modes", "A B"))
