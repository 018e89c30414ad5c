"""Fields, as a class declares them, and how each maps to the columns of its table."""
