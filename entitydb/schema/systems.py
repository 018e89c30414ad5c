"""The decorators that make systems, and what a system's signature asks for."""

import inspect
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypedDict, Unpack, overload

from entitydb.errors import CompileError, DeclarationError, InvalidValue
from entitydb.schema.annotations import (
    annotation_name,
    caller_names,
    hints,
    split_optional,
    unaliased,
)
from entitydb.schema.canvas import Canvas
from entitydb.schema.components import Entity, Removed, declared, table_of
from entitydb.schema.interop.foreign import native
from entitydb.schema.parameters import Commands, Tick, WorldMarker
from entitydb.schema.query import Query
from entitydb.schema.random import Random
from entitydb.schema.rebinding import rebindings
from entitydb.schema.selection import Filter, Item, Selection, parse_filters, parse_item
from entitydb.schema.tables import Table, removed_table, watch_table
from entitydb.schema.values import shown, whole_number

ParameterKind = Literal[
    "component",
    "entity",
    "resource",
    "event",
    "query",
    "commands",
    "random",
    "tick",
    "world",
    "canvas",
]
Turns = Literal["random", "ordered"] | Callable[..., object]
_MARKERS: dict[Any, ParameterKind] = {
    Entity: "entity",
    Canvas: "canvas",
    Commands: "commands",
    Random: "random",
    Tick: "tick",
}


@dataclass(frozen=True)
class Parameter:
    """One parameter of a system, and what its annotation asks for."""

    name: str
    kind: ParameterKind
    table: Table | None = None
    optional: bool = False
    selection: Selection = Selection()  # of a query
    removed: Table | None = None  # the T of Removed[T]


@dataclass(frozen=True, eq=False)
class System:
    """A rule that runs each tick. Made by `@system`, `@provider` or `sql_system`."""

    name: str
    function: Callable[..., Any] | None = None
    statement: Any = None
    parameters: tuple[Parameter, ...] = ()
    selection: Selection = Selection()
    provides: Table | None = None
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    phase: str | None = None
    every: int = 1
    run_if: "System | None" = None  # the condition, whose parameters are read like a system's
    python: bool = False
    turns: Turns | None = None  # the order in which entities act, if one after another

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the plain function, as a unit test would."""
        if self.function is None:
            raise InvalidValue(f"The SQL system {self.name!r} cannot be called. List it in an App.")
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<system {self.name}>"

    def taking(self, kind: ParameterKind) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.kind == kind]

    @cached_property
    def has_entity(self) -> bool:
        return self.selection != Selection()

    @cached_property
    def renders(self) -> bool:
        return bool(self.taking("canvas"))

    @cached_property
    def event(self) -> Table | None:
        return next((parameter.table for parameter in self.taking("event")), None)

    @cached_property
    def watches(self) -> list[Table]:
        return [table for table in self.selection.tables if table.role == "watch"]

    @property
    def tables(self) -> list[Table]:
        """The types that the signature and options name."""
        found = [self.provides]
        for parameter in self.parameters:
            found += [parameter.removed, parameter.table, *parameter.selection.tables]
        found += self.run_if.tables if self.run_if else []
        return [table for table in found if table] + self.selection.tables


class Placement(TypedDict, total=False):
    """The options that say when a system runs."""

    before: object
    after: object
    phase: str
    every: int
    run_if: Callable[..., object] | None


class Options(Placement, total=False):
    """The options of `@provider`, which `@system` shares."""

    name: str
    having: Iterable[object]
    without: Iterable[object]
    any_of: Iterable[object]
    python: bool


class SystemOptions(Options, total=False):
    """The options of `@system`."""

    added: Iterable[type]
    changed: Iterable[type]
    turns: Turns | None


@overload
def system(function: Callable[..., None], /, **options: Unpack[SystemOptions]) -> System: ...
@overload
def system(**options: Unpack[SystemOptions]) -> Callable[[Callable[..., None]], System]: ...
def system(function: Any = None, /, **options: Unpack[SystemOptions]) -> Any:
    """Make a function a system. Its signature is the join that it runs on."""
    _check_options("@system", options, SystemOptions)

    def declare(function: Any) -> System:
        made = _declare(function, options)
        if result := declared(split_optional(hints(function, caller_names()).get("return"))[0]):
            raise DeclarationError(
                f"System {made.name!r} returns a {result.label}, which would be ignored. Assign "
                "to fields or use cmd.add, or make it a @provider."
            )
        return made

    return declare if function is None else declare(function)


@overload
def provider(function: Callable[..., object], /, **options: Unpack[Options]) -> System: ...
@overload
def provider(**options: Unpack[Options]) -> Callable[[Callable[..., object]], System]: ...
def provider(function: Any = None, /, **options: Unpack[Options]) -> Any:
    """Make a system that adds a function's result where it is missing or an input has changed."""
    _check_options("@provider", options, Options)

    def declare(function: Any) -> System:
        made = _declare(function, options)
        result = declared(unaliased(hints(function, caller_names()).get("return")))
        inputs = made.selection.read
        if result is None or result.role != "component" or result in inputs or not inputs:
            raise DeclarationError(
                f"The provider {made.name!r} must take components and be annotated to return "
                "another one, as in: def area(size: Size) -> Area."
            )
        if made.event or made.renders or made.taking("commands"):
            raise DeclarationError(
                f"The provider {made.name!r} takes no event, Commands or Canvas."
            )
        stale = [Filter(watch_table(made.name, table.name, "changed")) for table in inputs]
        # Losing an optional input changes the result as well.
        optional = [item.table for item in made.selection.items if item.table and item.optional]
        stale += [Filter(watch_table(made.name, table.name, "removed")) for table in optional]
        selection = made.selection.narrowed("any_of", (*stale, Filter(result, absent=True)))
        return replace(made, provides=result, selection=selection)

    return declare if function is None else declare(function)


