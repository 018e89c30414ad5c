"""Large look-up tables. Each column of values goes to the database as one parameter.

A table is taken apart a `Level` at a time: the table, all its rows, all their items. A look-up
follows positions from one level to the next. If the table changes, the function is compiled again.
"""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, Flag
from functools import cached_property, partial
from itertools import accumulate, chain
from operator import is_
from types import MethodType
from typing import Any

from entitydb.compiler.frontend import calls
from entitydb.compiler.frontend.arithmetic import binary, compare
from entitydb.compiler.frontend.captured import MOST_INLINED, is_array, is_table
from entitydb.compiler.frontend.datamodel.sequences import sequence
from entitydb.compiler.frontend.datamodel.special import is_frozen_dataclass
from entitydb.compiler.frontend.datamodel.text import joined, of_int
from entitydb.compiler.frontend.refusals import Mistake
from entitydb.compiler.frontend.tables import keys
from entitydb.compiler.frontend.tracer import Tracer
from entitydb.compiler.frontend.values import (
    Flags,
    Instance,
    LazyMapping,
    LazySequence,
    Namespace,
    Outer,
    Record,
    Value,
)
from entitydb.compiler.ir.nodes import INT, STR, Node, Refusal, Type, type_of
from entitydb.compiler.ir.operations import Entries, Op
from entitydb.schema.components import declared
from entitydb.schema.fields.scalars import textual_kind
from entitydb.schema.fields.tree import part_names
from entitydb.schema.interop.foreign import native
from entitydb.schema.random import running_totals
from entitydb.schema.values import storable_text, whole_number

MOST_ENTRIES = 2_000_000  # at one level
_WIDEST_TUPLE = 8  # a sequence up to this long is taken apart, so that it can be unpacked
_WHAT = "An item of the table"
_PLAIN = (bool, int, float, str, bytes, type(None))
Objects = dict[int, Any]  # by position


def table(t: Tracer, source: Outer) -> Value:
    key = ("packed", source.label)
    if key not in t.captured.tables:
        t.captured.tables[key] = Level(t, {0: source.value}, lambda env: [source.get(env)])
    return t.captured.tables[key].collection(t.graph.const(0))


def of_constants(t: Tracer, items: Sequence[Value]) -> LazySequence | None:
    """Pack traced items, if they are all constants or sequences of those."""

    def held(item: Value) -> Any:
        if isinstance(item, tuple) and (kind := t.class_of(item)) in (tuple, list):
            return kind(map(held, item))
        if item is None or (isinstance(item, Node) and item.is_const and _is_plain(item)):
            return item and item.data
        raise LookupError

    key = ("constants", id(items))
    if key not in t.captured.tables:
        try:
            level = Level(t, {0: tuple(map(held, items))})
        except LookupError:
            return None
        t.captured.tables[key] = level, items  # so that its id is not given to another
    series: LazySequence = t.captured.tables[key][0].collection(t.graph.const(0))
    return series


