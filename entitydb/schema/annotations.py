"""Read type annotations: postponed ones that name local classes, and aliases."""

import sys
import types
import typing
from collections.abc import Mapping
from typing import Any

import typing_extensions
from typing_extensions import Format, NoDefault

from entitydb.errors import DeclarationError

_ALIASES = (
    typing_extensions.TypeAliasType,
    getattr(typing, "TypeAliasType", typing_extensions.TypeAliasType),
)
_UNREADABLE = (NameError, TypeError, SyntaxError, AttributeError)


def caller_names() -> Mapping[str, Any]:
    """Give the local names of the nearest frame outside entitydb."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("entitydb."):
        frame = frame.f_back
    return dict(frame.f_globals) | dict(frame.f_locals)


def hints(owner: Any, names: Mapping[str, Any]) -> dict[str, Any]:
    """Evaluate the annotations of a class or function."""
    options: dict[str, Any] = {}
    if isinstance(owner, type):  # a ClassVar may name the class, which is not yet bound
        names = {owner.__name__: owner, **names}
        if sys.version_info >= (3, 14):
            options["format"] = Format.FORWARDREF
    try:
        return typing.get_type_hints(owner, localns=dict(names), **options)
    except _UNREADABLE as error:
        raise _unreadable(owner.__name__, error) from None


def _unreadable(owner: str, problem: object) -> DeclarationError:
    return DeclarationError(
        f"{owner}: an annotation cannot be read ({problem}). "
        "Define or import each type before it is used."
    )


def annotated_names(cls: type) -> set[str]:
    """Give the names that a class and its bases annotate, even with types not yet defined."""
    read = typing_extensions.get_annotations
    return {name for base in cls.__mro__ for name in read(base, format=Format.FORWARDREF)}


def check_defined(owner: str, annotation: Any) -> None:
    """Refuse a deferred annotation whose type turned out not to exist."""
    base = split_optional(annotation)[0]
    if isinstance(base, typing.ForwardRef):
        raise _unreadable(owner, f"{base.__forward_arg__!r} is not defined")


def unaliased(annotation: Any) -> Any:
    """Give the type that an alias, `Annotated` or `Final` stands for."""
    seen: list[Any] = []
    while annotation not in seen:  # an alias may stand for itself
        seen.append(annotation)
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is typing.Annotated or origin is typing.Final:
            annotation = arguments[0]
        elif isinstance(origin, _ALIASES):
            annotation = _alias_value(origin, arguments)
        elif isinstance(annotation, _ALIASES):
            annotation = _alias_value(annotation, ())
        else:
            break
    return annotation


def _alias_value(alias: Any, arguments: tuple[Any, ...]) -> Any:
    try:
        holder = types.SimpleNamespace(__annotations__={"value": alias.__value__})
        module = getattr(sys.modules.get(alias.__module__), "__dict__", {})
        parameters = alias.__type_params__
        names = {**caller_names(), **module, **{p.__name__: p for p in parameters}}
        value = typing.get_type_hints(holder, names)["value"]
        defaults = [getattr(p, "__default__", NoDefault) for p in parameters[len(arguments) :]]
        arguments += tuple(default for default in defaults if default is not NoDefault)
        if not arguments:
            return value
        # Subscripting fills in type variables in the order that they appear, so list them first.
        listed = [typing.Unpack[p] if isinstance(p, typing.TypeVarTuple) else p for p in parameters]
        template: Any = types.GenericAlias(tuple, (*listed, value))
        return typing.get_args(template[arguments])[-1]
    except _UNREADABLE as error:
        raise _unreadable(alias.__name__, error) from None


def split_optional(annotation: Any) -> tuple[Any, bool]:
    """Turn `T | None` into `(T, True)`, and any other `T` into `(T, False)`, through aliases."""
    if isinstance(annotation, type):
        return annotation, False
    members = _union_members(annotation, [])
    others = [member for member in members if member is not type(None)]
    if others and all(other == others[0] for other in others):
        return others[0], len(others) < len(members)
    return annotation, False


def _union_members(annotation: Any, within: list[Any]) -> list[Any]:
    annotation = unaliased(annotation)
    if typing.get_origin(annotation) not in (typing.Union, types.UnionType) or annotation in within:
        return [annotation]
    arguments = typing.get_args(annotation)
    return [member for arg in arguments for member in _union_members(arg, [*within, annotation])]


def annotation_name(annotation: Any) -> str:
    return annotation.__name__ if isinstance(annotation, type) else repr(annotation)
