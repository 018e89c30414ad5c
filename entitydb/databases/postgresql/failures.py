"""PostgreSQL's errors, as users should see them."""

from entitydb.databases.base import first_line
from entitydb.databases.postgresql.statistics import is_missing
from entitydb.errors import InvalidValue, ReadOnlyError, SaveError, SchemaError, SQLError


def translated(error: BaseException, label: str, closed: bool) -> BaseException:
    state, detail = getattr(error, "sqlstate", None) or "", getattr(error, "diag", None)
    text = (detail and detail.message_primary) or first_line(error)
    if state == "23514" and detail and detail.constraint_name:
        rule = detail.constraint_name
        return InvalidValue(rule.replace("finite", "finite, not NaN or infinity") + ".")
    if state == "23502" and detail:
        return InvalidValue(f"{detail.table_name}.{detail.column_name} cannot be None or NULL.")
    if state.startswith("23") or state == "P0001":
        return InvalidValue(text)
    if state == "22003":
        return InvalidValue(text.replace("bigint out of range", "an integer passed 64 bits"))
    if state == "2BP01" or (state == "0A000" and "view" in text):
        blocker = (detail and detail.message_detail) or ""
        return SchemaError(f"{text}: {blocker}. Drop that, migrate, and create it again.")
    if state == "25006":
        return ReadOnlyError(f"{label} is read-only here: {text}.")
    if state in ("55P03", "40P01"):
        return SaveError(f"{label} stayed locked by another client. Try again later.")
    if state == "53100" or text.startswith("could not extend file"):
        return SaveError(
            f"{label} cannot grow: {text}. Make room on the server's disk and run again."
        )
    if state.startswith(("53", "58", "XX")) or state == "42501":
        return SaveError(f"{label} cannot be used: {text}. Mend that and run again.")
    # 08P01 also means a statement whose $1 was given no value, which the connection outlives.
    if closed or (state.startswith(("08", "57P")) and state != "08P01"):
        return SaveError(f"Lost the connection to {label}: {text}. Open it again to resume.")
    if state == "42883" and is_missing(text):
        return SQLError(
            f"{label} has no median or quantile. A save of format 1 gains them when it is "
            "upgraded: open it with app.open, or run entitydb migrate GAME SAVE."
        )
    return SQLError(f"PostgreSQL refused the statement: {text}.")
