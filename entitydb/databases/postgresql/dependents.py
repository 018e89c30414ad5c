"""Find what users have built on a PostgreSQL relation, so that a migration can make it again."""

from entitydb.databases.base import Database
from entitydb.databases.editor import Dependent

_VIEWS = """
WITH RECURSIVE _edge AS (
    SELECT refobjid AS base, refobjsubid AS field, ev_class AS reader
    FROM pg_depend JOIN pg_rewrite ON pg_rewrite.oid = objid
    WHERE classid = CAST('pg_rewrite' AS regclass) AND refclassid = CAST('pg_class' AS regclass)
    AND refobjid <> ev_class
), _found (id, depth) AS (
    SELECT reader, 1 FROM _edge WHERE base = to_regclass(:name) AND :field IN (0, field)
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
WHERE refobjid = to_regclass(:name) AND refobjsubid = :field
"""
_RIGHTS = """
SELECT format('GRANT %s ON %s TO %s%s', privilege_type, CAST(:name AS text),
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END,
    CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass(:name) AND grantee <> relowner
"""
_OWNER = "SELECT CAST(CAST(relowner AS regrole) AS text) FROM pg_class WHERE oid = to_regclass(:n)"
_FIELD = "SELECT attnum FROM pg_attribute WHERE attrelid = to_regclass(:name) AND attname = :column"


def rights(db: Database, view: str) -> list[str]:
    """Write the statements that give a view made anew its present grants and owner."""
    grants = [sql for (sql,) in db.rows(_RIGHTS, {"name": view})]
    owners = db.rows(_OWNER, {"n": view})
    return grants + [f"ALTER VIEW {view} OWNER TO {owner}" for (owner,) in owners]


def dependents(db: Database, relation: str, column: str | None = None) -> list[Dependent]:
    """List the views and indexes on a quoted relation or one column, each after those it needs."""
    field = db.scalar(_FIELD, {"name": relation, "column": column}) if column else 0
    which, found = {"name": relation, "field": field}, []
    for name, select, options in db.rows(_VIEWS, which):
        create = f"CREATE VIEW {name}{f' WITH ({options})' if options else ''} AS {select}"
        found.append(Dependent("view", name, [create, *rights(db, name)]))
    return found + [Dependent("index", name, [sql]) for name, sql in db.rows(_INDEXES, which)]
