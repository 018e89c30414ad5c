"""Analyse and run the SQL that users write. Ours takes another road: it is never read."""
