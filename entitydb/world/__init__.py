"""The API of an open world."""
