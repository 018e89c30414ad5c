"""PostgreSQL's triggers, which run for each statement."""

from entitydb.databases.capture import SUSPECTS, KeyRule, Trigger
from entitydb.databases.dialect import Dialect
from entitydb.databases.postgresql.functions import Function, in_world
from entitydb.databases.text import quote, quoted, string
from entitydb.schema.tables import ID

SUSPENDED = "entitydb.suspended"  # a setting: the names of triggers, each followed by a comma
DEFERRING = "entitydb.deferring"  # a setting: 'on' while clashes are noted, not refused
_FOREIGN = "current_setting('entitydb.client', true) IS DISTINCT FROM 'on'"


def trigger_ddl(
    dialect: Dialect, trigger: Trigger, functions: dict[str, Function]
) -> dict[tuple[str, str], str]:
    """Give the triggers that one of ours needs, by name and table, and add their functions."""
    table, event, made = quote(trigger.table), trigger.event, {}

    active = f"strpos(coalesce(current_setting('{SUSPENDED}', true), ''), '{trigger.name},') = 0"

    def add(name: str, timing: str, scope: str, when: str, call: str) -> None:
        made[name, trigger.table] = (
            f"CREATE TRIGGER {name} {timing} ON {table} {scope} WHEN ({when}) "
            f"EXECUTE FUNCTION {dialect.function_prefix}{call}"
        )

    def define(name: str, body: str) -> str:
        options = "SET enable_seqscan = off SET enable_nestloop = off SET jit = off"
        functions[name] = in_world("TG_TABLE_SCHEMA", f"() RETURNS trigger {options}", body)
        return f"{name}()"

    each = "FOR EACH STATEMENT"
    add("entitydb_lock", "BEFORE INSERT OR UPDATE OR DELETE", each, _FOREIGN, "entitydb_lock()")
    refusal = "entitydb_refuse('TRUNCATE would bypass history and references; use DELETE')"
    add("entitydb_truncate", "BEFORE TRUNCATE", each, "true", refusal)
    if trigger.refusals or trigger.statements:
        tables = {"insert": "NEW TABLE _new", "delete": "OLD TABLE _old"}
        scope = f"REFERENCING {tables.get(event, ' '.join(tables.values()))} {each}"
        add(
            trigger.name,
            f"AFTER {event}",
            scope,
            active,
            define(trigger.name, _body(dialect, trigger)),
        )
    if trigger.key:  # only a row trigger can sleep through updates of the other columns
        timing, when = f"AFTER {event}", active
        if trigger.columns:
            timing += f" OF {quoted(trigger.columns)}"
            when += f" AND {dialect.differ(trigger.columns, 'NEW', 'OLD')}"
        call = define(trigger.name, _key_body(dialect, trigger.key))
        add(trigger.name, timing, "FOR EACH ROW", when, call)
    if trigger.fixed:
        message = string(f"{trigger.table}.{trigger.fixed[0]} cannot be changed")
        timing = f"BEFORE UPDATE OF {quoted(trigger.fixed)}"
        add(f"{trigger.name}_fixed", timing, each, active, f"entitydb_refuse({message})")
    if trigger.constant:
        names, why = trigger.constant
        timing, refusal = f"BEFORE UPDATE OF {quoted(names)}", f"entitydb_refuse({string(why)})"
        changed = f"{dialect.differ(names, 'NEW', 'OLD')} AND {active}"
        add(f"{trigger.name}_constant", timing, "FOR EACH ROW", changed, refusal)
    if trigger.stamps:
        (key, least), (column, value) = ((n, dialect.text(v)) for n, v in trigger.stamps)
        name = f"{trigger.name}_stamp"
        call = define(
            name,
            f"NEW.{key} := greatest((SELECT max({key}) + 1 FROM {table}), {least}); "
            f"NEW.{column} := {value}; RETURN NEW;",
        )
        add(name, "BEFORE INSERT", "FOR EACH ROW", f"NEW.{key} IS NULL", call)
    return made


def _key_body(dialect: Dialect, rule: KeyRule) -> str:
    deferred = (
        f"current_setting('{DEFERRING}', true) = 'on' OR (SELECT stepping FROM entitydb_clock) = 1"
    )
    return (
        f"IF NOT ({dialect.text(rule.clashes)}) THEN RETURN NULL; END IF; "
        f"IF ({deferred}) IS NOT TRUE THEN RAISE EXCEPTION USING ERRCODE = '23505', "
        f"MESSAGE = {string(rule.message)}; END IF; "
        f"INSERT INTO {SUSPECTS} VALUES ({rule.number}, NEW.{ID}); RETURN NULL;"
    )


def _body(dialect: Dialect, trigger: Trigger) -> str:
    rows = ", ".join(map(str, dialect.trigger_rows(trigger.event)))
    idle = f"NOT EXISTS (TABLE {'_old' if trigger.event == 'delete' else '_new'})"
    if trigger.when is not None:
        idle += f" OR NOT ({dialect.text(trigger.when)})"
    if trigger.needed is not None and not trigger.refusals:
        idle += f" OR NOT {dialect.text(trigger.needed)}"
    steps = [f"IF {idle} THEN RETURN NULL; END IF"]
    steps += [
        f"IF EXISTS (SELECT 1 FROM {rows} WHERE {dialect.text(test)}) THEN RAISE EXCEPTION USING "
        f"ERRCODE = '23000', MESSAGE = {string(message)}; END IF"
        for test, message in trigger.refusals
    ]
    return "; ".join([*steps, *map(dialect.text, trigger.statements), "RETURN NULL;"])
