"""The change feed: what has changed since a cursor, and waiting until something has."""
