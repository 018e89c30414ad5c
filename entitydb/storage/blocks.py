"""Know which callers are inside a user's `with world.transaction():` block.

A block can be suspended, by `await` for one, and other code then runs on its thread. Whatever that
code wrote would be undone with the block. So membership goes by `contextvars`: a task, or a call of
`asyncio.to_thread`, is inside the blocks that were open where it started.
"""

import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from entitydb.errors import SaveError
from entitydb.storage.interrupts import interruptible


class Block:
    """An open block, or the outside of all blocks. Those inside take turns by its lock."""

    def __init__(self, roll_back: Callable[[], None] | None = None) -> None:
        self.lock = threading.RLock()
        self.thread = threading.get_ident()
        self.roll_back = roll_back  # None once its `with` statement has been left
        self.outlived = False  # the block around it ended first


# The blocks, of any world, that the running code has entered or was started in.
_entered: ContextVar[tuple[Block, ...]] = ContextVar("entitydb_blocks", default=())


class Blocks:
    """The blocks that are open on one handle, each inside the one before.

    A block holds the lock of the one around it. So other threads wait for it to end, and a caller
    who gets a lock but is not in the innermost block must be on the thread of a suspended one.
    """

    def __init__(self, label: str) -> None:
        self._label = label
        self.outside = Block()
        self.open: list[Block] = []

    def around_caller(self, may_visit: bool = False) -> Block:
        """Give the innermost block that the caller is in; with `may_visit`, or on the thread of."""
        entered = _entered.get()
        if not entered and not self.open:
            return self.outside
        if len(entered) == 1 and self.open and entered[0] is self.open[-1]:  # as is usual
            return entered[0]
        if any(block.outlived and block.roll_back for block in entered):
            raise self._out_of_order()
        for block in self.open[::-1]:
            if block in entered or (may_visit and block.thread == threading.get_ident()):
                return block
        return self.outside

    def has_ended(self, block: Block) -> bool:
        return block is not self.outside and block not in self.open

    def holds_caller(self) -> bool:
        """Tell whether the caller is inside every open block."""
        return all(block in _entered.get() for block in self.open[-1:])

    def require_innermost(self, block: Block) -> None:
        if self.open and block is not self.open[-1]:
            raise SaveError(
                f"Another task has a transaction() open on {self._label}, and this call would "
                "become part of it. Do not await inside that block, or have both tasks hold one "
                "asyncio.Lock while they use the world."
            )

    @interruptible
    def entering(self, roll_back: Callable[[], None]) -> Iterator[None]:
        """Open a block for the transaction that the caller has just begun."""
        block = Block(roll_back)
        try:
            _entered.set((*(b for b in _entered.get() if b.roll_back), block))
            self.open.append(block)
            yield
        finally:
            block.roll_back = None
            in_order = self._end(block) and not block.outlived
        if not in_order:
            raise self._out_of_order()

    def _end(self, block: Block) -> bool:
        """End a block and undo any still open inside it. Tells whether there were none."""
        with block.lock:  # a thread inside it may be in the middle of a call
            if block not in self.open:
                return True
            inner = self.open[self.open.index(block) + 1 :]
            if inner:
                inner[0].outlived = True
                self._end(inner[0])
                if inner[0].roll_back:
                    inner[0].roll_back()
            self.open.remove(block)
            return not inner

    def after_fork(self) -> bool:
        """Tell whether a thread that the child lacks was using the handle, and drop its locks."""
        busy = False
        for block in (self.outside, *self.open):
            if block.lock.acquire(blocking=False):
                block.lock.release()
            else:
                block.lock, busy = threading.RLock(), True
        return busy

    def _out_of_order(self) -> SaveError:
        return SaveError(
            f"A transaction() on {self._label} ended while one inside it was still open, so both "
            "were undone. Finish the inner block's task or generator before leaving the outer."
        )
