"""Figures of results: what to show is decided apart from how Matplotlib draws it."""
