"""Keep Ctrl-C from leaving a transaction open."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


@contextmanager
def _managed(steps: Iterator[T]) -> Iterator[T]:
    return steps


class _Abandoned(BaseException):
    """Thrown into a generator whose `with` statement will not finish it."""


def _stop(steps: Any) -> None:
    with suppress(_Abandoned):
        steps.throw(_Abandoned())


def abandon(block: Any) -> None:
    """End an `interruptible` block as if it had failed. Its own exit then does nothing."""
    _stop(block.steps)


class _WatchedExit:
    """Only the `with` statement holds the `__exit__` that it looked up, so that dies with it."""

    def __get__(self, block: "_Block | None", owner: type) -> Callable[..., bool | None]:
        if block is None:  # ExitStack looks it up on the class
            return _Block.leave
        leave, steps = partial(block.leave), block.steps
        block.watch = weakref.ref(leave, lambda _: _stop(steps))
        return leave


class _Block:
    """The context manager that an `interruptible` function gives."""

    __slots__ = ("manager", "steps", "watch")
    __exit__ = _WatchedExit()

    def __init__(self, steps: Any) -> None:
        self.steps, self.manager = steps, _managed(steps)
        self.watch: object = None

    def __enter__(self) -> Any:
        return self.manager.__enter__()

    def leave(self, *error: Any) -> bool | None:
        handled = self.manager.__exit__(*error)
        self.watch = None  # a Ctrl-C that landed in the callback would be ignored
        return handled


def interruptible(function: Callable[P, Iterator[T]]) -> Callable[P, AbstractContextManager[T]]:
    """`contextmanager` for a generator that holds a transaction open while it yields.

    Ctrl-C can land in `__enter__` after BEGIN, or in `__exit__` before COMMIT. `contextlib` then
    leaves the generator suspended while the traceback lives, and a notebook keeps that: later
    writes would join a transaction that never commits. This closes the generator at once.
    """

    @wraps(function)
    def block(*args: P.args, **kwargs: P.kwargs) -> Any:
        return _Block(function(*args, **kwargs))

    return block
