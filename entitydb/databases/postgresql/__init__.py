"""PostgreSQL: a world is a schema."""
