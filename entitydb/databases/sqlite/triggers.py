"""SQLite's triggers, which run for each row."""

from collections.abc import Sequence

from entitydb.databases.capture import Trigger
from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote, quoted, string


def trigger_ddl(dialect: Dialect, trigger: Trigger) -> dict[str, str]:
    """Give each SQLite trigger that one of ours needs, by name."""
    table, event = quote(trigger.table), trigger.event.upper()
    conditions = [trigger.when] if trigger.when else []
    if trigger.columns:
        conditions.append(dialect.differ(trigger.columns, "NEW", "OLD"))
    made = {}

    def add(suffix: str, timing: str, when: Sequence[str], body: Sequence[str]) -> None:
        test = f" WHEN {' AND '.join(when)}" if when else ""
        made[trigger.name + suffix] = (
            f"CREATE TRIGGER {trigger.name + suffix} {timing} ON {table}{test} "
            f"BEGIN {'; '.join(body)}; END"
        )

    def refuse(message: str) -> str:
        return f"SELECT RAISE(ABORT, {string(message)})"

    if trigger.refusals:  # before the write, where a missing key has not yet been invented
        body = [f"{refuse(message)} WHERE {test}" for test, message in trigger.refusals]
        add("_check", f"BEFORE {event}", conditions, body)
    if trigger.statements:
        needed = [trigger.needed] if trigger.needed else []
        add("", f"AFTER {event}", needed + conditions, trigger.statements)
    if trigger.fixed:
        moved = [dialect.differ(trigger.fixed, "NEW", "OLD")]
        body = [refuse(f"{trigger.table}.{trigger.fixed[0]} cannot be changed")]
        add("_fixed", f"BEFORE UPDATE OF {quoted(trigger.fixed)}", moved, body)
    if trigger.stamps:
        (key, least), (column, value) = trigger.stamps
        update = (
            f"UPDATE {table} SET {key} = max({key}, {least}), {column} = {value} "
            f"WHERE {key} = NEW.{key}"
        )
        unstamped = [f"NEW.{column} IS NOT {value} OR NEW.{key} < {least}"]
        add("_stamp", "AFTER INSERT", unstamped, [update])
    return made
