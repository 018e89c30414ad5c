"""Fields become values and come apart again, and the further types change, in history too."""

from dataclasses import field as plain_field
from dataclasses import make_dataclass
from datetime import date, datetime
from enum import Flag
from typing import Literal
from uuid import UUID

import pytest

from entitydb import App, Entity, SchemaError, Vec2, component, field
from entitydb.migration.drafting import write_revision
from entitydb.schema.components import table_of
from migrating import declare, refusal, revise, rows


def played(target, first, second):
    """Make a save whose entity 1 has one value at tick 0 and another at tick 1."""
    with App(components=[type(first)]).open(target) as world:
        world.spawn(first)
        world.step()
        world.add(1, second)


def both(target, cls, folder=None):
    with App(components=[cls], migrations=folder).open(target) as world:
        return [tuple(vars(world.at(tick).get(1, cls)).values()) for tick in (0, 1)]


def drafted(target, cls, folder):
    write_revision(target, [table_of(cls)], folder, "change")
    return both(target, cls, folder)


def value(**parts):
    specs = [(n, *p) if isinstance(p, tuple) else (n, p) for n, p in parts.items()]
    return make_dataclass("Value", specs, frozen=True)


def test_two_fields_become_one_vec2_and_back(target):
    flat = declare("Body", component(space=("x", "y")), x=int, y=float)
    played(target, flat(x=1, y=2), flat(x=3, y=4))
    assert "renamed_from=(...)" in refusal(App(components=[declare("Body", at=Vec2)]), target)

    joined = declare("Body", component(space="at"), at=(Vec2, field(renamed_from=("x", "y"))))
    assert both(target, joined) == [(Vec2(1, 2),), (Vec2(3, 4),)]
    with App(components=[joined]).open(target) as world:
        assert rows(world, "SELECT at_x, at_y FROM body_history") == [(1, 2), (3, 4)]
        assert world.at(0).query(Entity, joined).within(Vec2(1, 2), 0).count() == 1

    assert 'renamed_from="at"' in refusal(App(components=[declare("Body", to=Vec2)]), target)
    assert both(target, declare("Body", to=(Vec2, field(renamed_from="at"))))[0] == ((1, 2),)
    x, y = (field(renamed_from=name) for name in ("to.x", "to_y"))
    assert both(target, declare("Body", x=(float, x), y=(float, y))) == [(1, 2), (3, 4)]


def test_columns_that_keep_their_names_need_no_hint(sqlite_target):
    target, flat = sqlite_target(), declare("Body", at_x=float | None, at_y=float | None)
    played(target, flat(at_x=None, at_y=None), flat(at_x=3, at_y=4))
    assert both(target, declare("Body", at=Vec2 | None)) == [(None,), ((3, 4),)]
    assert both(target, flat) == [(None, None), (3, 4)]


def test_parts_that_were_none_apart_cannot_be_none_together(target):
    flat = declare("Body", at_x=float | None, at_y=float | None)
    played(target, flat(at_x=1, at_y=None), flat(at_x=3, at_y=4))
    message = refusal(App(components=[declare("Body", at=Vec2 | None)]), target)
    assert "body.at_y must be set with the rest" in message
    assert "0 of its rows now and 1 in history" in message


def test_a_value_gains_and_loses_parts(target, tmp_path):
    small = value(hp=int)
    old = declare("Hero", stats=small | None)
    played(target, old(stats=None), old(stats=small(5)))
    unfilled = declare("Hero", stats=(value(hp=int, luck=int) | None, None))
    assert "stats_luck is new and has no default" in refusal(App(components=[unfilled]), target)

    large = value(luck=(int, 2), hp=(int, 0), home=(Vec2, plain_field(default=Vec2(1, 2))))
    new = declare("Hero", stats=large | None, at=(Vec2, Vec2(7, 8)))
    assert both(target, new) == [(None, (7, 8)), (large(2, 5), (7, 8))]
    assert drafted(target, old, tmp_path / "revisions") == [(None,), (small(5),)]


