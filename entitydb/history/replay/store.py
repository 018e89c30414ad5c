"""The world in which a recording runs again, with copies of what users have built beside it."""

from collections.abc import Iterable
from functools import cached_property

from entitydb.databases.foreign import ForeignObject
from entitydb.errors import NotFound, SaveError, SQLError
from entitydb.history import ticks
from entitydb.history.recorder import LogRecorder
from entitydb.history.stores import LoggedPast
from entitydb.storage.store import Store
from entitydb.storage.user_sql import parsing


class ReplayStore(Store):
    """A replay's scratch world. Use it inside a transaction of its source."""

    replaying = True

    def __init__(self, source: Store, imitating: bool = False) -> None:
        db = source.db.scratch_copy()
        if imitating:
            db.summation.take_over_compiled_sums()
        super().__init__(db, True, LogRecorder, lambda _: _ReplayPast(self))
        self.source = source
        self._copier = source.db.editor.copier(db)
        self.read_history = False  # a system's SQL has named a history view or an event table
        self.missed_tick = False  # a system has asked for a tick that is not kept
        self.tables_copied: set[str] = set()

    def _check_usable(self, write: bool) -> None:
        if self.closed:
            raise SaveError(
                "This tick belongs to a replay that has ended. Read each tick inside the loop, "
                "or fork it there to keep it."
            )
        super()._check_usable(write)

    @cached_property
    def foreign(self) -> list[ForeignObject]:
        """The users' own objects in the source."""
        with self.source.transaction(write=False):
            found, catalog = self._copier.objects(), self.source.catalog
        return [item for item in found if item.acts_unasked or not catalog.owns(item.name)]

    def names_history(self, sql: str) -> bool:
        """Tell whether SQL may read a history view, even through a user's view or trigger."""
        owns = self.source.catalog.owns
        return any(name.endswith("_history") and owns(name) for name in self._reached(sql))

    def _reached(self, sql: str) -> list[str]:
        """List the names in SQL and in the objects that it names, each after those it needs."""
        by_name = {item.name: item for item in self.foreign if not item.acts_unasked}
        reached = []

        def visit(text: str) -> None:
            for token in parsing.tokenize(self.dialect, text):
                if item := by_name.pop(token.name, None):
                    visit(item.code)
                reached.append(token.name)

        visit(sql)
        return list(dict.fromkeys(reached))

    def prepared(self, sql: str) -> str:
        """Give the text to run here for a user's statement, having copied what it needs."""
        if self.clock.stepping:
            self._provide(sql)
            self.read_history |= self._reads_log(sql)
        return self._copier.redirected(sql)

    def _reads_log(self, sql: str) -> bool:
        tokens = parsing.tokenize(self.dialect, sql)
        pairs = zip(tokens, tokens[1:], strict=False)
        read = {token.name for before, token in pairs if before.keyword != "INTO"}
        events = {table.name for table in self.catalog.of_role("event")}
        return bool(read & events) or self.names_history(sql)

    def _provide(self, sql: str) -> None:
        """Copy the users' tables and views that SQL names."""
        by_name = {item.name: item for item in self.foreign if not item.acts_unasked}
        wanted = [by_name[name] for name in self._reached(sql) if name in by_name]
        present = self.db.relations() if wanted else set()
        for item in wanted:
            if item.name not in present:
                self._copier.copy(item)
                if item.kind == "table":
                    self.tables_copied.add(item.name)

    def take_on(self, items: Iterable[ForeignObject]) -> None:
        """Copy triggers and unique indexes."""
        for item in items:
            self._provide(item.code)
            self._copier.copy(item)
        self.db.capture.forget_triggers()

    def require_contained(self) -> None:
        """Raise, so that it is undone, if a copied trigger has written to a real table."""
        if written := self._copier.written_outside():
            raise SQLError(
                f"A trigger of your own writes to {written[0]}, which a replay must not change. "
                "Move that table into the world's schema, where a replay uses a copy of it."
            )


class _ReplayPast(LoggedPast):
    """The past of a scratch world, which keeps only the ticks that its systems may read."""

    def __init__(self, scratch: ReplayStore) -> None:
        super().__init__(scratch)
        self._scratch = scratch

    def require(self, tick: int) -> None:
        scratch = self._scratch
        if ticks.is_readable(scratch, tick):
            return
        scratch.missed_tick |= tick >= 0 and ticks.recorded_up_to(scratch, tick) is None
        raise NotFound(
            f"Tick {tick} of this replay has passed. Read each tick before asking for the next, "
            f"or use world.at({tick})."
        )
