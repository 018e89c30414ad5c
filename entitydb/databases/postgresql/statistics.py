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
_NAMED = re.compile(r"\b(median|quantile)\b", re.IGNORECASE)  # spares most statements the parser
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
    import sqlglot  # slow to load
    from sqlglot import exp

    try:
        tree = sqlglot.parse_one(sql, read="postgres")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return sql
    edits = []
    for call in tree.find_all(exp.Func):
        start, stop = call.meta.get("start", 0), call.meta.get("end", -1) + 1
        name = sql[start:stop].strip('"').lower()
        if not _NAMED.fullmatch(name) or isinstance(call.parent, exp.Dot | exp.Table):
            continue
        edits.append((start, start, own))
        if name == "quantile" and (span := _two_arguments(sql, stop)):
            edits += [(span[0], span[0], "point("), (span[1], span[1], ")")]
    return replace_spans(sql, edits)


def _two_arguments(sql: str, after_name: int) -> tuple[int, int] | None:
    """Find what is between a call's brackets, if that is two values and nothing else."""
    depth, start, outer = 0, 0, list[str]()
    for token in tokens(sql[after_name:]):
        depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
        start = start or after_name + token.end()
        if depth == 0:
            plain = outer.count(",") == 1 and not {"ALL", "DISTINCT", "ORDER"} & {*outer}
            return (start, after_name + token.start()) if plain else None
        if depth == 1:
            outer.append(token[0].upper())
    return None