def sql_system(name: str, statement: object, **options: Unpack[Placement]) -> System:
    """Make a system of a SQL statement. Text may use `:tick`, `:dt` and `:time`."""
    _check_options("sql_system", options, Placement)
    if not isinstance(statement, str) and not hasattr(statement, "compile"):
        raise DeclarationError(f"sql_system {name!r} needs SQL text or a Core statement.")
    return _placed(System(name, statement=statement), options)


def _check_options(what: str, options: Mapping[str, Any], known: Any) -> None:
    if unknown := set(options) - set(known.__annotations__):
        raise DeclarationError(
            f"{what} has no option {min(unknown)!r}. It takes: {', '.join(known.__annotations__)}."
        )


def _listed(value: Any) -> list[Any]:
    value = native(value)
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def _placed(made: System, options: Mapping[str, Any]) -> System:
    if not isinstance(made.name, str) or not made.name.isprintable() or not made.name:
        raise DeclarationError(f"A system's name must be text, not {shown(made.name)}.")

    def names(key: str) -> tuple[str, ...]:
        return tuple(s.name if isinstance(s, System) else str(s) for s in _listed(options.get(key)))

    try:
        every = whole_number(options.get("every", 1), "every", 1)
        if (run_if := options.get("run_if")) is not None:
            made = replace(made, run_if=condition(run_if))
    except InvalidValue as error:
        raise DeclarationError(f"System {made.name!r}: {error}") from None
    if made.renders and every != 1:
        raise DeclarationError(f"System {made.name!r} draws every picture, so takes no `every`.")
    phase = options.get("phase")
    return replace(made, before=names("before"), after=names("after"), phase=phase, every=every)


def condition(function: Any) -> System:
    """Read the signature of a `run_if`."""
    example = "as in: def playing(game: Game) -> bool"
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        raise InvalidValue(f"run_if takes a function, {example}. It was given {shown(function)}.")
    if function.__name__ == "<lambda>" and inspect.signature(function).parameters:
        raise InvalidValue(f"run_if needs annotations, so write a function, {example}.")
    try:
        parameters = _parameters(function)
    except InvalidValue as error:
        raise InvalidValue(f"in run_if, {error}") from None
    if others := [p.name for p in parameters if p.kind not in ("resource", "tick")]:
        raise InvalidValue(
            f"run_if takes only resources and Tick, and parameter {others[0]!r} is neither. Test "
            "that in the system itself."
        )
    return System(function.__name__, function, parameters=parameters)


def _declare(function: Any, options: Mapping[str, Any]) -> System:
    is_method = inspect.ismethod(function) and inspect.isfunction(function.__func__)
    if not (inspect.isfunction(function) or is_method):
        raise DeclarationError(f"A system must be a function, not {shown(function)}.")
    if is_method and not options.get("python") and options.get("turns") is None:
        raise DeclarationError(
            f"{function.__qualname__} is a bound method, whose object SQL cannot reach. Pass "
            "python=True or turns=, or keep the object's values in a resource."
        )
    name = options.get("name", function.__name__)
    try:
        parameters = _parameters(function)
        selection = _selection(name, parameters, options)
        turns = options.get("turns")
        python = options.get("python", False) or turns is not None
        made = System(name, function, None, parameters, selection, python=python, turns=turns)
        _check_signature(made)
        if turns is not None:
            _check_turns(made, turns)
    except InvalidValue as error:
        raise DeclarationError(f"System {name!r}: {error}") from None
    return _placed(made, options)


