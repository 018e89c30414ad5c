"""SQLite: a world is a file in WAL mode."""
