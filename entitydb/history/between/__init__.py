"""Compare two worlds, which may be on different databases and have different types."""
