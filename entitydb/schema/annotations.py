"""Read type annotations, including postponed ones that name local classes."""

import sys
import types
import typing
from collections.abc import Mapping
from typing import Any

from entitydb.errors import DeclarationError


def caller_names() -> Mapping[str, Any]:
    """Give the local names of the nearest frame outside entitydb."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("entitydb."):
        frame = frame.f_back
    return dict(frame.f_globals) | dict(frame.f_locals)


def hints(owner: Any, names: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return typing.get_type_hints(owner, localns=dict(names))
    except (NameError, TypeError, SyntaxError, AttributeError) as error:
        raise DeclarationError(
            f"{owner.__name__}: an annotation cannot be read ({error}). "
            "Define or import each type before it is used."
        ) from None


def split_optional(annotation: Any) -> tuple[Any, bool]:
    """Turn `T | None` into `(T, True)`, and anything else into `(annotation, False)`."""
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        others = [arg for arg in typing.get_args(annotation) if arg is not type(None)]
        if len(others) == 1:
            return others[0], True
    return annotation, False


def annotation_name(annotation: Any) -> str:
    return annotation.__name__ if isinstance(annotation, type) else repr(annotation)