class Level:
    """Python objects by position. `again` finds them on a later run, if they may be replaced."""

    def __init__(
        self, t: Tracer, objects: Objects, again: Callable[[Any], Iterable[Any]] | None = None
    ) -> None:
        if len(objects) > MOST_ENTRIES:
            raise Refusal(f"It has over {MOST_ENTRIES:,} items. Keep them in a component.")
        self.t, self.objects, self.again = t, objects, again
        self._made: dict[Any, Any] = {}

    def _once(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def _read(self, name: Any, make: Callable[[], dict[Any, Any]], key: Node, type: Type) -> Node:
        """Give what a dict has for a key, or None."""
        g = self.t.graph
        entries = self._once(name, lambda: Entries(make()))
        if key.is_const:
            found = entries.values.get(key.data)
            if found is None:
                return g.null(type)
            return g.const(type.enum[found] if type.enum else found)
        return g.node(Op.ITEM, type, key, data=entries)

    def _number(self, name: str, numbers: Callable[[], Iterable[int]], place: Node) -> Node:
        """Give a number that each of the objects has."""
        g = self.t.graph
        found = self._once(name, lambda: dict(zip(self.objects, numbers(), strict=False)))
        if self._once((name, "alike"), lambda: len(set(found.values())) == 1):
            return g.const(next(iter(found.values())))
        number = self._read((name, "entries"), lambda: found, place, INT)
        bounds = self._once((name, "bounds"), lambda: (min(found.values()), max(found.values())))
        return number if number.is_const else g.node(Op.RETYPE, INT, number, bounds=bounds)

    def value(self, place: Node) -> Value:
        """Give the object at a place."""
        t, g, groups = self.t, self.t.graph, self._groups
        if not groups:
            raise g.fail("the table is empty")
        if place.is_const and place.data in self.objects:
            kind = _kind(self.objects[place.data])
            return groups[kind]._alike(kind, place)
        if len(groups) == 1:
            return self._alike(next(iter(groups)), place)
        kinds = list(groups)
        which = self._number("kind", lambda: map(kinds.index, self._kinds), place)
        values = [groups[kind].value(place) for kind in kinds]
        result = values.pop()
        for number, value in enumerate(values):
            result = t.merge(compare(g, "==", which, g.const(number)), value, result)
        return result

    @cached_property
    def _kinds(self) -> list[Any]:
        by_class: dict[type, Any] = {}
        for item in self.objects.values():
            if type(item) not in by_class:
                by_class[type(item)] = _kind(item)
        return [by_class[type(item)] for item in self.objects.values()]

    @cached_property
    def _groups(self) -> dict[Any, "Level"]:
        """Split the objects into those of each kind."""
        kinds = dict.fromkeys(self._kinds)
        if len(kinds) == 1:
            return dict.fromkeys(kinds, self)
        pairs = list(zip(self.objects.items(), self._kinds, strict=True))
        return {k: Level(self.t, dict(pair for pair, own in pairs if own == k)) for k in kinds}

    def _alike(self, kind: Any, place: Node) -> Value:
        sample = next(iter(self.objects.values()))
        if sample is None:
            return None
        if isinstance(sample, Flag):
            objects = self.objects.items()
            return Flags(
                kind, self._read("bits", lambda: {n: x.value for n, x in objects}, place, INT)
            )
        if isinstance(kind, Type):
            return self._read("values", lambda: _stored(self.objects, kind), place, kind)
        if is_table(sample) or is_array(sample):
            found = self.collection(place)
            is_short = found.length.is_const and found.length.data <= _WIDEST_TUPLE
            is_sequence = isinstance(sample, tuple | list)
            if is_sequence and (is_short or hasattr(kind, "_fields")):
                return sequence(kind, (self.item(n, place) for n in range(len(sample))))
            return found
        if is_frozen_dataclass(kind) and not declared(kind):
            return Instance(kind, {name: self.attribute(place, name) for name in part_names(kind)})
        distinct = self._once("distinct", lambda: {id(x): x for x in self.objects.values()})
        if len(distinct) <= MOST_INLINED:
            return self._one_of(list(distinct.values()), place)
        if component := declared(kind):
            frozen = "It belongs to the module, not to the entity. Make a new one."
            return Record(component, partial(self.attribute, place), frozen)
        return Namespace(f"a {kind.__name__}", _Attributes(self, place))

    def _one_of(self, distinct: list[Any], place: Node) -> Value:
        t, ids = self.t, list(map(id, distinct))
        which = self._number(
            "which", lambda: (ids.index(id(x)) for x in self.objects.values()), place
        )
        result = calls.fixed(t, distinct[-1])
        for number, item in enumerate(distinct[:-1]):
            chosen = compare(t.graph, "==", which, t.graph.const(number))
            result = t.merge(chosen, calls.fixed(t, item), result)
        return result

    def attribute(self, place: Node, name: str) -> Value:
        def level() -> Level:
            owners = list(self.objects.values())
            if not all(hasattr(owner, name) for owner in owners):
                raise Mistake(f"An item of the table has no attribute {name!r}.")
            values = [getattr(owner, name) for owner in owners]
            if isinstance(values[0], MethodType):
                raise Refusal("A large table's items cannot be called on. Read their fields.")
            self.t.captured.assumptions.append(
                lambda _: _same([getattr(owner, name) for owner in owners], values)
            )
            return Level(self.t, dict(zip(self.objects, values, strict=True)))

        return self._once(("attribute", name), level).value(place)

    @cached_property
    def _contents(self) -> list[list[Any]]:
        """List the items of each object, or of a dict its values, and watch them for changes."""
        held = list(self.objects.values())
        find = self.again or (lambda _: held)
        if is_array(held[0]):
            raw = list(map(_fingerprint, held))
            self.t.captured.assumptions.append(
                lambda env: list(map(_fingerprint, find(env))) == raw
            )
            return [native(array) if array.ndim == 1 else list(array) for array in held]
        is_mapping, is_fixed = isinstance(held[0], Mapping), isinstance(held[0], tuple | frozenset)

        def flat(found: list[Any]) -> list[Any]:
            values = (each.values() for each in found) if is_mapping else ()
            return list(chain.from_iterable(chain(found, values)))

        items, sizes = flat(held), list(map(len, held))

        def unchanged(env: Any) -> bool:
            now = list(find(env))
            if is_fixed and now[0] is held[0]:
                return True
            return list(map(len, now)) == sizes and _same(flat(now), items)

        if self.again or not is_fixed:
            self.t.captured.assumptions.append(unchanged)
        return [list(each.values() if is_mapping else each) for each in held]

    @cached_property
    def _children(self) -> "Level":
        return Level(self.t, dict(enumerate(chain.from_iterable(self._contents))))

    @cached_property
    def _keys(self) -> "Level":
        """The keys of dicts, or the items of sequences and sets, placed as `_children` are."""
        children = self._children
        if not isinstance(next(iter(self.objects.values())), Mapping):
            return children
        return Level(self.t, dict(enumerate(chain.from_iterable(self.objects.values()))))

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._contents))]

    def item(self, key: Any, place: Node) -> Value:
        """Give `object[key]` for a constant key. Unlike all the items, these may have one type."""

        def level() -> Level:
            found: Objects = {}
            for (at, owner), items in zip(self.objects.items(), self._contents, strict=True):
                if isinstance(owner, Mapping):
                    found |= {at: owner[key]} if key in owner else {}
                elif -len(items) <= key < len(items):
                    found[at] = items[key]
            return Level(self.t, found)

        return self._once(("item", key), level).value(place)

    def collection(self, place: Node) -> LazySequence | LazyMapping:
        """Give the sequence, set or dict at a place."""
        g, sample = self.t.graph, next(iter(self.objects.values()))
        length = self._number("length", lambda: map(len, self._contents), place)
        start = self._number("start", lambda: self._starts, place)
        find = partial(self._find, place)

        def contains(value: Value) -> Node:
            if is_array(sample) and sample.ndim > 1:
                raise Refusal("`in` needs an array of one dimension. Use a list or a set.")
            return g.negation(g.is_none(find(value)))

        def totals(summed: bool) -> LazySequence:
            level = self._once(("totals", summed), partial(self._totals, summed))
            found: LazySequence = level.collection(place)
            return found

        def at(index: Node) -> Value:
            if index.is_const and not isinstance(sample, Mapping):
                return self.item(index.data, place)
            return self._children.value(binary(g, "+", start, index))

        def key_at(index: Node) -> Value:
            return self._keys.value(binary(g, "+", start, index))

        def value_of(key: Value, found: Node) -> Value:
            if isinstance(key, Node) and key.is_const:
                return self.item(key.data, place)
            return self._children.value(found)

        if isinstance(sample, Mapping):
            values = LazySequence(length, at, totals=totals)
            listed = LazySequence(length, key_at, contains=contains)
            return LazyMapping(length, type(sample), find, value_of, listed, values)
        if isinstance(sample, set | frozenset):
            return LazyMapping(length, type(sample), find)
        return LazySequence(length, at, type(sample), contains, totals=totals)

    def _totals(self, summed: bool) -> "Level":
        def of(weights: list[Any]) -> tuple[float, ...]:
            try:
                return tuple(running_totals(weights, len(weights), summed))
            except (TypeError, ValueError):  # it fails only where it is drawn from
                return (0.0,) * len(weights)

        return Level(self.t, dict(zip(self.objects, map(of, self._contents), strict=True)))

    def _find(self, place: Node, key: Value) -> Node:
        """Give the position among `_children` of the first key that equals a value, or None."""
        found: Node = self.t.cases(key, partial(self._find_one, place))
        return found

    def _find_one(self, place: Node, key: Value) -> Node:
        g = self.t.graph
        form, text = keys.traced(self.t, key)
        alone = len(self.objects) == 1

        def positions() -> dict[Any, int]:
            found: dict[Any, int] = {}
            owners = (at for at, own in zip(self.objects, self._contents, strict=True) for _ in own)
            for at, (position, held) in zip(owners, self._keys.objects.items(), strict=True):
                if (written := keys.written(held, form)) is not None:
                    found.setdefault(written if alone else f"{at}/{written}", position)
            return found

        if not alone:
            text = joined(g, [of_int(g, place), g.const("/"), text])
        return self._read(("keys", form), positions, text, INT.nullable)


