"""Tell the kinds of a text query's columns, which SQLite does not: a bool comes back as 0 or 1.

Only what is certain is told: fields selected by name or `*` in one SELECT over the world's tables.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from entitydb.databases.text import tokens
from entitydb.schema.tables import ID, Table

_NOT_PLAIN = {"select", "with", "union", "intersect", "except", "values", "["}
_AFTER_SOURCES = {"where", "group", "having", "window", "order", "limit"}


def column_kinds(tables: Mapping[str, Table], text: str, names: Sequence[str]) -> list[str | None]:
    """Give each result column's kind, or None where it is unknown."""
    sources, computed = _outline(text)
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
def _outline(text: str) -> tuple[tuple[str, ...], frozenset[str]]:
    """Give the tables that a plain SELECT reads, and the names that its expressions may take."""
    first, *rest = (token[0].lower() for token in tokens(text))
    words, depth = [], 0
    for word in rest:  # keep the outermost level, where "(" stands for all that it encloses
        words += [word] * (depth == 0)
        depth += (word == "(") - (word == ")")
    if first != "select" or _NOT_PLAIN & {*words} or words.count("from") != 1:
        return (), frozenset()
    start = words.index("from")
    end = next((i for i in range(start, len(words)) if words[i] in _AFTER_SOURCES), len(words))
    sources = _split(words[start + 1 : end], {",", "join"})
    if words[start - 1] == "distinct" or any(not s or s[1:2] in (["."], ["("]) for s in sources):
        return (), frozenset()
    items = _split(words[words[0] in ("distinct", "all") : start], {","})
    computed: list[str] = []
    for item in items:
        if item[-2:-1] == ["as"]:
            computed.append(item[-1])
        elif item[:1] == ["("] or item[:2] == ["cast", "("]:
            return (), frozenset()  # PostgreSQL names it after a column inside
        elif len(item) > 1 and item[1:-1] != ["."]:
            computed += item  # a bare alias, or on PostgreSQL the name of a function or operand
    return tuple(_bare(s[0]) for s in sources), frozenset(map(_bare, computed))


def _split(words: list[str], separators: set[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for word in words:
        if word in separators:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def _bare(word: str) -> str:
    return word.strip("\"`'")
