"""Running systems: their order, the two executors and the tick."""