class _Attributes(dict[str, Value]):
    """The attributes of one of many objects, each of which is packed when it is first read."""

    def __init__(self, level: Level, place: Node) -> None:
        super().__init__()
        self.level, self.place = level, place

    def __contains__(self, name: object) -> bool:
        return name != "components"

    def __missing__(self, name: str) -> Value:
        return self.level.attribute(self.place, name)


def _is_plain(constant: Node) -> bool:
    """Tell whether a constant's Python value shows its type. That of a date does not."""
    return constant.data is None or type_of(constant.data) == constant.type


def _kind(item: Any) -> Any:
    """Give the type of a single value, and the class of any other."""
    if is_array(item) or isinstance(item, Flag):
        return type(item)
    single = native(item) if getattr(item, "ndim", 0) == 0 else item
    if type(single) is bytes:
        raise Refusal("A large table cannot hold bytes. Use text.")
    if isinstance(single, Enum) or type(single) in (bool, int, float, str):
        return type_of(single)
    if isinstance(single, numbers.Number | str) or textual_kind(single):
        raise Refusal(f"A large table cannot hold a {type(item).__name__}. Use plain values.")
    return type(item)


def _stored(objects: Objects, type: Type) -> dict[int, Any]:
    if type.enum:
        return {place: member.name for place, member in objects.items()}
    values = {place: native(value) for place, value in objects.items()}
    for value in values.values():
        if value != value:
            raise Refusal(f"{_WHAT} is NaN, which has no meaning in SQL. Use None.")
        if type in (INT, STR):
            (whole_number if type == INT else storable_text)(value, _WHAT)
    return values


def _same(now: list[Any], before: list[Any]) -> bool:
    if all(map(is_, now, before)):
        return True
    pairs = zip(now, before, strict=True)
    return all(a is b or (type(a) is type(b) in _PLAIN and a == b) for a, b in pairs)


def _fingerprint(array: Any) -> tuple[Any, ...]:
    return array.shape, array.dtype, array.tobytes()
