"""Run many worlds of one game on an executor, and collect their measures in one table."""
