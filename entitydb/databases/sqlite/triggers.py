"""SQLite's triggers, which run for each row."""

from collections.abc import Sequence

from entitydb.databases.capture import SUSPECTS, Trigger
from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote, quoted, string
from entitydb.schema.tables import ID

_ROWID = ("rowid", "_rowid_", "oid")  # other names for the key, which UPDATE OF does not follow
# A trigger sees nothing of one connection's alone, so a suspect of this type stands for a setting.
DEFERRING = 0
_DEFERRED = (
    "((SELECT stepping FROM entitydb_clock) OR "
    f"EXISTS (SELECT 1 FROM {SUSPECTS} WHERE type = {DEFERRING}))"
)


def trigger_ddl(dialect: Dialect, trigger: Trigger) -> dict[str, str]:
    """Give each SQLite trigger that one of ours needs, by name."""
    table, event = quote(trigger.table), trigger.event.upper()
    conditions = [dialect.text(trigger.when)] if trigger.when is not None else []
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

    if rule := trigger.key:
        timing = f"AFTER {event} OF {quoted(trigger.columns)}" if conditions else f"AFTER {event}"
        body = [
            f"{refuse(rule.message)} WHERE NOT {_DEFERRED}",
            f"INSERT INTO {SUSPECTS} VALUES ({rule.number}, NEW.{ID})",
        ]
        add("", timing, [*conditions, f"({dialect.text(rule.clashes)})"], body)
    if trigger.refusals:  # before the write, where a missing key has not yet been invented
        body = [
            f"{refuse(message)} WHERE {dialect.text(test)}" for test, message in trigger.refusals
        ]
        add("_check", f"BEFORE {event}", conditions, body)
    if trigger.statements:
        needed = [dialect.text(trigger.needed)] if trigger.needed is not None else []
        add("", f"AFTER {event}", needed + conditions, list(map(dialect.text, trigger.statements)))
    if trigger.fixed:
        moved = [dialect.differ(trigger.fixed, "NEW", "OLD")]
        body = [refuse(f"{trigger.table}.{trigger.fixed[0]} cannot be changed")]
        add("_fixed", f"BEFORE UPDATE OF {quoted((*trigger.fixed, *_ROWID))}", moved, body)
    if trigger.constant:
        names, message = trigger.constant
        changed = [dialect.differ(names, "NEW", "OLD")]
        add("_constant", f"BEFORE UPDATE OF {quoted(names)}", changed, [refuse(message)])
    if trigger.stamps:
        (key, least), (column, value) = ((n, dialect.text(v)) for n, v in trigger.stamps)
        update = (  # in a table called `new`, NEW would mean each of its rows
            f"UPDATE {table} SET {key} = max({key}, {least}), {column} = {value} "
            f"WHERE {key} = last_insert_rowid()"
        )
        unstamped = [f"NEW.{column} IS NOT {value} OR NEW.{key} < {least}"]
        add("_stamp", "AFTER INSERT", unstamped, [update])
        restamped = [
            dialect.differ((key, column), "NEW", "OLD"),
            f"(NEW.{column} IS NOT {value} OR NEW.{key} <> max(OLD.{key}, {least}))",
        ]
        body = [refuse(f"{trigger.table}.{column} cannot be changed")]
        add("_stamped", "BEFORE UPDATE", restamped, body)
    return made