def test_a_new_part_keeps_its_default_beside_a_drafted_revision(sqlite_target, tmp_path):
    target, small, large = sqlite_target(), value(hp=int), value(hp=int, luck=(int, 2))
    old = declare("Hero", stats=small | None, age=int)
    played(target, old(stats=None, age=1), old(stats=small(5), age=2))
    new = declare("Hero", stats=large | None)
    assert drafted(target, new, tmp_path / "revisions") == [(None,), (large(5, 2),)]


def test_any_text_can_be_a_literal(target):
    words = ("50%", "it's", ":x", "a\\b", "", "{0}", "%(n)s")
    old = declare("Sign", word=(Literal[words], words[0]))
    played(target, old(word=words[1]), old(word=words[3]))
    new = declare("Sign", word=(Literal[words[1:]], words[2]), other=(Literal[words], words[-1]))
    assert both(target, new) == [(words[1], words[-1]), (words[3], words[-1])]


def test_revisions_take_a_value_whole_or_by_the_column(sqlite_target, tmp_path):
    target, old = sqlite_target(), declare("Body", at=Vec2, vel=Vec2, size=int)
    played(target, old(at=(1, 2), vel=(0, 0), size=3), old(at=(3, 4), vel=(0, 0), size=5))
    new = declare("Spot", to=Vec2, size=tuple[int, int])
    whole = revise(tmp_path / "bad", "ops.fill_field('body', 'box', tuple[int, int], using='1')")
    with pytest.raises(SchemaError, match="Take each column in turn, as box_0"):
        App(migrations=whole).open(target)
    folder = revise(
        tmp_path / "revisions",
        "ops.fill_field('body', 'size_0', int, using='size')",
        "ops.fill_field('body', 'size_1', int, using='size * 2')",
        "ops.drop_field('body', 'size')",
        "ops.drop_field('body', 'vel')",
        "ops.move_fields('body', 'spot', {'at': 'to', 'size_0': 'size_0', 'size_1': 'size_1'})",
    )
    assert both(target, new, folder) == [((1, 2), (3, 6)), ((3, 4), (5, 10))]


def test_a_drafted_revision_converts_to_the_further_types(target, tmp_path):
    old = declare("Pass", day=str, at=date, code=str, tone=str, rights=int, rank=int)
    values = {"at": date(2001, 2, 3), "code": str(UUID(int=5)), "tone": "a", "rank": 1}
    played(
        target, old(day="1999-12-31", rights=3, **values), old(day="2000-01-01", rights=0, **values)
    )
    rights = Flag("Rights", "READ WRITE")
    new = declare(
        "Pass", day=date, at=datetime, code=UUID, tone=Literal["a"], rights=rights, rank=Literal[1]
    )
    rest = datetime(2001, 2, 3), UUID(int=5), "a"
    assert drafted(target, new, tmp_path / "revisions") == [
        (date(1999, 12, 31), *rest, rights(3), 1),
        (date(2000, 1, 1), *rest, rights(0), 1),
    ]


def test_flags_keep_their_meaning_when_their_bits_move(target, tmp_path):
    first = Flag("Rights", "READ WRITE")
    old = declare("Pass", rights=first)
    played(target, old(rights=first.WRITE), old(rights=first.READ))
    grown = Flag("Rights", "READ WRITE RUN")
    assert both(target, declare("Pass", rights=grown)) == [(grown.WRITE,), (grown.READ,)]
    moved = Flag("Rights", "READ LIST WRITE")
    new = declare("Pass", rights=moved)
    assert "has lost WRITE=2, which the save or its history uses" in refusal(
        App(components=[new]), target
    )
    assert drafted(target, new, tmp_path / "revisions") == [(moved.WRITE,), (moved.READ,)]


def test_a_literal_keeps_the_values_that_history_holds(sqlite_target):
    target, old = sqlite_target(), declare("Die", face=Literal[1, 2, 3], tone=Literal["a", "b"])
    played(target, old(face=3, tone="b"), old(face=1, tone="a"))
    narrow = declare("Die", face=Literal[1, 2], tone=Literal["a"])
    message = refusal(App(components=[narrow]), target)
    assert "holds numbers other than 1, 2" in message
    assert "has lost b" in message
    assert both(target, declare("Die", face=int, tone=str)) == [(3, "b"), (1, "a")]
