"""Look-up tables, and the sequences whose items are found by position as the system runs."""
