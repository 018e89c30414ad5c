"""Run a system whose entities take turns, on a copy of its tables in memory."""
