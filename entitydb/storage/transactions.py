"""A handle's transactions: how they nest, who may join one, and what a failure undoes."""

import os
import threading
import warnings
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Self

import sqlalchemy as sa

from entitydb.databases.base import Database
from entitydb.errors import ReadOnlyError, SaveError
from entitydb.storage.blocks import Block, Blocks
from entitydb.storage.caches import Caches
from entitydb.storage.interrupts import abandon, interruptible
from entitydb.storage.relations import CLOCK


class Transactional(ABC):
    """A connection that threads, tasks and nested calls share. `Store` adds the world in it."""

    def __init__(self, db: Database, writable: bool) -> None:
        self.db = db
        self.writable = writable
        self.closed = False
        self.generation = 0  # the clock's, as this handle last left it
        self.caches = Caches()
        self.writes = 0  # counts this handle's writes, for caches of rows
        self.depth = 0
        self.after_commit: list[Callable[[], None]] = []  # a rollback drops those added since
        self.spare: list[Self] = []  # an idle second handle on the save, for the next `wait`
        self._writer: int | None = None  # the thread
        self._lost = False
        self._blocks = Blocks(db.label)
        _handles.add(self)

    @abstractmethod
    def refresh(self, lock: bool) -> None:
        """Read the state that is kept in memory. With `lock`, shut other writers out."""

    @abstractmethod
    def save_clock(self) -> None:
        """Write the state that was changed in memory."""

    def _forget(self) -> None:
        """Drop what a rollback has made untrue."""
        self.caches.clear()
        self.writes += 1

    @property
    def writing_here(self) -> bool:
        """Tell whether the caller is inside a transaction that writes."""
        if self._writer != threading.get_ident():
            return False
        return not self._blocks.open or self._blocks.holds_caller()

    @property
    def holds_caller(self) -> bool:
        """Tell whether the caller is inside a transaction that writes, or inside any block."""
        return self.writing_here or self._blocks.around_caller() is not self._blocks.outside

    def block_of_caller(self, write: bool) -> Block:
        """Give the block by whose lock the caller takes its turn."""
        # Where nothing is written, nothing can be lost, so other tasks may read along.
        return self._blocks.around_caller(not write and self._writer is None)

    def has_joined(self, block: Block, write: bool) -> bool:
        """Under a block's lock, tell whether `transaction` would have nothing to do or refuse."""
        blocks, writer = self._blocks, self._writer
        return (
            self.depth > 0
            and block is (blocks.open[-1] if blocks.open else blocks.outside)
            and (not write if writer is None else writer == threading.get_ident())
            and not (self._lost or self.closed or self.db.inherited)
        )

    @interruptible
    def transaction(
        self, write: bool, savepoint: bool = False, bare: bool = False
    ) -> Iterator[None]:
        """Begin a transaction, or join the open one. A `bare` one does not read the clock."""
        while True:
            block = self.block_of_caller(write)
            with block.lock:
                if self._blocks.has_ended(block):  # while this thread waited for its turn
                    continue
                self._check_usable(write)
                if self._blocks.open:
                    self._blocks.require_innermost(block)
                self.writes += write
                if not self.depth:
                    self.after_commit = []
                    due = self.after_commit
                    yield from self._outermost(write, bare)
                    break
                if self._writer in (None, threading.get_ident()):
                    yield from self._nested() if savepoint else (None,)
                else:
                    yield from self._on_this_thread(savepoint)
                return
        for call in due:  # with the lock released, as they may wait for other threads
            call()

    @interruptible
    def block(self, write: bool) -> Iterator[None]:
        """Hold a transaction open for a user's code, and for the tasks that it starts."""
        transaction = self.transaction(write, savepoint=write)
        with transaction:
            self._blocks.require_innermost(self._blocks.around_caller())
            with self._blocks.entering(roll_back=lambda: abandon(transaction)):
                writes = self.writes
                try:
                    yield
                except GeneratorExit:  # which no one will see, unlike any other exception
                    if self.writes != writes and not self.db.inherited:
                        warnings.warn(_DROPPED, RuntimeWarning, stacklevel=1)
                    raise

    def require_open(self) -> None:
        if self.closed:
            raise SaveError(f"The world at {self.db.label} is closed. Open it again.")
        if self.db.inherited:
            raise self.db.inherited_error()

    def _check_usable(self, write: bool) -> None:
        if self.closed or self.db.inherited:
            self.require_open()
        if write and not self.writable:
            raise ReadOnlyError("World.open gives a read-only world. Use app.open to write.")
        if self.depth and write and self._writer is None:
            raise ReadOnlyError(
                "The world is being read or drawn, and cannot be written meanwhile."
            )
        if self.depth and self._lost:
            raise SaveError("This transaction was rolled back by an earlier error. Start anew.")

    def _outermost(self, write: bool, bare: bool) -> Iterator[None]:
        generation, committing = self.generation, False
        try:
            self.depth, self._lost = 1, False
            self._writer = threading.get_ident() if write else None
            self.db.begin(write)
            if not bare:
                self.refresh(lock=write)
            yield
            self._check_usable(False)
            self.save_clock()
            committing = True
            if self.db.commit_drops_temporary_tables:
                self.caches.clear()
            self.db.commit()
        except BaseException:
            self._roll_back()
            if write:
                self._forget()
                self._settle_generation(generation, committing)
            raise
        finally:
            self.depth, self._writer = 0, None
            self._blocks.open.clear()  # Ctrl-C may have landed just as one was ending

    def _roll_back(self, savepoint: str | None = None) -> bool:
        """Undo, and tell if the transaction goes on. An inherited one is the parent's to end."""
        return not self.db.inherited and self.db.rollback(savepoint)

    def _settle_generation(self, before: int, committing: bool) -> None:
        """Ctrl-C may land just after COMMIT, and then this handle has stepped after all."""
        attempted, self.generation = self.generation, before
        if committing and attempted != before:
            with suppress(Exception):  # the first error is the one to report
                if self.db.scalar(sa.select(CLOCK.c.generation)) == attempted:
                    self.generation = attempted

    def restorer(self) -> Callable[[], None]:
        """Prepare for a savepoint, and give what to call after rolling back to it."""
        generation, promised = self.generation, len(self.after_commit)
        self.save_clock()

        def restore() -> None:
            del self.after_commit[promised:]
            self._forget()
            self.generation = generation
            if not self._lost:
                self.refresh(lock=False)

        return restore

    def give_up(self) -> None:
        """Refuse all further work in the innermost transaction, which can only be rolled back."""
        self._lost = True

    def _nested(self) -> Iterator[None]:
        name, restore = f"entitydb_{self.depth}", self.restorer()
        self.db.savepoint(name)
        self.depth += 1
        try:
            yield
            self._check_usable(False)
            self.db.release(name)
        except BaseException:
            self._lost = not self._roll_back(name)
            restore()
            raise
        finally:
            self.depth -= 1

    def _on_this_thread(self, savepoint: bool) -> Iterator[None]:
        """Join a block that began on another thread."""
        writer = self._writer
        try:
            self._writer = threading.get_ident()
            yield from self._nested() if savepoint else (None,)
        finally:
            self._writer = writer

    def between_ticks(self) -> None:
        """Let the database do its housekeeping, unless a transaction is open."""
        if not self.depth:
            with self._blocks.outside.lock:
                self.db.between_ticks()

    def close(self) -> None:
        with self._blocks.around_caller(may_visit=True).lock:
            if not self.closed:
                self.closed = True
                self.caches.clear()
                self._close_spares(keep=0)
                self.db.close()

    def keep_spare(self, handle: Self) -> None:
        self.spare.append(handle)
        self._close_spares(keep=0 if self.closed else 1)

    def _close_spares(self, keep: int) -> None:
        with suppress(IndexError):  # another thread has taken the last
            while len(self.spare) > keep:
                self.spare.pop().close()

    def _after_fork(self) -> None:
        busy = self._blocks.after_fork()
        if not self.closed and not self.db.inherited and (busy or not self.db.survives_fork):
            self._writer = None
            self.db.leave_to_parent(idle=not busy and not self.depth)


_DROPPED = (
    "A generator or task was dropped inside transaction(), so all that was written since the block "
    "began has been undone. Run it to its end, or do not yield inside the block."
)
_handles: "weakref.WeakSet[Transactional]" = weakref.WeakSet()


def _after_fork() -> None:
    for handle in list(_handles):
        handle._after_fork()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_after_fork)
