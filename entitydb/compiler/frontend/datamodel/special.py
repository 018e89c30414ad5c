"""Find the special methods by which a class departs from the builtin behaviour."""

from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, WrapperDescriptorType
from typing import Any

ORDERING = ("__lt__", "__le__", "__gt__", "__ge__")
ADDITION = ("__add__", "__radd__", "__iadd__")
_BUILT_IN = (WrapperDescriptorType, MethodDescriptorType, BuiltinFunctionType)
_STANDARD = ("enum", "uuid")  # modules whose classes the compiler knows the rules of


def class_attribute(cls: type, name: str) -> Any:
    """Give what a class or its bases hold under a name, without calling a descriptor."""
    for base in cls.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return None


def override(cls: type, name: str) -> Any:
    """Give a class's special method, or None if it has only Python's own."""
    found = class_attribute(cls, name)
    function = getattr(found, "__func__", found)
    if isinstance(function, _BUILT_IN) or getattr(function, "__module__", None) in _STANDARD:
        return None
    return found


def is_generated(method: Any) -> bool:
    """Tell whether `dataclasses` wrote a method."""
    return isinstance(method, FunctionType) and method.__code__.co_qualname.startswith(
        "__create_fn__"
    )


def is_frozen_dataclass(cls: type) -> bool:
    return bool(getattr(getattr(cls, "__dataclass_params__", None), "frozen", False))
