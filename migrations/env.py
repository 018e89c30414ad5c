"""Runs revisions on the connection that entitydb hands over, inside its transaction."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    # Never `alembic_version`: that belongs to any application that shares the database.
    version_table="entitydb_version",
)
context.run_migrations()
