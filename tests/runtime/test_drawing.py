"""Render systems draw any recorded tick on any canvas, and cannot write."""

import math

import pytest

from entitydb import (
    App,
    Canvas,
    Commands,
    DeclarationError,
    Entity,
    InvalidValue,
    Query,
    Random,
    ReadOnlyError,
    Tick,
    World,
    component,
    system,
)
from entitydb.pictures import picture
from test_examples import EXAMPLES, played

WHITE, BLACK, RED = (255, 255, 255), (0, 0, 0), (255, 0, 0)


@component
class Position:
    x: float


@component
class Hidden:
    pass


@system
def move(pos: Position) -> None:
    pos.x += 1


@system(without=[Hidden])
def draw_dot(me: Entity, pos: Position, others: Query[Position], tick: Tick, canvas: Canvas):
    canvas.text(pos.x, tick.number, f"{me} and {others.count()} more")


class Log(list):
    """A user's own surface, which lists its calls."""

    def __getattr__(self, shape):
        return lambda *arguments, **_: self.append((shape, *arguments))


def drawn(world):
    world.draw(log := Log())
    return log


def test_a_render_system_draws_its_join_at_the_present_or_a_past_tick(target):
    with App([draw_dot, move]).open(target) as world:
        world.spawn_many([Position(0), (Position(5), Hidden()), Position(9)])
        world.step(3)
        world.despawn(1)
        before = world.checksum()
        assert drawn(world) == [("text", 12, 3, "3 and 1 more")]
        assert drawn(world.at(1)) == [
            ("text", 1, 1, "1 and 2 more"),
            ("text", 10, 1, "3 and 2 more"),
        ]
        assert world.checksum() == before
        assert [drawn(tick) for tick in world.replay(1, 1)] == [drawn(world.at(1))]


def test_random_draws_belong_to_the_tick_drawn():
    @system
    def sparkle(pos: Position, rng: Random, canvas: Canvas):
        canvas.circle(rng.random(), 0, 1)

    with App([sparkle]).open() as world:
        world.spawn(Position(0))
        first = drawn(world)
        world.step()
        assert drawn(world.at(0)) == first != drawn(world)


def assigns(pos: Position, canvas: Canvas):
    pos.x = 7


def spawns(world: World, canvas: Canvas):
    world.spawn(Position(7))


@pytest.mark.parametrize("function", [assigns, spawns])
def test_a_render_system_cannot_write_and_step_never_runs_it(function):
    with App([system(function)]).open() as world:
        world.spawn(Position(0))
        world.step()
        with pytest.raises(ReadOnlyError):
            drawn(world)
        assert list(world.query(Position)) == [(Position(0),)]


def test_a_render_system_takes_no_commands():
    def commands(cmd: Commands, canvas: Canvas): ...

    with pytest.raises(DeclarationError, match="only reads"):
        system(commands)


def painted(draw, extent=(0, 0, 100, 100), size=100):
    @system
    def paint(canvas: Canvas):
        draw(canvas)
        if extent:
            canvas.extent(*extent)

    with App([paint]).open() as world:
        return picture(world, size)


def ink(image):
    """Give the box around all that is darker than mid-grey."""
    return image.convert("L").point(lambda value: 255 * (value < 128)).getbbox()


@pytest.mark.parametrize(
    ("draw", "box"),
    [
        (lambda c: c.circle(30, 60, 10), (20, 50, 40, 70)),
        (lambda c: c.rectangle(30, 60, 20, 10), (20, 55, 40, 65)),
        (lambda c: c.rectangle(30, 60, 20, 10, rotation=math.pi / 2), (25, 50, 35, 70)),
        (lambda c: c.line(10, 20, 10, 50, width=4), (8, 20, 12, 50)),
        (
            lambda c: c.polygon(50, 50, [(0, 0), (30, 0), (30, 9), (0, 9)], rotation=math.pi / 2),
            (41, 50, 50, 80),
        ),
        (lambda c: c.line(-1e12, 50, 1e12, 50, width=10), (0, 45, 100, 55)),
        (lambda c: c.circle(50, 1e9 + 70, 1e9), (0, 70, 100, 100)),
        (lambda c: (c.circle(1e300, 0, 1), c.text(1e300, 0, "far"), c.circle(5, 5, -1)), None),
    ],
)
def test_shapes_land_where_they_are_put(draw, box):
    assert ink(painted(draw)) == (box and pytest.approx(box, abs=1))


def test_text_is_centred_and_turns():
    left, top, right, bottom = ink(painted(lambda c: c.text(50, 30, "HHHH", size=20)))
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx((50, 30), abs=2)
    turned = painted(lambda c: c.text(50, 50, "H     ", size=20, rotation=math.pi / 2))
    assert ink(turned)[3] < 50  # the start of the line swings to the top
    assert painted(lambda c: c.text(50, 50, "H", size=1e9)).size == (100, 100)


def test_edges_are_smooth_and_later_shapes_blend_over_earlier_ones():
    assert len(painted(lambda c: c.circle(50, 50, 30)).getcolors()) > 5

    def draw(canvas):
        canvas.circle(50, 50, 20, color="Red")
        canvas.rectangle(75, 50, 50, 100, color="#00000080")

    image = painted(draw)
    row = [image.getpixel((x, 50)) for x in (10, 40, 60, 90)]
    assert row == [WHITE, RED, (127, 0, 0), (127, 127, 127)]


def test_the_extent_shapes_the_picture_and_without_one_all_is_in_view():
    assert painted(lambda c: None, (-5, -5, 40, 20)).size == (100, 50)
    assert painted(lambda c: None, None).getcolors() == [(100 * 100, WHITE)]
    assert painted(lambda c: c.circle(-900, 4000, 2), None).getpixel((50, 50)) == BLACK


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda c: c.circle(0, 0, 1, color="reddish"), "'reddish' is not a colour"),
        (lambda c: c.circle(0, 0, 1, color="#12345"), "#rrggbb"),
        (lambda c: c.circle(0, 0, 1, color=[1, 2, 3]), "not a colour"),
        (lambda c: c.circle(math.nan, 0, 1), "x of a circle must be finite"),
        (lambda c: c.line(0, 0, None, 1), "x2 of a line"),
        (lambda c: c.polygon(0, 0, [1, 2, 3]), "pairs"),
        (lambda c: c.extent(0, 0, 0, 5), "above 0"),
    ],
)
def test_a_bad_shape_is_named(draw, message):
    with pytest.raises(InvalidValue, match=message):
        painted(draw)


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_every_example_draws_a_picture_that_changes(name):
    with played(name, ":memory:", python=True) as world:
        first, last = picture(world.at(0), 160), picture(world, 160)
    assert len(last.getcolors(160 * 160)) > 10
    assert first.tobytes() != last.tobytes()
