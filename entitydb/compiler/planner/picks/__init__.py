"""The strategies by which callers take a row, by claim or by lot, and number their draws."""
