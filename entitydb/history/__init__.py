"""Record every tick, and read, compare, fork, rewind and replay what was recorded."""
