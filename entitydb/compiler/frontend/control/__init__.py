"""Loops that run in the database, and the statements that fail a tick."""
