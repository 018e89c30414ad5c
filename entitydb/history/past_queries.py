"""Make a user's query read a past tick, or refuse it. It never reads the present by accident.

Each of the world's tables that the query may name is hidden by a CTE of the same name, which
reads the log, and the database resolves the names. A view is hidden by its definition, treated
alike. A name with a schema reaches past any CTE, so it is replaced. What a function reads cannot
be redirected, so the database is asked afterwards whether it read a live table.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from entitydb.databases.editor import View
from entitydb.databases.text import quote, quoted, replace_spans
from entitydb.errors import SQLError
from entitydb.history import past
from entitydb.schema.values import Row
from entitydb.storage import relations
from entitydb.storage.store import Store
from entitydb.storage.user_sql import parsing
from entitydb.storage.user_sql.parsing import Token


class _Mention(NamedTuple):
    """A token that may name a table or a view, with the qualifiers before it."""

    schema: str | None
    token: Token
    start: int  # of the first qualifier
    before: str  # the keywords on either side
    after: str


def _mentions(tokens: Sequence[Token]) -> Iterator[_Mention]:
    keywords = [*(token.keyword for token in tokens), ""]
    for place, token in enumerate(tokens):
        first = place
        while first >= 2 and keywords[first - 1] == ".":
            first -= 2
        schema = tokens[place - 2].name if first < place else None
        yield _Mention(schema, token, tokens[first].start, keywords[first - 1], keywords[place + 1])


class PastQuery:
    """A query as of a recorded tick. Run `text`, and call `check` before using any rows."""

    def __init__(self, store: Store, tick: int, sql: str) -> None:
        self._store, self._db, self._tick = store, store.db, tick
        self._names: set[str] = set()  # all that the query and its views mention
        explain, query = parsing.split_explain(store.dialect, sql)
        self.text = explain + self._rewritten(query, (), frozenset())
        self._require_nameable()
        self._scans = self._db.capture.scans(self._watched())

    def check(self) -> None:
        """Raise if the query has so far read the present."""
        scans = self._db.capture.scans(list(self._scans))
        if read := [name for name, count in self._scans.items() if scans[name] != count]:
            raise SQLError(
                f"The query calls a function that reads {read[0]} as it is now, not as it was at "
                f"tick {self._tick}. Put the function's query in the statement, or in a view."
            )

    def checked(self, batches: Iterator[list[Row]]) -> Iterator[list[Row]]:
        for batch in batches:
            self.check()
            yield batch

    def _require_nameable(self) -> None:
        for table in self._store.catalog:
            fields = relations.unnameable_fields(self._store.dialect, table)
            if table.name in self._names and (
                named := [f for f in fields if f.lower() in self._names]
            ):
                raise SQLError(
                    f"This database cannot name the field {table.name}.{named[0]} in a query at a "
                    "past tick. Read it with world.query, or rename it with field(renamed_from=)."
                )

    def _watched(self) -> list[str]:
        """List the tables that the query has no reason to read."""
        tables = self._store.catalog
        # An event table is its own log, and a history view ends with the live table.
        needed = {t.name for t in tables.of_role("event") if t.name in self._names}
        needed |= {t.name for t in tables if f"{t.name}_history" in self._names}
        if functions := self._db.capture.unwatched_functions(self._names, needed):
            raise SQLError(
                f"The query calls {functions[0]}(), which may read the present rather than tick "
                f"{self._tick}. If it reads no table, declare it IMMUTABLE. Otherwise put its "
                "query in the statement, or in a view."
            )
        return [table.name for table in tables if table.name not in needed]

    def _rewritten(self, sql: str, inside: tuple[View, ...], hidden: frozenset[str]) -> str:
        """`inside` are the views being expanded, and `hidden` the CTEs of enclosing queries."""
        dialect = self._store.dialect
        tokens = parsing.tokenize(dialect, sql)
        names = {token.name for token in tokens}
        self._names |= names
        own = [] if dialect.nests_ctes else parsing.cte_names(tokens)
        taken = frozenset(token.name for token in own)
        stand_ins = self._stand_ins(tokens, inside, hidden | taken)
        # A view must not see the CTEs of the query that reads it.
        ctes = {
            name: f"AS (SELECT * FROM {self._db.qualifier}{quote(name)})" for name in names & hidden
        }
        edits: list[tuple[int, int, str]] = []
        for mention in _mentions(tokens):
            name = mention.token.name
            if (stand_in := stand_ins.get((mention.schema, name))) is None:
                continue
            if mention.schema is None:
                ctes[name] = stand_in
            elif found := self._replacement(sql, mention, f"entitydb_then_{len(edits)}"):
                cte, text = found
                edits.append((mention.start, mention.token.end, text))
                if cte:
                    ctes[cte] = stand_in
        listed = ", ".join(f"{quote(name)} {ctes[name]}" for name in ctes if name not in taken)
        if not listed:
            return replace_spans(sql, edits)
        if own:
            return replace_spans(sql, [(own[0].start, own[0].start, f"{listed}, "), *edits])
        if dialect.nests_ctes:
            return f"WITH {listed} SELECT * FROM ({replace_spans(sql, edits)}\n) AS _query"
        return f"WITH {listed} {replace_spans(sql, edits)}"

    def _stand_ins(
        self, tokens: Sequence[Token], inside: tuple[View, ...], hidden: frozenset[str]
    ) -> dict[tuple[str | None, str], str]:
        """Define a CTE, but for its name, for each table and view mentioned that has changed."""
        store, moment = self._store, 2 * self._tick + 1
        names = {token.name for token in tokens}
        found: dict[tuple[str | None, str], str] = {}
        for name in names & store.catalog.tables.keys():
            table = store.catalog.tables[name]
            rows = past.rows_text(store, table, moment)
            found[None, name] = f"AS NOT MATERIALIZED ({rows})"
            found[self._db.editor.schema, name] = found[None, name]
        for view in self._db.editor.views(names):
            ours = view.schema == self._db.editor.schema and store.catalog.owns(view.name)
            if ours or view in inside:
                continue
            if (query := self._rewritten(view.query, (*inside, view), hidden)) != view.query:
                columns = f"({quoted(view.columns)}) " if view.columns else ""
                found[view.schema, view.name] = f"{columns}AS NOT MATERIALIZED ({query}\n)"
                if view.visible:
                    found[None, view.name] = found[view.schema, view.name]
        return found

    def _replacement(self, sql: str, mention: _Mention, cte: str) -> tuple[str | None, str] | None:
        """Give the CTE that a qualified name needs and the text in its place, if it is a table."""
        name = quote(mention.token.name)
        if mention.after == ".":  # it qualifies a column
            return None, name
        if mention.before == "IN":
            return cte, cte
        references = parsing.table_references(self._store.dialect, sql)
        if references is None:
            raise SQLError(
                f"The query is in a form in which {mention.schema}.{mention.token.name} cannot be "
                f"made to mean tick {self._tick}. Leave out the schema."
            )
        if mention.token.start not in references:
            return None
        return cte, cte if references[mention.token.start] else f"{cte} AS {name}"
