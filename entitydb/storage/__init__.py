"""The save: its catalog, clock, triggers and history."""
