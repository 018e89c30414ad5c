"""Runs revisions inside entitydb's transaction, or for a new world, writes out their SQL."""

from alembic import context

# Never `alembic_version`: that belongs to any application that shares the database.
context.configure(version_table="entitydb_version", **context.config.attributes["options"])
context.run_migrations()
