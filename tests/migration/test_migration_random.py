"""Random worlds go through random safe changes, and lose nothing."""

import enum
from dataclasses import dataclass, replace

from hypothesis import given, settings
from hypothesis import strategies as st

from entitydb import App, Entity, component, field
from migrating import declare

VALUES = {
    "int": st.integers(-(2**53), 2**53),
    "float": st.floats(allow_nan=False, allow_infinity=False),
    "bool": st.booleans(),
    "str": st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=4),
    "bytes": st.binary(max_size=3),
    "list": st.lists(st.integers(0, 9), max_size=2),
    "enum": st.sampled_from("AB"),
}
TYPES = {kind.__name__: kind for kind in (int, float, bool, str, bytes, list)}


@dataclass(frozen=True)
class Spec:
    """A field. Its names are its history, the present one last."""

    names: tuple
    kind: str
    default: object
    optional: bool = False
    index: bool = False
    members: str = "AB"

    def values(self):
        plain = st.sampled_from(self.members) if self.kind == "enum" else VALUES[self.kind]
        return st.none() | plain if self.optional else plain


class Version:
    """One version of a type. The model knows a field by its first name, and a member by name."""

    def __init__(self, titles, specs):
        self.titles, self.specs = titles, specs
        self.enums = {
            s.names: enum.Enum("Kind", list(s.members)) for s in specs if s.kind == "enum"
        }
        fields = {spec.names[-1]: self._field(spec) for spec in specs}
        self.cls = declare(titles[-1], component(renamed_from=titles[:-1]), **fields)

    def _field(self, spec):
        kind = self.enums.get(spec.names) or TYPES[spec.kind]
        default = self._value(spec, spec.default)
        how = {"default_factory": default.copy} if type(default) is list else {"default": default}
        made = field(index=spec.index, renamed_from=spec.names[:-1], **how)
        return kind | None if spec.optional else kind, made

    def _value(self, spec, value):
        return self.enums[spec.names][value] if spec.kind == "enum" and value else value

    def make(self, row):
        values = {s.names[-1]: self._value(s, row.get(s.names[0], s.default)) for s in self.specs}
        return self.cls(**values)


def new_field(draw, name):
    kind = draw(st.sampled_from(sorted(VALUES)))
    return Spec((name,), kind, draw(VALUES[kind]), optional=draw(st.booleans()))


def changed(draw, spec):
    changes = {
        "names": (*spec.names, f"{spec.names[-1]}r"),
        "kind": "float" if spec.kind == "int" else spec.kind,
        "optional": True,
        "index": not spec.index and spec.kind != "list",
        "members": chr(ord("A") + len(spec.members)) + spec.members,
    }
    return replace(
        spec, **{key: changes[key] for key in draw(st.sets(st.sampled_from(sorted(changes))))}
    )


def play(draw, world, version, model):
    for _ in range(draw(st.integers(1, 3))):
        now = model[world.tick]
        for entity in draw(
            st.lists(st.sampled_from([None, *now]), min_size=1, max_size=3, unique=True)
        ):
            row = {spec.names[0]: draw(spec.values()) for spec in version.specs}
            if entity is None:
                now[world.spawn(version.make(row))] = row
            elif draw(st.booleans()):
                world.add(entity, version.make(row))
                now[entity] = row
            else:
                world.despawn(entity)
                del now[entity]
        world.step()
        model[world.tick] = dict(now)


@settings(max_examples=5)
@given(st.data())
def test_random_safe_changes_lose_nothing(new_target, data):
    draw, target, model = data.draw, new_target(), {0: {}}
    every = draw(st.sampled_from([1, 3, None]))
    version = Version(("Thing",), [new_field(draw, name) for name in "abc"])
    for number in range(3):
        with App(components=[version.cls]).open(target, record_every=every) as world:
            play(draw, world, version, model)
            for (tick,) in list(world.sql("SELECT tick FROM tick_history")):
                expected = {entity: version.make(row) for entity, row in model[tick].items()}
                assert dict(world.at(tick).query(Entity, version.cls)) == expected
        specs = [changed(draw, spec) for spec in version.specs] + [new_field(draw, f"n{number}")]
        titles = version.titles + (f"Thing{number}",) * draw(st.booleans())
        version = Version(titles, draw(st.permutations(specs)))
