"""Find what users have built on a PostgreSQL relation, so that a migration can make it again."""

from typing import TYPE_CHECKING

from entitydb.databases.editor import Dependent

if TYPE_CHECKING:
    from entitydb.databases.postgresql.connection import PostgreSQL

_VIEWS = """
WITH RECURSIVE _edge AS (
    SELECT refobjid AS base, refobjsubid AS field, ev_class AS reader
    FROM pg_depend JOIN pg_rewrite ON pg_rewrite.oid = objid
    WHERE classid = CAST('pg_rewrite' AS regclass) AND refclassid = CAST('pg_class' AS regclass)
    AND refobjid <> ev_class
), _found (id, depth) AS (
    SELECT reader, 1 FROM _edge WHERE base = to_regclass($1) AND $2 IN (0, field)
    UNION SELECT reader, depth + 1 FROM _found JOIN _edge ON base = id
)
SELECT format('%I.%I', nspname, relname), pg_get_viewdef(id), array_to_string(reloptions, ', ')
FROM (SELECT id, max(depth) AS depth FROM _found GROUP BY id) AS _views
JOIN pg_class ON pg_class.oid = id JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE relkind = 'v' ORDER BY depth, id
"""
_INDEXES = """
SELECT DISTINCT CAST(CAST(indexrelid AS regclass) AS text), pg_get_indexdef(indexrelid)
FROM pg_index JOIN pg_depend ON objid = indexrelid AND classid = CAST('pg_class' AS regclass)
WHERE refobjid = to_regclass($1) AND refobjsubid = $2
"""
_RIGHTS = """
SELECT format('GRANT %s ON %s TO %s%s', privilege_type, CAST($1 AS text),
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END,
    CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass($1) AND grantee <> relowner
"""
_OWNER = "SELECT CAST(CAST(relowner AS regrole) AS text) FROM pg_class WHERE oid = to_regclass($1)"
_FIELD = "SELECT attnum FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname = $2"


def rights(db: "PostgreSQL", view: str) -> list[str]:
    """Write the statements that give a view made anew its present grants and owner."""
    grants = [sql for (sql,) in db.look_up(_RIGHTS, view)]
    owners = db.look_up(_OWNER, view)
    return grants + [f"ALTER VIEW {view} OWNER TO {owner}" for (owner,) in owners]


def dependents(db: "PostgreSQL", relation: str, column: str | None = None) -> list[Dependent]:
    """List the views and indexes on a quoted relation or one column, each after those it needs."""
    numbers = db.look_up(_FIELD, relation, column) if column else [(0,)]
    which, found = (relation, numbers[0][0] if numbers else None), []
    for name, select, options in db.look_up(_VIEWS, *which):
        create = f"CREATE VIEW {name}{f' WITH ({options})' if options else ''} AS {select}"
        found.append(Dependent("view", name, [create, *rights(db, name)]))
    return found + [Dependent("index", name, [sql]) for name, sql in db.look_up(_INDEXES, *which)]
