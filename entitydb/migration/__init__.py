"""Bring a save into line with changed code, history included."""
