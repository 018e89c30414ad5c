"""Follow a notebook's definitions, which running a cell again replaces with new objects."""

import sys
from typing import Any, TypeVar

T = TypeVar("T")


def namespace() -> dict[str, Any]:
    """Give the variables of the IPython or Jupyter session, or outside one, nothing."""
    names: dict[str, Any] = getattr(sys.modules.get("__main__"), "__dict__", {})
    return names if "get_ipython" in names else {}


def successor(definition: Any) -> Any:
    """Give what now bears the name of a class or function from the top level of a cell."""
    if getattr(definition, "__module__", None) != "__main__":
        return None
    return namespace().get(getattr(definition, "__qualname__", ""))


def latest(definition: T) -> T:
    """Give the newest definition of a class or function. Outside a notebook that is itself."""
    newer: T = successor(definition)
    if newer is None or type(newer) is not type(definition):
        return definition
    same = all(getattr(newer, a) == getattr(definition, a) for a in ("__module__", "__qualname__"))
    return newer if same else definition
