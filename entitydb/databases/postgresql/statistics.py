"""The aggregates `median` and `quantile`. PostgreSQL has `stddev`, `variance` and `corr` itself.

An aggregate's state is copied for each row, unless `array_append` itself is the step. That takes
one argument, so `quantile(x, q)` is quadratic, and is sent as `quantile(point(x, q))`.
"""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from entitydb.databases.postgresql.functions import Function
from entitydb.databases.text import replace_spans, tokens

if TYPE_CHECKING:
    from entitydb.databases.postgresql.connection import PostgreSQL

_FUNCTIONS = {
    "entitydb_median": Function(
        "(terms float8[]) RETURNS float8 IMMUTABLE STRICT LANGUAGE sql",
        "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY term) FROM unnest(terms) AS term",
    ),
    "entitydb_add_point": Function(
        "(points point[], x float8, q float8) RETURNS point[] IMMUTABLE LANGUAGE sql",
        "SELECT array_append(points, point(x, q))",
    ),
    "entitydb_quantile": Function(
        "(points point[]) RETURNS float8 IMMUTABLE STRICT LANGUAGE plpgsql",
        """DECLARE low float8; high float8; BEGIN
        SELECT min(p[1]), max(p[1]) INTO low, high FROM unnest(points) AS p;
        IF low <> high OR NOT low BETWEEN 0 AND 1 THEN
            RAISE EXCEPTION 'quantile(x, q) takes one q from 0 to 1, the same in every row.';
        END IF;
        RETURN (SELECT percentile_cont(low) WITHIN GROUP (ORDER BY p[0]) FROM unnest(points) AS p);
        END""",
    ),
}
_AGGREGATES = {
    "median(float8)": "STYPE = float8[], SFUNC = array_append, FINALFUNC = {own}entitydb_median",
    "quantile(point)": "STYPE = point[], SFUNC = array_append, FINALFUNC = {own}entitydb_quantile",
    "quantile(float8, float8)": (
        "STYPE = point[], SFUNC = {own}entitydb_add_point, FINALFUNC = {own}entitydb_quantile"
    ),
}
_MISSING = "SELECT name FROM unnest(CAST($1 AS text[])) AS name WHERE to_regprocedure(name) IS NULL"
_NAMED = re.compile(r"\b(median|quantile)\b", re.IGNORECASE)  # spares most statements the lexer
_BEFORE_VALUE = {
    *"([,+-*/%^<>=|",
    *("SELECT", "DISTINCT", "ALL", "BY", "HAVING", "AND", "OR", "NOT", "BETWEEN"),
    *("CASE", "WHEN", "THEN", "ELSE"),
}
_BEFORE_CTE = {("AS", "("), ("AS", "MATERIALIZED"), ("AS", "NOT")}
_MODIFIERS = {"ALL", "DISTINCT", "ORDER"}
_NUMBER = "(smallint|integer|bigint|real|double precision|numeric)"
_OUR_CALL = re.compile(rf"\b(median\({_NUMBER}\)|quantile\((point|{_NUMBER}, {_NUMBER})\))")


def add_statistics(db: "PostgreSQL") -> None:
    """Give a world the aggregates, but for any that its user has already defined."""
    db.capture.install_functions(_FUNCTIONS)
    own = db.dialect.function_prefix
    wanted = {own + name: options.format(own=own) for name, options in _AGGREGATES.items()}
    if missing := db.look_up(_MISSING, list(wanted)):
        db.script([f"CREATE AGGREGATE {name} ({wanted[name]})" for (name,) in missing])


def is_missing(message: str) -> bool:
    """Tell whether the function that an error could not find is one that a world should have."""
    return bool(_OUR_CALL.search(message))


def with_statistics(sql: str, own: str) -> str:
    """Adapt a user's calls of the aggregates. `own` is `Dialect.function_prefix`."""
    return _adapted(sql, own) if _NAMED.search(sql) else sql


@lru_cache(maxsize=256)
def _adapted(sql: str, own: str) -> str:
    found, edits = list(tokens(sql)), []
    words = [token[0].upper() for token in found]
    for place, word in enumerate(words):
        if word not in ("MEDIAN", "QUANTILE") or not (call := _call_at(words, place)):
            continue
        end, outer = call
        edits.append((*found[place].span(), own + found[place][0]))
        if word == "QUANTILE" and outer.count(",") == 1 and not {*outer} & _MODIFIERS:
            edits += [(*found[place + 1].span(), "(point("), (*found[end].span(), "))")]
    return replace_spans(sql, edits)


def _call_at(words: list[str], place: int) -> tuple[int, list[str]] | None:
    """Give the place of a call's last bracket, and the words that are directly inside it.

    A name with brackets may also be a table or a CTE with its columns, and then there is no call.
    """
    if not (place and words[place - 1] in _BEFORE_VALUE and words[place + 1 : place + 2] == ["("]):
        return None
    depth, outer = 0, list[str]()
    for end, word in enumerate(words[place + 1 :], place + 1):
        depth += (word in ("(", "[")) - (word in (")", "]"))
        if depth == 0:
            return None if tuple(words[end + 1 : end + 3]) in _BEFORE_CTE else (end, outer)
        if depth == 1:
            outer.append(word)
    return None
