"""The functions that each PostgreSQL world holds.

Most give floats Python's meaning: PostgreSQL raises on underflow and overflow, where Python gives
zero and infinity, and it has no float remainder. Those return NULL where Python would raise.
"""

from typing import NamedTuple

from entitydb.databases.postgresql.distributions import distributions
from entitydb.databases.postgresql.watch import ANNOUNCED


class Function(NamedTuple):
    """A function's definition: all that follows its name and precedes its body, and the body."""

    signature: str
    body: str


def in_world(schema: str, signature: str, steps: str) -> Function:
    """Define a function that finds the world's tables in the schema that an expression names.

    The path in its definition goes stale when the schema is renamed, and lets another client's
    temporary tables come first. So it is trusted only where that is known not to matter, which
    spares a tick the cost of changing it.
    """
    trusted = f"current_schema() = {schema} AND current_setting('entitydb.client', true) = 'on'"
    path = f"set_config('search_path', quote_ident({schema}) || ', pg_temp', true)"
    return Function(
        f"{signature} LANGUAGE plpgsql SET search_path FROM CURRENT",
        "#variable_conflict use_column\n"
        f"BEGIN IF ({trusted}) IS NOT TRUE THEN PERFORM {path}; END IF; {steps} END",
    )


_FLOATS = "(a float8, b float8) RETURNS float8 IMMUTABLE LANGUAGE "
_ORDINARY = "abs(a) BETWEEN 1e-150 AND 1e150 AND abs(b) BETWEEN 1e-150 AND 1e150"


def _exact(operator: str, shortcuts: str, overflowed: str) -> Function:
    return Function(
        _FLOATS + "plpgsql STRICT",
        f"""BEGIN
        IF {_ORDINARY} THEN RETURN a {operator} b; END IF;
        {shortcuts}
        BEGIN RETURN a {operator} b;
        EXCEPTION WHEN numeric_value_out_of_range THEN
            RETURN sign(a) * sign(b)
                * CAST(CASE WHEN {overflowed} THEN 'Infinity' ELSE '0' END AS float8);
        END; END""",
    )


def _inlined(operator: str, exact: str) -> Function:
    """The planner inlines this form when its operands are plain columns."""
    body = f"SELECT CASE WHEN {_ORDINARY} THEN a {operator} b ELSE {exact}(a, b) END"
    return Function(_FLOATS + "sql", body)


_FUNCTIONS = {
    "entitydb_multiply": _exact(
        "*", "IF a = 0 OR b = 0 THEN RETURN a * b; END IF;", "abs(a) > 1 AND abs(b) > 1"
    ),
    "entitydb_divide": _exact(
        "/", "IF b = 0 THEN RETURN NULL; ELSIF a = 0 THEN RETURN a / b; END IF;", "abs(a) > abs(b)"
    ),
    "entitydb_power": Function(
        _FLOATS + "plpgsql STRICT",
        """BEGIN
        IF (a = 0 AND b < 0) OR (a < 0 AND b <> floor(b)) THEN RETURN NULL; END IF;
        IF a = 0 OR (abs(a) BETWEEN 1e-30 AND 1e30 AND abs(b) <= 10) THEN
            RETURN power(a, b);
        END IF;
        BEGIN RETURN power(a, b);
        EXCEPTION WHEN numeric_value_out_of_range THEN
            RETURN CASE WHEN (abs(a) > 1) <> (b > 0) THEN 0 END;
        END; END""",
    ),
    # Long division in binary: every subtraction is exact.
    "entitydb_fmod": Function(
        _FLOATS + "plpgsql STRICT",
        """DECLARE rest float8 := abs(a); unit float8 := abs(b); step float8 := abs(b); BEGIN
        IF unit = 0 OR NOT rest < 'Infinity' THEN RETURN NULL; END IF;
        IF rest < unit THEN RETURN a; END IF;
        WHILE step <= rest - step LOOP step := step + step; END LOOP;
        LOOP
            IF rest >= step THEN rest := rest - step; END IF;
            EXIT WHEN step = unit;
            step := step / 2;
        END LOOP;
        RETURN CASE WHEN a < 0 THEN -rest ELSE rest END; END""",
    ),
    "entitydb_compare": Function(
        "(a bigint, b float8) RETURNS bigint IMMUTABLE STRICT LANGUAGE plpgsql",
        """BEGIN
        IF a < b OR b >= 9223372036854775808.0 THEN RETURN -1; ELSIF a > b THEN RETURN 1; END IF;
        RETURN sign(a - CAST(b AS bigint)); END""",
    ),
    "entitydb_fail": Function(
        "(message text, entity bigint) RETURNS text VOLATILE LANGUAGE plpgsql",
        """BEGIN RAISE EXCEPTION USING MESSAGE = message || coalesce(', on entity ' || entity, '');
        END""",
    ),
    "entitydb_refuse": Function(
        "() RETURNS trigger LANGUAGE plpgsql",
        "BEGIN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = TG_ARGV[0]; END",
    ),
    # Updating the row, not just locking it, also fails a writer whose snapshot is out of date.
    "entitydb_lock": in_world(
        "TG_TABLE_SCHEMA",
        "() RETURNS trigger",
        f"""UPDATE entitydb_clock SET tick = tick
        WHERE xmin <> xid(pg_current_xact_id()) AND {ANNOUNCED};
        RETURN NULL;""",
    ),
    "entitydb_new_id": in_world(
        "(SELECT nspname FROM pg_namespace JOIN pg_class AS _table "
        "ON relnamespace = pg_namespace.oid WHERE _table.oid = $1)",
        "(entities regclass) RETURNS bigint VOLATILE",
        """RETURN greatest((SELECT next_id FROM entitydb_clock),
        (SELECT max(game_object_id) + 1 FROM game_object));""",
    ),
}


def world_functions(own: str) -> dict[str, Function]:
    """Give them by name, each after those that it calls. `own` is `Dialect.function_prefix`."""
    return _FUNCTIONS | {
        "entitydb_times": _inlined("*", f"{own}entitydb_multiply"),
        "entitydb_over": _inlined("/", f"{own}entitydb_divide"),
        **{name: Function(*parts) for name, parts in distributions(own).items()},
    }
