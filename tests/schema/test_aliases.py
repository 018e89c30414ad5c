"""Aliases, Annotated and Final mean the type that they stand for, on every Python."""

import sys
import textwrap
from typing import Annotated, ClassVar, Final, NewType, TypeVar, TypeVarTuple

import pytest
from typing_extensions import TypeAliasType

from entitydb import (
    App,
    CompileError,
    DeclarationError,
    Entity,
    Query,
    Removed,
    component,
    provider,
    system,
)

T, U, Ts = TypeVar("T"), TypeVar("U"), TypeVarTuple("Ts")
Metres = TypeAliasType("Metres", float)
Depth = TypeAliasType("Depth", Annotated[Metres, "below the surface"])
Maybe = TypeAliasType("Maybe", T | None, type_params=(T,))
Rows = TypeAliasType("Rows", Query[Entity, *Ts], type_params=(Ts,))
Swapped = TypeAliasType("Swapped", Query[U, T], type_params=(T, U))
Place = TypeAliasType("Place", "Position")
Json = TypeAliasType("Json", "list[Json]")
Loop = TypeAliasType("Loop", "Loop | None")
Lost = TypeAliasType("Lost", "Nowhere")  # noqa: F821


@component
class Position:
    x: Metres = 0.0


@component
class Seen:
    n: int = 0


def run(source):
    """Run code that an older Python could not parse."""
    names = {"__name__": __name__, **globals()}
    exec(textwrap.dedent(source), names)
    return names


def stored_as(annotation):
    cls = component(type("Thing", (), {"__annotations__": {"value": annotation}}))
    return cls.__entitydb__.columns[0].type_name


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (Metres, "float"),
        (Depth, "float"),
        (Final[Depth], "float"),
        (Annotated[Final[int], 1], "int"),
        (Metres | None, "float | None"),
        (Maybe[Depth], "float | None"),
        (Maybe[Maybe[Entity]] | None, "Entity | None"),
        (NewType("Height", Metres), "float"),
        (Json, "list"),
    ],
)
def test_a_field_is_stored_as_what_its_alias_stands_for(annotation, expected):
    assert stored_as(annotation) == expected


def test_an_alias_of_what_cannot_be_stored_is_refused():
    for annotation in (Loop, Maybe, Maybe[set], Metres | str):
        with pytest.raises(DeclarationError, match="cannot be stored"):
            stored_as(annotation)
    with pytest.raises(DeclarationError, match=r"Lost: .*Nowhere"):
        stored_as(Lost)


def test_systems_and_queries_take_aliases(python):
    @provider
    def watch(pos: Place) -> TypeAliasType("Result", Seen):
        return Seen()

    @system(having=[Place])
    def look(seen: Seen, pos: Maybe[Place], a: Rows[Place], b: Swapped[Seen, Place]) -> None:
        seen.n = a.count() + sum(int(other.x) for other, _ in b)

    @system
    def mourn(lost: Removed[Place], seen: Annotated[Seen, "all"]) -> None:
        seen.n = -1

    with App([watch, look, mourn]).open(python=python) as world:
        first, _ = world.spawn_many([Position(10), Position(20)])
        world.step()
        assert list(world.query(Maybe[Seen], Place).limit(1)) == [(Seen(21), Position(10))]
        assert world.get(first, Place) == world[first][Place] == Position(10)


def test_a_class_may_name_itself_in_a_constant():
    @component
    class Point:
        ORIGIN: "ClassVar[Point]"
        x: int = 0

    assert Point.__entitydb__.names == ("x",)


if sys.version_info >= (3, 12):

    def test_the_type_statement():
        names = run("""
            type Length = float
            type Optional[T] = T | None
            type Others[*Ts] = Query[*Ts]
            type Late = Body

            @component
            class Body:
                size: Length = 1.0
                reach: Optional[Length] = None

            @system(python=True)
            def grow(body: Late, others: Others[Late, Optional[Seen]]) -> None:
                body.reach = sum(other.size for other, _ in others)
        """)
        with App([names["grow"]]).open() as world:
            world.spawn_many([names["Body"](2), names["Body"](3)])
            world.step()
            assert [body.reach for (body,) in world.query(names["Late"])] == [3.0, 2.0]


if sys.version_info >= (3, 14):

    def test_deferred_annotations():
        names = run("""
            type Number[T = float] = T

            @component
            class Body:
                UNIT: ClassVar[Body]
                CHECKED: ClassVar[OnlyForTypeCheckers]
                size: Number = 1.0
        """)
        assert [c.type_name for c in names["Body"].__entitydb__.columns] == ["float"]
        with pytest.raises(DeclarationError, match="'Later' is not defined"):
            run("@component\nclass Body:\n    size: Later")
        with pytest.raises(DeclarationError, match="'Later' is not defined"):
            run("@system\ndef grow(body: Later) -> None: ...")


@pytest.mark.parametrize(
    "body",
    [
        "pos = Position()",
        "pos = Position(); print(pos)",
        "a, pos = 1, Position()",
        "pos, a = divmod(1, 2)",
        "del pos",
        "for pos in (): pass",
        "print(pos := 1)",
        "[pos := a for a in ()]",
        "f = lambda: pos; pos = 1",
        "f = lambda: pos; del pos",
        "def inner():\n        nonlocal pos\n        pos = 1",
        "a = [pos for pos in ()]; pos = 1",
        "pos = 1; a = [pos for pos in ()]",
        "pos = [pos for pos in ()]",
        "pos = [pos for pos in ()][0]",
    ],
)
def test_rebinding_a_parameter_is_refused(body):
    with pytest.raises(CompileError, match="rebinds its parameter 'pos'"):
        run(f"@system\ndef move(pos: Position) -> None:\n    {body}")


@pytest.mark.parametrize(
    "body",
    [
        "pos.x = len([pos for pos in (1, 2)])",
        "a = [pos for pos in (1, 2)]; pos.x = len(a)",
        "a = {b: pos for b, pos in ['ab', 'cd']}; pos.x = len(a)",
        "b, a = 1, [pos for pos in (1, 2)]; pos.x = len(a)",
        "pos.x = len([lambda: pos for pos in (1, 2)])",
        "pos.x = len([[pos for pos in b] for b in ('a', 'b')])",
        "pos.x = sum(pos for pos in (1, 1))",
        "def inner(pos):\n        pos = 2\n        return pos\n    pos.x = inner(0)",
    ],
)
def test_an_inner_variable_may_have_a_parameters_name(body):
    pos = Position()
    run(f"@system\ndef move(pos: Position) -> None:\n    {body}")["move"](pos)
    assert pos.x == 2
