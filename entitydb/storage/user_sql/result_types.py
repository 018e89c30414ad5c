"""Tell the kinds of a text query's columns, which SQLite does not: a bool comes back as 0 or 1.

Only what is certain is told: fields selected by name or `*` in one SELECT over the world's tables.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from entitydb.databases.dialect import Dialect
from entitydb.schema.tables import ID, Table
from entitydb.storage.user_sql import parsing


def column_kinds(
    tables: Mapping[str, Table], text: str, names: Sequence[str], dialect: Dialect
) -> list[str | None]:
    """Give each result column's kind, or None where it is unknown."""
    fields = {ID, "tick", *(name.lower() for table in tables.values() for name in table.names)}
    if not any(name.lower() in fields for name in names):
        return [None] * len(names)  # with no need of the parser
    sources, computed = _outline(dialect, text)
    found: dict[str, set[str | None]] = {}
    for source in sources:
        table = tables.get(source.removesuffix("_history"))
        if table is None and source not in ("game_object", "tick_history"):
            return [None] * len(names)
        found |= {ID: {"int"}, "tick": {"int"}}
        for column in table.columns if table else ():
            found.setdefault(column.name.lower(), set()).add(
                None if column.is_json else column.kind
            )
    sure = {name: kind for name, (kind, *others) in found.items() if not others}
    return [None if name.lower() in computed else sure.get(name.lower()) for name in names]


@lru_cache(maxsize=512)
def _outline(dialect: Dialect, text: str) -> tuple[tuple[str, ...], frozenset[str]]:
    """Give the tables that a plain SELECT reads, and the names that its expressions may take."""
    from sqlglot import exp

    tree = parsing.parse(dialect, text)
    if not isinstance(tree, exp.Select) or tree.ctes:
        return (), frozenset()
    clauses = [part for part in tree.iter_expressions() if isinstance(part, exp.From | exp.Join)]
    sources = [clause.this for clause in clauses]
    if not all(isinstance(s, exp.Table) and not s.db and not s.alias_column_names for s in sources):
        return (), frozenset()
    computed = set()
    for item in tree.expressions:
        if isinstance(item, exp.Alias):
            computed.add(item.alias.lower())
        elif not isinstance(item, exp.Column | exp.Star):
            # PostgreSQL names it after a function or a column inside.
            computed |= {name.name.lower() for name in item.find_all(exp.Identifier)}
            computed |= _called(dialect, text)
    return tuple(source.name.lower() for source in sources), frozenset(computed)


def _called(dialect: Dialect, text: str) -> set[str]:
    """Name the functions as they were written: a syntax tree keeps one name for all synonyms."""
    pairs = pairwise(parsing.tokenize(dialect, text))
    return {token.name.lower() for token, after in pairs if after.keyword == "("}
