"""The checksum follows a fixed encoding, and tells apart exactly the worlds that differ."""

import enum
import hashlib

import pytest

from entitydb import App, Entity, World, component, enum_component, event, resource, system


@enum_component
class Mood(enum.Enum):
    CALM = 1
    CROSS = 2


@component
class Sample:
    whole: int
    real: float
    flag: bool
    text: str
    blob: bytes
    mood: Mood
    link: Entity | None
    maybe: bool | None
    items: list
    pairs: dict


@component
class Marked:
    pass


@component
class Size:
    value: float = 1.0


@resource
class Weather:
    wind: float = 0.5


@event
class Call:
    word: str


@event
class Unheard:
    word: str


@system
def listen(call: Call, size: Size) -> None:
    size.value += 0.0


def samples(link):
    pairs = {"b": 1, "a": [None]}
    return [
        Sample(-(2**63), 0.1 + 0.2, True, 'é"\n', b"\0\xff", Mood.CALM, None, False, [1.5], pairs),
        Sample(2**63 - 1, 1e300, False, "", b"", Mood.CROSS, link, None, [], {}),
    ]


APP = App(systems=[listen], resources=[Weather()])

# Part of the save format: checksums that people have written down must stay true.
ENCODING = r"""[1,4]
{"call":["word"]}
[2,"you"]
[null,"all"]
{"game_object":[]}
[1]
[2]
{"marked":[]}
[2]
{"mood":["state"]}
[1,"CROSS"]
{"sample":["blob","flag","items","link","maybe","mood","pairs","real","text","whole"]}
[1,"00ff",true,[1.5],null,false,"CALM",{"a":[null],"b":1},0.30000000000000004,"\u00e9\"\n",-9223372036854775808]
[2,"",false,[],1,null,"CROSS",{},1e+300,"",9223372036854775807]
{"weather":["wind"]}
[0.5]
"""
PINNED = "a44bcd8a162a521edf6c83c54d2b84487984dd74a47c58295d02df1ba17dd4c2"


def test_the_checksum_is_the_hash_of_the_pinned_encoding(target):
    assert hashlib.sha256(ENCODING.encode()).hexdigest() == PINNED
    with APP.open(target) as world:
        first, second = samples(1)
        world.spawn_many([(first, Mood.CROSS), (second, Marked()), Size()])
        world.despawn(3)
        world.emit(Call("delivered"))
        world.step()
        world.emit(Call("you"), to=2)
        world.emit(Call("all"))
        world.emit(Unheard("no system handles this"))
        assert world.checksum() == PINNED
        world.step()
        assert world.at(1).checksum() == PINNED
    with World.open(target) as save:
        assert save.at(1).checksum() == PINNED


@pytest.mark.parametrize(
    "change",
    [
        lambda world: world.step(),
        lambda world: world.despawn(world.spawn()),
        lambda world: world.despawn(2),
        lambda world: world.remove(1, Marked),
        lambda world: world.add(1, Size(1.0000000000000002)),
        lambda world: (world.remove(1, Marked), world.add(2, Marked())),
        lambda world: world.set_resource(Weather(0.25)),
        lambda world: world.emit(Call("")),
    ],
    ids=["tick", "next id", "bare entity", "tag", "last bit", "owner", "resource", "event"],
)
def test_any_difference_changes_the_checksum(change):
    with APP.open() as world:
        world.spawn_many([(Size(), Marked()), ()])
        before = world.checksum()
        change(world)
        assert world.checksum() != before


def test_equal_worlds_have_one_checksum_however_they_came_about(target):
    with APP.open(target, record_every=None) as plain, APP.open(seed=8) as devious:
        plain.spawn(Size(0.0), samples(None)[0])
        plain.step()
        devious.spawn(Marked(), samples(None)[0])
        devious.emit(Call("delivered"))
        devious.step(dt=3.0)
        devious.remove(1, Marked)
        devious.add(1, Size(-0.0))
        devious.execute("UPDATE sample SET pairs = :text", text='{ "a": [null],  "b": 1 }')
        assert plain.checksum() == devious.checksum()