def _parameters(function: Any) -> tuple[Parameter, ...]:
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
        raise InvalidValue("it must be a plain function, with no yield or async.")
    annotations = hints(function, caller_names())
    found = []
    for name, spec in inspect.signature(function).parameters.items():
        if spec.kind not in (spec.POSITIONAL_ONLY, spec.POSITIONAL_OR_KEYWORD):
            raise InvalidValue(f"parameter {name!r} must be a plain one, with no * or **.")
        if name == "self" and name not in annotations:
            raise InvalidValue("it is a method. Bind it first: system(obj.method, python=True).")
        if name not in annotations:
            raise InvalidValue(f"parameter {name!r} needs a type annotation, as in pos: Position.")
        found.append(_parameter(name, annotations[name]))
    return tuple(found)


def _parameter(name: str, annotation: Any) -> Parameter:
    base, optional = split_optional(annotation)
    table, origin = declared(base), typing.get_origin(base)
    if table and table.role == "component":
        return Parameter(name, "component", table, optional)
    if optional:
        raise InvalidValue(f"parameter {name!r} cannot be optional. Only components can.")
    if table:
        return Parameter(name, "resource" if table.role == "resource" else "event", table)
    if origin is Query:
        items = tuple(parse_item(arg) for arg in typing.get_args(base))
        return Parameter(name, "query", selection=Selection(items))
    if origin is Removed:
        lost = table_of(typing.get_args(base)[0])
        return Parameter(name, "event", removed_table(lost), removed=lost)
    if isinstance(base, type) and issubclass(base, WorldMarker):
        return Parameter(name, "world")
    if isinstance(base, typing.Hashable) and base in _MARKERS:
        return Parameter(name, _MARKERS[base])
    raise InvalidValue(
        f"parameter {name!r} has the type {annotation_name(annotation)}, which a system cannot be "
        "given. Use a component, resource or event, Entity, Query[...], Removed[...], Commands, "
        "Random, Tick, World or Canvas."
    )


def _selection(name: str, parameters: Iterable[Parameter], options: Mapping[str, Any]) -> Selection:
    own = [p for p in parameters if p.kind in ("component", "entity")]
    selection = Selection(tuple(Item(p.table, p.optional) for p in own))
    for how in ("having", "without", "any_of"):
        if filters := parse_filters(_listed(options.get(how))):
            selection = selection.narrowed(how, filters)
    for on in ("added", "changed"):
        if sources := [table_of(cls) for cls in _listed(options.get(on))]:
            marks = tuple(Filter(watch_table(name, source.name, on)) for source in sources)
            selection = selection.narrowed("any_of", marks)
            # Naming the sources here makes the app create their tables.
            selection = selection.narrowed("any_of", tuple(map(Filter, sources)))
    return selection


def _check_turns(made: System, turns: object) -> None:
    if not callable(turns) and not (isinstance(turns, str) and turns in ("random", "ordered")):
        raise InvalidValue(
            f"turns must be 'random', 'ordered' or a lambda for a sort key, not {shown(turns)}."
        )
    if made.renders or made.taking("world"):
        raise InvalidValue("with turns= it takes no Canvas or World. Use a Query and Commands.")
    if not made.has_entity and turns != "ordered":
        raise InvalidValue("it has no entities to put in order. Use turns='ordered'.")
    if inspect.isfunction(turns):
        names = [parameter.name for parameter in made.taking("component")]
        try:
            inspect.signature(turns).bind(*names)
        except TypeError:
            raise InvalidValue(
                "the lambda of turns= is given the system's components. "
                f"Write turns=lambda {', '.join(names)}: ..."
            ) from None


def _check_signature(made: System) -> None:
    tables = [p.table for p in made.parameters if p.table]
    for table in tables:
        if len(twice := [repr(p.name) for p in made.parameters if p.table == table]) > 1:
            raise InvalidValue(
                f"it takes {table.label} twice, as {' and '.join(twice)}. "
                "Read other entities with a Query."
            )
    if made.renders and (made.event or made.watches or made.taking("commands")):
        raise InvalidValue(
            "a render system only reads one tick, so it takes no event, Commands, added or "
            "changed. Keep what it should show in a component."
        )
    if len(made.taking("event")) > 1:
        raise InvalidValue("it takes two events. Write one handler for each.")
    if made.has_entity and (worlds := made.taking("world")):
        raise InvalidValue(
            f"parameter {worlds[0].name!r} is a World, which is only for systems with no entity. "
            "Use Commands to change other entities, and a Query to read them."
        )
    assert made.function is not None
    code = inspect.unwrap(made.function).__code__
    saved = {p.name for p in made.parameters if p.kind in ("component", "resource")}
    for name, line in rebindings(code, saved):
        raise CompileError(
            f"{code.co_filename}:{line}: system {made.name!r} rebinds its parameter {name!r}, "
            "which would save nothing. Assign to its fields, or use cmd.add(me, ...) to replace it."
        )
