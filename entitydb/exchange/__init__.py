"""Getting data in and out: JSONL snapshots of a whole world, and CSV files of entities."""
