"""What a handle remembers about its save, and the one hook that makes it forget."""

from typing import Any, Protocol, TypeVar


class _Clearable(Protocol):
    """A dict, a set, or anything else that can be emptied."""

    def clear(self) -> None: ...


C = TypeVar("C", bound=_Clearable)
T = TypeVar("T")


class Caches:
    """The caches of one handle. Each has its own type, and is declared by the code that uses it.

    All are cleared by a rollback, a rewind, a change of catalog, and a commit that drops temporary
    tables, as it does behind a pooler.
    """

    def __init__(self) -> None:
        self._by_class: dict[type, Any] = {}
        self._registered: list[_Clearable] = [self._by_class]

    def register(self, cache: C) -> C:
        """Take on a cache whose owner lives as long as the handle."""
        self._registered.append(cache)
        return cache

    def of(self, cls: type[T]) -> T:
        """Give this handle's instance of a class. After `clear`, that is a new one."""
        found: T | None = self._by_class.get(cls)
        if found is None:
            found = self._by_class[cls] = cls()
        return found

    def clear(self) -> None:
        for cache in self._registered:
            cache.clear()
