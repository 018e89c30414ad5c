"""Make a game's own SQL add floats as another version of SQLite does, for a replay.

The calls are renamed in the text, as a connection can never get back a builtin that it overrides.
"""

import re
from functools import lru_cache

import sqlglot
from sqlglot import Token, TokenType, exp

from entitydb.databases.sqlite.aggregates import IMITATIONS


@lru_cache(maxsize=256)
def with_imitations(sql: str) -> str:
    """Give the statement with its calls of the builtins renamed. All else stays as written."""
    # The parser lacks REPLACE INTO and UPDATE OR. The stand-ins are as long, so places hold.
    readable = re.sub(r"(?i)\breplace(?=\s+into\b)", "INSERT ", sql)
    readable = re.sub(r"(?i)\bor\s+(replace|insert|ignore|abort|fail)\b", _blanked, readable)
    try:
        tree = sqlglot.parse_one(readable, read="sqlite")
    except sqlglot.errors.SqlglotError:
        return sql
    tokens, edits = sqlglot.tokenize(readable, read="sqlite"), []
    for call in tree.find_all(exp.Func):
        start, stop = call.meta.get("start", 0), call.meta.get("end", -1) + 1
        builtin = sql[start:stop].strip('"`[]').lower()
        if builtin not in IMITATIONS or _may_have_empty_frame(call):
            continue
        name = IMITATIONS[builtin][0]
        if builtin == "total" and not isinstance(call.parent, exp.Window):
            # For no rows, Python's sqlite3 gives NULL without asking the aggregate.
            end = _end_of_call([token for token in tokens if token.start >= stop])
            edits += [(start, stop, f"coalesce({name}"), (end, end, ", 0.0)")]
        else:
            edits.append((start, stop, name))
    for start, stop, text in sorted(edits, reverse=True):
        sql = sql[:start] + text + sql[stop:]
    return sql


def _blanked(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _may_have_empty_frame(call: exp.Func) -> bool:
    """Such a call must keep the builtin: an empty frame crashes Python's sqlite3."""
    if isinstance(call.parent, exp.Filter):
        return isinstance(call.parent.parent, exp.Window)
    if not isinstance(call.parent, exp.Window):
        return False
    # A window can take its frame from a named one, so look at every frame in the statement.
    return any(
        frame.text("start_side").lower() == "following"
        or frame.text("end_side").lower() == "preceding"
        or frame.args.get("exclude")
        for frame in call.root().find_all(exp.WindowSpec)
    )


def _end_of_call(tokens: list[Token]) -> int:
    """Find where a call ends, with any FILTER. `tokens` are those after the function's name."""
    depth = 0
    for token, following in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
        if token.token_type == TokenType.L_PAREN:
            depth += 1
        elif token.token_type == TokenType.R_PAREN:
            depth -= 1
            if depth == 0 and following.token_type != TokenType.FILTER:
                break
    return token.end + 1
