"""Copy users' objects on PostgreSQL, where a scratch world is a connection's temporary schema."""

from typing import TYPE_CHECKING

from entitydb.databases.foreign import ForeignCopier, ForeignObject
from entitydb.databases.postgresql.statistics import with_statistics
from entitydb.databases.text import quote, replace_spans, string, tokens

if TYPE_CHECKING:
    from entitydb.databases.postgresql.connection import PostgreSQL

_QUOTE = "$entitydb$"  # around the body of a copied function
_RELATIONS = """
SELECT oid, relname, CASE WHEN relkind = 'v' THEN pg_get_viewdef(oid) END,
    EXISTS (SELECT 1 FROM pg_trigger WHERE tgrelid = pg_class.oid AND tgname = 'entitydb_lock')
FROM {} AND relkind IN ('r', 'p', 'v', 'm') AND NOT starts_with(relname, 'entitydb_') ORDER BY oid
"""
# What a deferred trigger writes is an input, as it runs when the tick is over.
_TRIGGERS = """
SELECT pg_trigger.oid, tgrelid, tgname, pg_get_triggerdef(pg_trigger.oid, true),
    CAST(CAST(tgfoid AS regproc) AS text), prosrc, lanname,
    (SELECT substr(s, 13) FROM unnest(proconfig) AS s WHERE starts_with(s, 'search_path='))
FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid JOIN pg_language ON pg_language.oid = prolang
WHERE tgrelid = ANY (CAST($1 AS oid[])) AND NOT tgisinternal AND NOT tginitdeferred
AND tgenabled IN ('O', 'A') AND NOT starts_with(tgname, 'entitydb_') ORDER BY 1
"""
_INDEXES = """
SELECT CAST(CAST(indexrelid AS regclass) AS text), pg_get_indexdef(indexrelid, 0, true)
FROM pg_index WHERE indrelid = ANY (CAST($1 AS oid[])) AND indisunique AND NOT indisprimary
ORDER BY indexrelid
"""
_STORED = """
SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
WHERE attrelid = CAST(CAST($1 AS text) AS regclass)
AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
"""
_WRITTEN = """
SELECT CAST(CAST(oid AS regclass) AS text) FROM pg_locks JOIN pg_class ON oid = relation
WHERE pid = pg_backend_pid() AND mode <> 'AccessShareLock' AND relpersistence <> 't'
AND relkind IN ('r', 'p', 'f') AND relnamespace <> CAST('pg_catalog' AS regnamespace)
"""


class PostgreSQLCopier(ForeignCopier):
    """The server writes definitions with no schema in them, so they suit the scratch world."""

    source: "PostgreSQL"
    scratch: "PostgreSQL"

    def objects(self) -> list[ForeignObject]:
        relations = self.source.look_up(_RELATIONS.format(self.source.members("pg_class")))
        triggers = self._triggers([oid for oid, *_ in relations])
        found, ours = [], []
        for oid, name, query, is_ours in relations:
            on_it = [trigger for table, trigger in triggers if table == oid]
            if is_ours:
                ours.append(oid)
                found += on_it
                continue
            like = f"LIKE {self.source.qualifier}{quote(name)} INCLUDING ALL"
            create = f"VIEW {quote(name)} AS {query}" if query else f"TABLE {quote(name)} ({like})"
            statements = (f"CREATE TEMP {create}", *(sql for t in on_it for sql in t.statements))
            code = "\n;".join([query or "", *(trigger.code for trigger in on_it)])
            found.append(ForeignObject("view" if query else "table", name, statements, code))
        indexes = self.source.look_up(_INDEXES, ours)
        return found + [ForeignObject("index", name, (sql,)) for name, sql in indexes]

    def _triggers(self, tables: list[int]) -> list[tuple[int, ForeignObject]]:
        """Each gets a copy of its function, which looks in the scratch world first."""
        found = []
        for row in self.source.look_up(_TRIGGERS, tables):
            oid, table, name, definition, function, body, language, path = row
            statements: tuple[str, ...] = (definition,)
            if language == "plpgsql":
                copied = f"pg_temp.entitydb_copy_{oid}"
                statements = (
                    f"CREATE FUNCTION {copied}() RETURNS trigger LANGUAGE plpgsql SET search_path "
                    f"= pg_temp, {path or quote(self.source.schema)} AS {_QUOTE} {body} {_QUOTE}",
                    definition.replace(f" FUNCTION {function}(", f" FUNCTION {copied}("),
                )
            found.append((table, ForeignObject("trigger", name, statements, body)))
        return found

    def _copy_rows(self, table: str) -> None:
        ((columns,),) = self.scratch.look_up(_STORED, quote(table))
        self.scratch.run_verbatim(
            f"INSERT INTO pg_temp.{quote(table)} ({columns}) OVERRIDING SYSTEM VALUE "
            f"SELECT {columns} FROM {self.source.qualifier}{quote(table)}"
        )

    def redirected(self, sql: str) -> str:
        head, _, body = sql.partition(_QUOTE)
        if body:  # a function of `_triggers`
            return head + string(self.redirected(body.removesuffix(_QUOTE)))
        found = list(tokens(sql))
        qualified = [
            (schema, self._name(name[0]))
            for schema, dot, name in zip(found, found[1:], found[2:], strict=False)
            if dot[0] == "." and self._name(schema[0]) == self.source.schema
        ]
        copies = self.scratch.relations() if qualified else set()
        edits = [(*schema.span(), "pg_temp") for schema, name in qualified if name in copies]
        return with_statistics(replace_spans(sql, edits), self.scratch.dialect.function_prefix)

    def _name(self, word: str) -> str:
        in_quotes = word.startswith('"')
        text = word[1:-1].replace('""', '"') if in_quotes else word
        return self.source.dialect.identifier(text, in_quotes)

    def written_outside(self) -> list[str]:
        return [name for (name,) in self.scratch.look_up(_WRITTEN)]
