"""Runs a contender in its own process, so that its heap and threads slow down no other."""

import multiprocessing
import pkgutil
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from benchmarks.harness import Running, Turn

# A child process holds one contender, from `_load` to `_unload`.
_stack = ExitStack()
_loaded: list[Running] = []


def _load(function: str, arguments: tuple[object, ...], options: dict[str, object]) -> None:
    _loaded.append(_stack.enter_context(pkgutil.resolve_name(function)(*arguments, **options)))


def _call(method: str) -> Any:
    return getattr(_loaded[0], method)()


def _unload() -> None:
    _stack.close()


class _Remote:
    """The child times its own turns, so the messages cost it nothing."""

    def __init__(self, child: ProcessPoolExecutor, loading: Future[None]) -> None:
        self._child, self._loading = child, loading

    def _ask(self, method: str) -> Any:
        self._loading.result()
        return self._child.submit(_call, method).result()

    def take_turn(self) -> Turn:
        return self._ask("take_turn")

    def state(self) -> Any:
        return self._ask("state")

    def disk_bytes(self) -> int | None:
        return self._ask("disk_bytes")

    def peak_bytes(self) -> int | None:
        return self._ask("peak_bytes")


@contextmanager
def apart(function: str, *arguments: object, **options: object) -> Iterator[Running]:
    """Start loading `module:function` in a new process. The first call waits until it has."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        loading = child.submit(_load, function, arguments, options)
        try:
            yield _Remote(child, loading)
        finally:
            child.submit(_unload).result()
